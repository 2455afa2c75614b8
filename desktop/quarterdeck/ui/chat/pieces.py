"""Cuts text into small pieces that render on their own, so that only the visible or changed ones are laid out."""

import re
from dataclasses import dataclass, replace

PIECE_CHARACTERS = 3000
PIECE_LINES = 60

_FENCE = re.compile(r"( *)(?:(`{3,})([^`]*)|(~{3,})(.*))$")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])(?:\s|$)")
_TABLE_RULE = re.compile(r"[\s|:-]*$")


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    language: str | None = None  # None for prose
    nested: bool = False  # within a list item
    continues: bool = False  # cut from the piece before it for its size alone
    table_head: str = ""  # of the table that it continues


@dataclass(frozen=True, slots=True)
class _Scan:
    """Where the next piece starts, and what is open there."""

    at: int = 0
    fence: str = ""
    language: str = ""
    indent: int = 0
    continues: bool = False
    table_head: str = ""


def _line_end(text: str, start: int) -> int:
    """A line too long for one piece counts as several, cut at a space where there is one."""
    limit = start + PIECE_CHARACTERS
    if end := text.find("\n", start, limit) + 1:
        return end
    if len(text) <= limit:
        return len(text)
    return text.rfind(" ", limit - 200, limit) + 1 or limit


def _dedent(line: str, indent: int) -> str:
    return line[min(indent, len(line) - len(line.lstrip(" "))) :]


def cut_plain(text: str) -> list[str]:
    """For text that is not Markdown, such as a command's output."""
    parts = []
    start = 0
    end = 0
    lines = 0
    while end < len(text):
        end = _line_end(text, end)
        lines = lines + 1
        if lines == PIECE_LINES or end - start >= PIECE_CHARACTERS or end == len(text):
            parts.append(text[start:end])
            start = end
            lines = 0
    return parts


class Splitter:
    """Splits Markdown that may go on growing. The pieces do not depend on how the text arrived."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self._text = ""
        self._settled = 0
        self._scan = _Scan()

    def update(self, text: str) -> int:
        """Returns how many of the earlier pieces still stand."""
        if not text.startswith(self._text):
            self._settled = 0
            self._scan = _Scan()
        self._text, kept, scan = text, self._settled, self._scan
        del self.pieces[kept:]
        while scan.at < len(text):
            piece, scan, read_to = _code(text, scan) if scan.fence else _prose(text, scan)
            if piece:
                self.pieces.append(piece)
            if read_to < len(text):  # the line that decided the cut is whole, so the cut will not move
                self._settled = len(self.pieces)
                self._scan = scan
        return kept


_Step = tuple[Piece | None, _Scan, int]


def _code(text: str, scan: _Scan) -> _Step:
    lines: list[str] = []
    at = end = scan.at
    quotes = comments = 0
    while at < len(text):
        end = _line_end(text, at)
        line = text[at:end]
        mark = line.strip()
        closes = mark.startswith(scan.fence) and not mark.strip(scan.fence[0])
        if closes and line.index(mark) < scan.indent + 4:
            after = _Scan(end, indent=scan.indent)
            break
        # Each piece is highlighted alone, so it is better cut outside a long string or comment.
        size = max((at - scan.at) / PIECE_CHARACTERS, len(lines) / PIECE_LINES)
        if size >= (2 if quotes % 2 or comments > 0 else 0.5):
            after = replace(scan, at=at, continues=True)
            break
        lines.append(_dedent(line, scan.indent))
        quotes += line.count('"""') + line.count("`")
        comments += line.count("/*") - line.count("*/")
        at = end
    else:
        after = replace(scan, at=end)
    return Piece("".join(lines), scan.language, scan.indent > 0, scan.continues), after, end


def _prose(text: str, scan: _Scan) -> _Step:
    lines: list[str] = []
    at = end = scan.at
    after_blank = in_list = False
    head = scan.table_head
    while at < len(text):
        end = _line_end(text, at)
        line = text[at:end]
        blank = line.isspace()
        flush = line[0] not in " \t"
        is_item = flush and _LIST_ITEM.match(line) is not None
        if fence := _FENCE.match(line.rstrip()):
            language = (fence[3] or fence[5] or "").strip().partition(" ")[0]
            after = _Scan(end, fence[2] or fence[4], language, len(fence[1]))
            break
        starts_block = lines and after_blank and not (in_list and is_item)
        if not blank and flush and (starts_block or scan.indent):
            after = _Scan(at)
            break
        size = max((at - scan.at) / PIECE_CHARACTERS, len(lines) / PIECE_LINES)
        if size >= (1 if flush else 2):  # a list is better cut between its outer items
            after = _Scan(at, indent=scan.indent, continues=True, table_head=head)
            break
        if blank:
            head = ""
        elif lines and not head and "|" in line and "-" in line and _TABLE_RULE.match(line):
            head = lines[-1] + line
        if lines or not blank:
            lines.append(_dedent(line, scan.indent))
        after_blank = blank
        in_list = in_list or is_item
        at = end
    else:
        after = replace(scan, at=end)
    piece = Piece("".join(lines), None, scan.indent > 0, scan.continues, scan.table_head) if lines else None
    return piece, after, end
