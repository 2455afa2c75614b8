"""A whole diff as one list of rows, with where each begins. No text is laid out here, so it is quick at any size."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from quarterdeck.domain.diffs import LineComment
from quarterdeck.present.changed_file import LONGEST_LINE, UNKNOWN_END, ShownFile
from quarterdeck.present.diff_marks import DiffMark
from quarterdeck.present.evidence import Fact
from quarterdeck.present.patch import Line
from quarterdeck.text.i18n import tr

Side = Literal["old", "new"]
TAB_CELLS = 4
_LOOK_BACK = 24  # how far from the edge a line may break for the sake of a whole word


@dataclass(slots=True, eq=False)
class DiffRow:
    kind: Literal["file", "note", "hunk", "line", "comment", "mark"]
    file: ShownFile
    old: Line | None = None
    new: Line | None = None
    text: str = ""
    comment: LineComment | None = None
    fact: Fact | None = None  # of a mark
    hidden: range | None = None  # the unchanged lines that it stands for, by their new numbers

    def line(self, side: Side) -> Line | None:
        """That side's line, or failing that the other's."""
        return (self.old or self.new) if side == "old" else (self.new or self.old)

    @property
    def hidden_words(self) -> str:
        if not self.hidden:
            return ""
        is_counted = self.hidden.stop != UNKNOWN_END
        return tr("reading.hidden_lines", count=len(self.hidden)) if is_counted else tr("reading.more_lines")

    @property
    def changed(self) -> bool:
        return self.old is not self.new


def wrap(text: str, columns: int) -> tuple[list[int], int]:
    """Where each visual line starts, and by how many cells the later ones hang. A wide character is two cells."""
    plain = text.isascii() and "\t" not in text
    if plain and len(text) <= columns:
        return [0], 0
    indent = text[: len(text) - len(text.lstrip(" \t"))]
    hang = min(len(indent.expandtabs(TAB_CELLS)) + 2, columns // 3)
    widths = (TAB_CELLS if char == "\t" else 1 if char < "\u1100" else 2 for char in text)
    ends: Sequence[int] = range(len(text) + 1) if plain else list(accumulate(widths, initial=0))
    starts = [0]
    room = columns
    while ends[-1] - ends[start := starts[-1]] > room:
        edge = max(start + 1, bisect_right(ends, ends[start] + room) - 1)
        if edge == len(text):
            break
        earliest = max(start + 1, edge - _LOOK_BACK, len(indent))
        starts.append(max(text.rfind(mark, earliest, edge) for mark in " (,") + 1 or edge)
        room = columns - hang
    return starts, hang


def locate(comment: LineComment, lines: Iterable[Line]) -> Line | None:
    """The line that a comment is about: the nearest with its words, since a new commit may have moved it."""
    words = comment.quote.rpartition("\n")[2]
    found = [
        (abs(number - comment.line), number, line)
        for line in lines
        if line.text.removesuffix("\r")[:LONGEST_LINE] == words and (number := getattr(line, comment.side)) is not None
    ]
    return min(found, key=lambda each: each[:2])[2] if found else None


def shown_lines(file: ShownFile) -> Iterator[Line]:
    return (line for hunk in file.hunks for line in hunk.lines)


def _line_of(mark: DiffMark, file: ShownFile) -> Line | None:
    """A sent comment whose line has since been rewritten stays at that line's number."""
    quoted = locate(mark.comment, shown_lines(file)) if mark.comment and mark.comment.quote else None
    return quoted or mark.locate(file.hunks)


def _file_rows(file: ShownFile, comments: Sequence[LineComment], split: bool) -> Iterator[DiffRow]:
    yield DiffRow("file", file)
    if file.folded:
        return
    yield from (DiffRow("note", file, text=note) for note in file.notes())
    under: dict[Line | None, list[DiffRow]] = {}
    for mark in file.marks:
        rows = under.setdefault(_line_of(mark, file), [])
        if not any(row.fact is mark.fact for row in rows):
            rows.append(DiffRow("mark", file, text=str(mark.fact.text), fact=mark.fact))
    for comment in comments:
        line = locate(comment, shown_lines(file))
        if line is not None:
            comment.line = getattr(line, comment.side)
        under.setdefault(line, []).append(DiffRow("comment", file, comment=comment))
    yield from under.pop(None, ())
    unseen = 1
    for hunk in file.hunks:
        if max(hunk.old_start, hunk.new_start) > 1:
            yield DiffRow("hunk", file, text=hunk.heading, hidden=range(unseen, hunk.new_start))
        unseen = next((line.new + 1 for line in reversed(hunk.lines) if line.new), unseen)
        single = ((None if line.sign == "+" else line, None if line.sign == "-" else line) for line in hunk.lines)
        for old, new in hunk.pairs() if split else single:
            yield DiffRow("line", file, old, new)
            if under:
                yield from (*under.pop(old, ()), *under.pop(new, ()))
            if file.file.kind != "link" and ((old and old.ends_bare) or (new and new.ends_bare)):
                yield DiffRow("hunk", file, text=tr("review.no_final_newline"))
    if rest := file.hidden_after():
        yield DiffRow("hunk", file, hidden=rest)


class DiffRows:
    def __init__(self, files: Sequence[ShownFile], comments: Sequence[LineComment], split: bool) -> None:
        self.rows: list[DiffRow] = []
        self.headers: dict[str, int] = {}  # each file's first row, by path
        self.tops = [0]  # one more than there are rows
        for file in files:
            self.headers[file.path] = len(self.rows)
            self.rows += _file_rows(file, [each for each in comments if each.path == file.path], split)

    def measure(self, height_of: Callable[[DiffRow], int]) -> None:
        self.tops = list(accumulate(map(height_of, self.rows), initial=0))

    def row_at(self, y: int) -> int:
        return max(0, min(bisect_right(self.tops, y), len(self.rows)) - 1)

    def find(self, earlier: DiffRow) -> int:
        """The row that best stands for one of an earlier layout."""
        first = self.headers.get(earlier.file.path, 0)
        line = earlier.line("new")
        if earlier.hidden:
            number = earlier.hidden.start
        elif earlier.comment:
            number = earlier.comment.line
        else:
            number = (line.new or line.old or 0) if line else 0
        nearest = first
        for index in range(first + 1, len(self.rows)):
            row = self.rows[index]
            if row.kind == "file":
                break
            if (line and line in (row.old, row.new)) or (row.comment and row.comment is earlier.comment):
                return index
            if row.new and (row.new.new or 0) <= number:
                nearest = index
        return nearest
