"""Puts a checkout back as it was when git stops partway through updating it.

Git replaces a file by unlinking it, so a hard link made beforehand keeps the original. Moving that back needs neither
disk space nor a filter. The links and a note stay in the git folder until they are used, and so outlive a crash.
"""

import asyncio
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from quarterdeck.repos.diffs import changed_paths
from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.layout import git_folder

_NOTE = "note.json"


async def _undo_folder(checkout: Path) -> Path:
    return await git_folder(checkout) / "quarterdeck-landing"


async def _staged_against(checkout: Path, commit: str) -> set[str]:
    return set((await git(checkout, "diff-index", "--cached", "-z", "--name-only", commit, "--")).items)


def _is_file(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


async def keep_originals(checkout: Path, old: str, new: str) -> None:
    """Of the files that the step from `old` to `new` changes. Raises OSError, with the checkout untouched."""
    staged = await _staged_against(checkout, old)
    paths = [path for path in await changed_paths(checkout, old, new) if path not in staged]
    undo = await _undo_folder(checkout)

    def keep() -> None:
        undo.mkdir(exist_ok=True)
        existing = [path for path in paths if _is_file(checkout / path)]
        for number, path in enumerate(existing):
            try:
                os.link(checkout / path, undo / str(number), follow_symlinks=False)
            except (OSError, NotImplementedError):  # another disk, or one without hard links
                shutil.copy2(checkout / path, undo / str(number), follow_symlinks=False)
        (undo / "draft").write_text(json.dumps({"old": old, "new": new, "paths": paths, "existing": existing}))
        (undo / "draft").replace(undo / _NOTE)

    await asyncio.to_thread(keep)


async def forget_originals(checkout: Path) -> None:
    undo = await _undo_folder(checkout)
    await asyncio.to_thread((undo / _NOTE).unlink, missing_ok=True)
    await asyncio.to_thread(shutil.rmtree, undo, ignore_errors=True)


async def restore_originals(checkout: Path) -> None:
    """Undoes an unfinished landing, if there is one. What the person has since edited or committed stays."""
    undo = await _undo_folder(checkout)
    if not await asyncio.to_thread(undo.exists):
        return
    if await asyncio.to_thread((undo / _NOTE).exists):
        note = json.loads(await asyncio.to_thread((undo / _NOTE).read_text))
        committed = set(await changed_paths(checkout, note["old"], "HEAD"))
        paths = [path for path in note["paths"] if path not in committed]
        originals = {path: undo / str(number) for number, path in enumerate(note["existing"])}
        written = [path for path in paths if await _git_wrote(checkout, note["new"], path, originals.get(path))]
        await asyncio.to_thread(_put_back, checkout, written, {p: originals[p] for p in paths if p in originals})
        await _unstage(checkout, paths, note["new"])
    await forget_originals(checkout)


async def _git_wrote(checkout: Path, new: str, path: str, original: Path | None) -> bool:
    """Whether the file is the incoming one, whole or cut short."""

    def read() -> bytes | None:
        file = checkout / path
        if not _is_file(file) or (original and not _is_file(original)):  # missing, or put back already
            return None
        if original and os.path.samestat(file.lstat(), original.lstat()):
            return None
        return os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()

    found = await asyncio.to_thread(read)
    if found is None:
        return False
    incoming = await git(checkout, "cat-file", "--filters", f"{new}:{path}", ok=None)
    return incoming.ok and incoming.data.startswith(found)


def _put_back(checkout: Path, written: list[str], originals: dict[str, Path]) -> None:
    for path in written:
        (checkout / path).unlink()
        with suppress(OSError):  # stops at the first folder that holds anything, such as `.git`
            os.removedirs((checkout / path).parent)
    for path, original in originals.items():
        if _is_file(original) and not os.path.lexists(checkout / path):
            (checkout / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(original, checkout / path)


async def _unstage(checkout: Path, paths: list[str], new: str) -> None:
    staged = await _staged_against(checkout, "HEAD") - await _staged_against(checkout, new)
    if ours := staged.intersection(paths):
        options = ("--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
        literal = {"GIT_LITERAL_PATHSPECS": "1"}
        await git(checkout, "reset", *options, "HEAD", "--", stdin=nul_separated(ours), env=literal)
