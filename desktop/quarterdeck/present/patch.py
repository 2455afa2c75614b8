"""Reads a file's unified diff into numbered lines, and finds the words that differ between two of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby, zip_longest

Span = tuple[int, int]

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,(\d{1,12}))? \+(\d{1,12})(?:,(\d{1,12}))? @@ ?(.*)")
# Chinese has no spaces, so each character beyond the alphabetic scripts counts as a word.
_WORD = re.compile(r"[^\W\u2e80-\U0010ffff]+|\s+|.", re.DOTALL)
_MAX_WORDS = 400  # matching is quadratic at worst
_LEAST_SHARED = 0.35  # below this the line was rewritten, and marking words would only add noise


@dataclass(slots=True, eq=False)
class Line:
    sign: str  # "+", "-" or " "
    text: str
    old: int | None
    new: int | None
    ends_bare: bool = False  # the file ends here without a newline
    partner: "Line | None" = field(default=None, repr=False)  # the line that replaces it, or that it replaces


@dataclass(slots=True, eq=False)
class Hunk:
    old_start: int
    new_start: int
    heading: str  # the enclosing function, as git guessed it
    lines: list[Line] = field(default_factory=list)

    def pairs(self) -> Iterator[tuple[Line | None, Line | None]]:
        """The rows of a side-by-side view."""
        for unchanged, run in groupby(self.lines, key=lambda line: line.sign == " "):
            lines = list(run)
            if unchanged:
                yield from zip(lines, lines, strict=True)
            else:
                removed = [line for line in lines if line.sign == "-"]
                yield from zip_longest(removed, [line for line in lines if line.sign == "+"])


def parse_patch(patch: str) -> list[Hunk]:
    """A hunk ends by its counts, since a removed `-- x` looks like a header. Other text is passed over."""
    hunks: list[Hunk] = []
    old = new = old_left = new_left = 0
    for raw in patch.removesuffix("\n").split("\n"):  # not splitlines: a form feed or a lone CR ends no line for git
        sign = raw[:1] or " "  # with diff.suppressBlankEmpty an empty line has no sign
        in_old = sign in " -"
        in_new = sign in " +"
        if sign == "\\" and hunks and hunks[-1].lines:
            hunks[-1].lines[-1].ends_bare = True
        elif (in_old or in_new) and old_left >= in_old and new_left >= in_new:
            hunks[-1].lines.append(Line(sign, raw[1:], old if in_old else None, new if in_new else None))
            old += in_old
            old_left -= in_old
            new += in_new
            new_left -= in_new
        elif header := _HUNK.match(raw):
            old, old_left, new, new_left = (int(number or 1) for number in header.groups()[:4])
            hunks.append(Hunk(old, new, header[5].strip()))
    for hunk in hunks:
        for before, after in hunk.pairs():
            if before and after and before is not after:
                before.partner = after
                after.partner = before
    return hunks


def changed_words(before: str, after: str) -> tuple[list[Span], list[Span]]:
    """The character ranges that differ in each line; none when the two have little in common."""
    old = _WORD.findall(before)
    new = _WORD.findall(after)
    if max(len(old), len(new)) > _MAX_WORDS:
        return [], []
    spans: tuple[list[Span], list[Span]] = ([], [])
    shared = 0
    for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            shared += len("".join(old[old_from:old_to]).strip())
        else:
            _mark(spans[0], before, old, old_from, old_to)
            _mark(spans[1], after, new, new_from, new_to)
    return spans if shared >= _LEAST_SHARED * min(len(before.strip()), len(after.strip())) else ([], [])


def _mark(spans: list[Span], text: str, words: list[str], first: int, last: int) -> None:
    start = sum(map(len, words[:first]))
    end = sum(map(len, words[:last]))
    if start == end:
        return
    if spans and not text[spans[-1][1] : start].strip():  # two changed words read better as one phrase
        start = spans.pop()[0]
    spans.append((start, end))
