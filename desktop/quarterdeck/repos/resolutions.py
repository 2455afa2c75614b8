"""Tells the resolution of a conflict from any other difference between two candidates."""

import re
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.repos.diffs import changed_paths
from quarterdeck.repos.git import git
from quarterdeck.repos.merges import Change, apply_change
from quarterdeck.repos.tree_entries import Entry, changed_entries
from quarterdeck.repos.wording import printable

_PATCH_BYTES = 20_000
_FILE_MODES = ("100644", "100755")


@dataclass(frozen=True)
class Comparison:
    """How a later candidate differs from git's own merge of an earlier one with the later one's start."""

    resolved: list[str]  # files in which git found a conflict
    changed: list[str]  # files that differ in any other way
    patch: str = ""  # the first part of the resolution


async def compare_candidates(repository: Path, earlier: Change, later: Change) -> Comparison:
    merge = await apply_change(repository, later.start, earlier.start, earlier.head)
    changed = []
    for entry in await changed_entries(repository, merge.tree, later.head):
        path = printable(entry.path)
        if path not in merge.conflicts or not await _resolves(repository, entry, merge.labels, earlier, later):
            changed.append(path)
    if changed or not merge.conflicts:
        return Comparison(merge.conflicts, changed)
    patch = await git(repository, "diff-tree", "-r", "--patch", merge.tree, later.head, limit=_PATCH_BYTES)
    return Comparison(merge.conflicts, [], printable(patch.text))


async def has_markers_throughout(repository: Path, change: Change, tip: str) -> bool:
    """Whether the change conflicts with `tip` only in text. Nothing shows that another conflict has been looked at."""
    merge = await apply_change(repository, tip, change.start, change.head)
    entries = await changed_entries(repository, tip, merge.tree)
    files = [each for each in entries if printable(each.path) in merge.conflicts and each.new_mode in _FILE_MODES]
    marked = [each for each in files if len(_outside_markers(await _read(repository, each.new), merge.labels)) > 1]
    return 0 < len(marked) == len(merge.conflicts)


async def _resolves(repository: Path, entry: Entry, labels: tuple[str, str], earlier: Change, later: Change) -> bool:
    if entry.old_mode in _FILE_MODES:
        settled = _outside_markers(await _read(repository, entry.old), labels)
        if len(settled) > 1:
            return entry.new_mode == entry.old_mode and _holds_in_order(await _read(repository, entry.new), settled)
    # A binary file, or one that a side deleted, has no markers. Its resolution is one side as it stands.
    sides = (later.start, earlier.head)
    return any([entry.path not in await changed_paths(repository, side, later.head) for side in sides])


async def _read(repository: Path, blob: str) -> bytes:
    return (await git(repository, "cat-file", "blob", blob)).data


def _outside_markers(merged: bytes, labels: tuple[str, str]) -> list[bytes]:
    """The labels are commits made for this merge, so no text in the file can pass for a marker."""
    ours, theirs = (re.escape(label.encode()) for label in labels)
    return re.split(rb"^<+ %b.*?^>+ %b[^\n]*\n?" % (ours, theirs), merged, flags=re.MULTILINE | re.DOTALL)


def _holds_in_order(resolved: bytes, parts: list[bytes]) -> bool:
    """Each part must begin a line, or a resolution could comment out the line that follows its conflict."""
    first, *middle, last = parts
    if not resolved.startswith(first):
        return False
    text = b"\n" + resolved
    line_break = len(first)  # the position in `text` of the one that ends what has been matched
    for part in middle:
        found = text.find(b"\n" + part, line_break)
        if found < 0:
            return False
        line_break = found + len(part)
    return not last or text[line_break:].endswith(b"\n" + last)
