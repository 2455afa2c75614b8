"""Finds conflict markers in a worker's files."""

import asyncio
import re
from pathlib import Path

from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.snapshots import Staged

_USUAL_SIZE = 7


async def unresolved_files(folder: Path, head: str, staged: Staged, *, taking_in: bool) -> list[str]:
    """Files that git reported as conflicts and that still have markers, though they may be staged or committed."""
    undone = (await git(folder, "ls-files", "-z", "--resolve-undo")).items
    conflicted = {*staged.unmerged, *(item.partition("\t")[2] for item in undone)}
    if taking_in and not await asyncio.to_thread((staged.index.parent / "MERGE_HEAD").exists):
        conflicted.update(await _gained_markers(folder, head, staged.tree))  # a reset makes git forget the conflict
    return await _with_markers(folder, sorted(conflicted))


async def added_markers(folder: Path, start: str, head: str) -> list[str]:
    """Files that gain markers, which a test or a manual may do on purpose."""
    return await _with_markers(folder, await _gained_markers(folder, start, head))


async def _gained_markers(folder: Path, old: str, new: str) -> list[str]:
    return (await git(folder, "diff-tree", "-r", "-z", "--name-only", "-G^<{7,} ", old, new)).items


async def _with_markers(folder: Path, paths: list[str]) -> list[str]:
    if not paths:
        return []
    asked = await git(folder, "check-attr", "-z", "--stdin", "conflict-marker-size", stdin=nul_separated(paths))
    sizes = [int(value) if value.isdecimal() else _USUAL_SIZE for value in asked.items[2::3]]
    pairs = list(zip(paths, sizes, strict=True))
    return await asyncio.to_thread(lambda: [path for path, size in pairs if _has_marker(folder / path, size)])


def _has_marker(file: Path, size: int) -> bool:
    marker = rb"^(<{%d}|>{%d}) " % (size, size)
    return file.is_file() and re.search(marker, file.read_bytes(), re.MULTILINE) is not None
