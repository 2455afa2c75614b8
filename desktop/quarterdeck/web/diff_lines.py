"""A changed file as rows of coloured text, with the words that changed picked out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

from markupsafe import Markup, escape

from quarterdeck.present.changed_file import ShownFile, shown_text
from quarterdeck.present.evidence import Fact
from quarterdeck.present.patch import Hunk, Line, changed_words


@dataclass(frozen=True)
class Row:
    """One line of the diff."""

    line: Line
    html: Markup
    opens: Hunk | None  # set on a hunk's first line
    facts: list[Fact] = field(default_factory=list)


def line_count(file: ShownFile) -> int:
    return sum(len(hunk.lines) for hunk in file.hunks)


def rows_of(file: ShownFile, start: int, count: int) -> Iterator[Row]:
    facts = defaultdict(list)
    for mark in file.marks:
        facts[mark.locate(file.hunks)].append(mark.fact)
    lines = ((hunk, line) for hunk in file.hunks for line in hunk.lines)
    for hunk, line in islice(lines, start, start + count):
        yield Row(line, _line_html(file, line), hunk if line is hunk.lines[0] else None, facts[line])


def _line_html(file: ShownFile, line: Line) -> Markup:
    text = shown_text(line)
    spans = list(file.colouring(line))
    if line.partner:
        other = shown_text(line.partner)
        words = changed_words(text, other)[0] if line.sign == "-" else changed_words(other, text)[1]
        spans += [(start, end, "word") for start, end in words]
    cuts = sorted({0, len(text), *(edge for start, end, _ in spans for edge in (start, end))})
    pieces = []
    for left, right in pairwise(cuts):
        classes = " ".join(name for start, end, name in spans if start <= left < end)
        piece = text[left:right]
        pieces.append(Markup('<span class="{}">{}</span>').format(classes, piece) if classes else escape(piece))
    return Markup().join(pieces)
