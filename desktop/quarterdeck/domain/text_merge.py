"""Joins two people's changes to one text.

Not git's merge, which calls it a conflict when changes merely touch. In notes they nearly always do: everybody
adds to the end.
"""

from difflib import SequenceMatcher, unified_diff
from itertools import takewhile
from typing import NamedTuple


class _Edit(NamedTuple):
    start: int
    end: int
    lines: list[str]


def merge_texts(base: str, theirs: str, mine: str) -> str | None:
    """None when both changed the same lines. Where both added at one place, theirs comes first."""
    if theirs in (base, mine):
        return mine
    if mine == base:
        return theirs
    old = _lines(base)
    edits = sorted([*_edits(old, _lines(theirs)), *_edits(old, _lines(mine))], key=lambda edit: edit[:2])
    merged: list[str] = []
    done = 0
    last = None
    for edit in edits:
        same_place = last is not None and last[:2] == edit[:2]
        if last and same_place and (shared := _shared_start(last, edit)) is not None:
            merged += edit.lines[shared:]
        elif edit.start < done:
            return None
        else:
            merged += old[done : edit.start] + edit.lines
        done = edit.end
        last = edit
    return "".join(f"{line}\n" for line in merged + old[done:])


def patch_between(path: str, old: str, new: str) -> str:
    return "\n".join(unified_diff(_lines(old), _lines(new), path, path, lineterm="", n=2))


def _shared_start(first: _Edit, second: _Edit) -> int | None:
    """How many lines both wrote, if one edit only carries the other further."""
    shared = _common(first.lines, second.lines)
    if first.lines == second.lines or first.end == 0:  # two new files may well open with the same heading
        return shared
    carries_on = shared == min(len(first.lines), len(second.lines))
    return shared if carries_on and (shared or first.start == first.end) else None


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _common(one: list[str], other: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _edits(old: list[str], new: list[str]) -> list[_Edit]:
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    old = old[head : len(old) - tail]
    new = new[head : len(new) - tail]
    return [
        _Edit(head + start, head + end, new[first:last])
        for change, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes()
        if change != "equal"
    ]
