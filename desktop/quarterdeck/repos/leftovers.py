"""What removing a worktree would lose even after a snapshot."""

import asyncio
import json
import os
from pathlib import Path

from quarterdeck.repos.by_products import is_cache, loose_files, recorded
from quarterdeck.repos.git import git
from quarterdeck.repos.included import digest, included_files
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.wording import printable
from quarterdeck.repos.worktrees import registration, submodules
from quarterdeck.system.atomic import write_atomically

_OUTPUTS = "quarterdeck-outputs"  # in the worktree's git folder


async def note_outputs(repository: Path, worktree: Path, checked: Path) -> None:
    """Call it after a check in the folder `checked`. A worker that ran the check itself made the same files."""
    git_dir = await registration(repository, worktree)
    if git_dir is None or not await asyncio.to_thread(worktree.is_dir):
        return
    ignored = await loose_files(worktree, untracked_too=False)
    set_up = {stamp.split(" ", 2)[-1] for stamp in await asyncio.to_thread(recorded, git_dir)}

    def note() -> None:
        outputs = [stamp for path, stamp in ignored.items() if path not in set_up and os.path.lexists(checked / path)]
        if outputs:
            write_atomically(git_dir / _OUTPUTS, json.dumps(outputs).encode())

    await asyncio.to_thread(note)


def _outputs(git_dir: Path) -> set[str]:
    record = git_dir / _OUTPUTS
    return set(json.loads(record.read_bytes() or b"[]")) if record.exists() else set()


def _is_in_cache(folder: Path, path: str) -> bool:
    """A cache that ignores itself, as pytest's does, is listed by git file by file."""
    return any(is_cache(folder / parent) for parent in Path(path).parents[:-1])


def _unsaved_files(folder: Path, git_dir: Path, ignored: dict[str, str], inner: set[str]) -> set[str]:
    made = recorded(git_dir) | _outputs(git_dir)
    copies = included_files(git_dir)
    found = {path for path, stamp in ignored.items() if stamp not in made and path not in copies}
    found = {path for path in found if not _is_in_cache(folder, path)}
    found |= {path for path, was in copies.items() if (folder / path).exists() and digest(folder / path) != was}
    for parent, folders, _ in os.walk(folder):  # a snapshot holds a nested repository's files, but not its history
        if ".git" in folders and Path(parent) != folder:
            found.add(Path(parent, ".git").relative_to(folder).as_posix())
        below = (Path(parent, name) for name in folders if name != ".git")
        folders[:] = [
            path.name for path in below if not is_cache(path) and path.relative_to(folder).as_posix() not in inner
        ]
    return found


async def at_risk(repository: Path, folder: Path) -> list[str]:
    """Ignored files that no tool of ours made, edited copies of included files, and work inside submodules."""
    inner = set((await submodules(folder)).values())
    ignored = await loose_files(folder, untracked_too=False)
    found = await asyncio.to_thread(_unsaved_files, folder, await git_folder(folder), ignored, inner)
    for path in inner:
        if await asyncio.to_thread((folder / path / ".git").exists):
            found |= {f"{path}/{name}" for name in await at_risk(repository / path, folder / path)}
            if await _submodule_holds_work(repository / path, folder / path):
                found.add(f"{path}/")
    return sorted(map(printable, found))


async def _submodule_holds_work(own: Path, folder: Path) -> bool:
    if (await git(folder, "status", "--porcelain", "--untracked-files=all")).data:
        return True
    for commit in (
        await git(folder, "rev-list", "--max-count=20", "--all", "--not", "--remotes", "--tags")
    ).text.split():
        if not (await git(own, "cat-file", "-e", commit, ok=None)).ok:
            return True
    return False
