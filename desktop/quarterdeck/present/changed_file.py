"""A changed file as the diff shows it. Parsing and colouring wait until a line is wanted."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from pathlib import PurePosixPath

from quarterdeck.domain.diffs import ChangedFile
from quarterdeck.present.diff_marks import DiffMark
from quarterdeck.present.patch import Hunk, Line, parse_patch
from quarterdeck.present.syntax import lexer_for, toned
from quarterdeck.text.i18n import tr

Colouring = list[tuple[int, int, str]]  # start, end and colour token

LONGEST_LINE = 2000  # characters shown; a copy has them all
UNKNOWN_END = 1 << 30
_CONTEXT = 3
_FIRST_LINES = 100  # of a whole file, on each side of the line that is wanted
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
    """One file of a diff: its hunks, its fold, its marks and its colours."""

    is_changed = True

    def __init__(self, file: ChangedFile) -> None:
        self.file = file
        self.path = file.path
        self.name = PurePosixPath(file.path).name
        self.folded = file.viewed or file.kind == "generated" or file.change == "deleted"
        self.marks: list[DiffMark] = []  # the gravest first
        self.whole: list[Line] | None = None  # every line of both sides, once more context has been asked for
        self._colours: dict[Line, Colouring] = {}

    @cached_property
    def hunks(self) -> list[Hunk]:
        return parse_patch(self.file.patch)

    @property
    def last_number(self) -> int:
        last = self.hunks[-1] if self.hunks else Hunk(0, 0, "")
        return max(last.old_start, last.new_start) + len(last.lines)

    def hidden_after(self) -> range | None:
        """The lines past the last hunk. Until the whole file is known, a full context suggests that there are some."""
        lines = self.hunks[-1].lines if self.hunks else []
        if not lines or lines[-1].new is None:
            return None
        first = lines[-1].new + 1
        if self.whole is not None:
            return range(first, (self.whole[-1].new or 0) + 1) or None
        has_context = len(lines) > _CONTEXT and all(line.sign == " " for line in lines[-_CONTEXT:])
        return range(first, UNKNOWN_END) if has_context and not lines[-1].ends_bare else None

    def learn(self, patch: str) -> bool:
        """Takes the file's patch with all of its context. False if that is of another change."""
        whole = [line for hunk in parse_patch(patch) for line in hunk.lines]
        known = {(line.old, line.new): line for hunk in self.hunks for line in hunk.lines}
        same = [line for line in whole if (mine := known.get((line.old, line.new))) and mine.text == line.text]
        if not whole or len(same) != len(known):
            return False
        self.whole = [known.get((line.old, line.new), line) for line in whole]
        return True

    def reveal(self, *numbers: range) -> None:
        """Adds unchanged lines, by their new numbers. `learn` comes first."""
        shown = {line for hunk in self.hunks for line in hunk.lines}
        headings = {hunk.lines[0]: hunk.heading for hunk in self.hunks}

        def is_wanted(line: Line) -> bool:
            return line in shown or any((line.new or 0) in each for each in numbers)

        runs = [list(run) for wanted, run in groupby(self.whole or [], is_wanted) if wanted]
        self._replace_hunks([Hunk(run[0].old or 1, run[0].new or 1, headings.get(run[0], ""), run) for run in runs])

    def _replace_hunks(self, hunks: list[Hunk]) -> None:
        self.hunks = hunks
        self._colours = {}
        vars(self).pop("_blocks", None)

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
            for other_side in "+-" if self.is_changed else "-":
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


class WholeFile(ShownFile):
    """A file shown for itself. It begins as the lines around one, so that a long file opens as fast as a short one."""

    is_changed = False

    def __init__(self, path: str, text: str, around: int = 1) -> None:
        super().__init__(ChangedFile(path=path, patch=text))  # a search looks in `patch` before it looks at lines
        self._texts = text.removesuffix("\n").split("\n") if text else []
        first = max(1, min(around, len(self._texts)) - _FIRST_LINES)
        self.hunks = [Hunk(first, first, "", self._lines(first, first + 2 * _FIRST_LINES))]

    @property
    def last_number(self) -> int:
        return len(self._texts)

    def hidden_after(self) -> None:
        return None

    def notes(self) -> Iterator[str]:
        if not self._texts:
            yield tr("review.empty_note")

    def fill_in(self) -> bool:
        """Adds the rest of its lines. False if it had them all."""
        part = self.hunks[0]
        if len(part.lines) == len(self._texts):
            return False
        after = self._lines(part.new_start + len(part.lines), UNKNOWN_END)
        self._replace_hunks([Hunk(1, 1, "", [*self._lines(1, part.new_start), *part.lines, *after])])
        return True

    def _lines(self, first: int, end: int) -> list[Line]:
        return [Line(" ", text, number, number) for number, text in enumerate(self._texts[first - 1 : end - 1], first)]


def _starts_inside_text(code: str) -> bool:
    """A hunk often opens in the middle of a docstring, which would turn its colours inside out."""
    before, quotes, after = code.partition('"""')
    opens = re.search(r"([=(:,\[]\s*|\b(return |[rfb]{1,2}))\Z", before[-200:])
    return bool(quotes and before.strip() and after.startswith("\n") and not opens)
