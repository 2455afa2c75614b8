"""A changed file as the diff shows it. Parsing and colouring wait until a line is wanted."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from quarterdeck.domain.diffs import ChangedFile
from quarterdeck.present.diff_marks import DiffMark
from quarterdeck.present.patch import Hunk, Line, parse_patch
from quarterdeck.present.syntax import lexer_for, toned
from quarterdeck.text.i18n import tr

Colouring = list[tuple[int, int, str]]  # start, end and colour token

LONGEST_LINE = 2000  # characters shown; a copy has them all
_LONGEST_COLOURED = 500
_SMALLEST_BLOCK, _LARGEST_BLOCK = 60, 200  # lines that are coloured together
_MODES = re.compile(r"^old mode (\d+)\nnew mode (\d+)$", re.MULTILINE)
# One character for one, so that offsets hold. Marks that reorder or hide text could disguise what code does.
_HIDDEN = (*range(0x7F, 0xA0), 0x200B, 0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A), 0xFEFF)
_STAND_INS = {code: 0x2400 + code for code in range(32) if code != 9} | dict.fromkeys(_HIDDEN, 0xFFFD)


def printable(text: str) -> str:
    return text if text.isprintable() else text.translate(_STAND_INS)


def shown_text(line: Line) -> str:
    """A carriage return at the end shows only where it is what changed."""
    text = line.text
    if text.endswith("\r") and (line.partner is None or line.partner.text.endswith("\r")):
        text = text[:-1]
    return printable(text if len(text) <= LONGEST_LINE else text[:LONGEST_LINE] + "…")


class ShownFile:
    def __init__(self, file: ChangedFile) -> None:
        self.file = file
        self.path = file.path
        self.name = PurePosixPath(file.path).name
        self.folded = file.viewed or file.kind == "generated" or file.change == "deleted"
        self.marks: list[DiffMark] = []  # the gravest first
        self._colours: dict[Line, Colouring] = {}

    @cached_property
    def hunks(self) -> list[Hunk]:
        return parse_patch(self.file.patch)

    def labels(self) -> list[str]:
        """What is unusual about it, in a word each."""
        kinds = (self.file.change, self.file.kind)
        words = [tr(f"review.file_{kind}") for kind in kinds if kind not in ("modified", "text")]
        return [*words, self.file.encoding] if self.file.encoding else words

    def notes(self) -> Iterator[str]:
        """What its lines cannot tell."""
        file = self.file
        if file.old_path:
            yield tr("review.copied_from" if file.change == "copied" else "review.renamed_from", path=file.old_path)
        if modes := _MODES.search(file.patch[:2000]):
            yield tr("review.now_executable" if modes[2].endswith("755") else "review.no_longer_executable")
        if file.kind in ("binary", "huge"):
            yield tr("review.binary_note" if file.kind == "binary" else "review.huge_note")
        elif not self.hunks and file.change in ("added", "deleted"):
            yield tr("review.empty_note")

    def colouring(self, line: Line) -> Colouring:
        if line not in self._colours:
            self._colour(self._blocks[line])
        return self._colours[line]

    @cached_property
    def _blocks(self) -> dict[Line, list[Line]]:
        """Runs of one side's lines, cut where a definition seems to start."""
        blocks: dict[Line, list[Line]] = {}
        for hunk in self.hunks:
            for other_side in "+-":
                block: list[Line] = []
                for line in hunk.lines:
                    if line.sign == other_side:
                        continue
                    starts = len(block) >= _SMALLEST_BLOCK and not block[-1].text.strip() and line.text[:1].strip()
                    if starts or len(block) >= _LARGEST_BLOCK:
                        block = []
                    block.append(line)
                    blocks[line] = block
        return blocks

    def _colour(self, block: list[Line]) -> None:
        colours: list[Colouring] = [[]]
        if lexer := lexer_for(self.name, is_file=True):
            code = "".join((shown_text(line) if len(line.text) <= _LONGEST_COLOURED else "") + "\n" for line in block)
            column = 0
            for tone, piece in toned(('"""' if _starts_inside_text(code) else "") + "\n" + code, lexer):
                for index, part in enumerate(piece.split("\n")):
                    if index:
                        colours.append([])
                        column = 0
                    if tone and part:
                        colours[-1].append((column, column + len(part), tone))
                    column += len(part)
        for index, line in enumerate(block, 1):
            if self._blocks[line] is block:
                self._colours[line] = colours[index] if index < len(colours) else []


def _starts_inside_text(code: str) -> bool:
    """A hunk often opens in the middle of a docstring, which would turn its colours inside out."""
    before, quotes, after = code.partition('"""')
    opens = re.search(r"([=(:,\[]\s*|\b(return |[rfb]{1,2}))\Z", before[-200:])
    return bool(quotes and before.strip() and after.startswith("\n") and not opens)
