"""A checkout that is moved from commit to commit, and keeps what `setup` installed for as long as that is valid."""

import asyncio
import json
import posixpath
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.diffs import changed_paths
from quarterdeck.repos.folders import delete_or_set_aside, in_thread_to_the_end
from quarterdeck.repos.git import git
from quarterdeck.repos.included import copy_included, included_files
from quarterdeck.repos.layout import common_folder, git_folder
from quarterdeck.repos.setup_inputs import SetupInputs, setup_inputs
from quarterdeck.repos.untracked import Untracked, filled_submodules, list_untracked, remove_untracked, stamp
from quarterdeck.repos.worktrees import create_worktree, remove_worktree
from quarterdeck.system.no_links import open_without_links

_SHAPE_THE_CHECKOUT = (".gitattributes", ".gitmodules")  # git does not write files again when these change


@dataclass(frozen=True)
class Setup:
    """How a checkout is set up, and everything outside the commit that this depends on."""

    command: str
    folder: str  # where in the checkout it starts
    included: str  # the digest of the `.worktreeinclude` files
    port: int | None


@dataclass(frozen=True)
class _Record:
    """Kept beside the checkout, and only while that is completely set up."""

    commit: str
    setup: Setup
    made: dict[str, str] = field(default_factory=dict)  # stamps of the included copies and of what `setup` wrote
    edited: dict[str, str] = field(default_factory=dict)  # stamps of the tracked files that `setup` changed
    reusable: bool = True


class WarmCheckout:
    """One such checkout, for one user at a time. It never holds anybody's work, so in any doubt it is made anew."""

    def __init__(self, repository: Path, path: Path) -> None:
        self.repository = repository
        self.path = path
        self._record_file = path.with_name(f"{path.name}.json")

    async def last_port(self) -> int | None:
        record = await asyncio.to_thread(self._read_record)
        return record.setup.port if record else None

    async def move_to(
        self, commit: str, setup: Setup, run_setup: Callable[[], Awaitable[None]], *, anew: bool = False
    ) -> bool:
        """Leaves it at `commit`, set up. Returns whether it kept anything from earlier runs."""
        record = None if anew else await asyncio.to_thread(self._read_record)
        # A stale lock, another user's files, a spoilt cache: a fault that is not the folder's comes again below.
        with suppress(KnownError, OSError):
            if record:
                is_set_up, inherited = await self._reuse(record, commit, setup)
                if not is_set_up:
                    await self._set_up(commit, setup, run_setup)
                return inherited
        await self.remove()
        await create_worktree(self.repository, self.path, commit)
        await self._set_up(commit, setup, run_setup)
        return False

    async def edited_files(self) -> list[str]:
        """The tracked files that have changed since it was set up."""
        record = await asyncio.to_thread(self._read_record)
        return [path for path in await self._differing() if not (record and path in record.edited)]

    async def remove(self) -> None:
        await asyncio.to_thread(self._record_file.unlink, missing_ok=True)
        await delete_or_set_aside(self.path)
        with suppress(KnownError):  # the repository may be gone
            await remove_worktree(self.repository, self.path)

    async def _reuse(self, record: _Record, commit: str, setup: Setup) -> tuple[bool, bool]:
        """Returns whether it is still set up, and whether anything was kept."""
        if await common_folder(self.path) != await common_folder(self.repository):
            raise KnownError("repos.WORKTREE_DAMAGED", folder=self.path)
        changed = await changed_paths(self.path, record.commit, commit)
        inner = await filled_submodules(self.path)
        if any(posixpath.basename(path) in _SHAPE_THE_CHECKOUT or path in inner for path in changed):
            raise KnownError("repos.WORKTREE_DAMAGED", folder=self.path)
        edits = await asyncio.to_thread(self._edits_of_setup, record)
        await git(self.path, "checkout", "--quiet", "--force", "--detach", commit)
        for path in inner:
            await git(self.path / path, "reset", "--quiet", "--hard")
        untracked = await list_untracked(self.path)

        def sweep() -> tuple[bool, bool]:
            is_set_up = edits is not None and self._is_set_up(record, setup, changed)
            if not is_set_up:
                self._record_file.unlink()
            kept = _worth_keeping(untracked, changed, record.made if is_set_up else None)
            remove_untracked(self.path, (each for each in untracked if each not in kept))
            if is_set_up and edits is not None:
                for path, data in edits.items():
                    with open_without_links(self.path.resolve() / path, "wb") as file:
                        file.write(data)
                self._write_record(replace(record, commit=commit, edited=self._stamps(list(edits))))
            # A `setup` may have done its work outside the folder, where nothing here can see it.
            return is_set_up, bool(kept) or (is_set_up and bool(setup.command))

        is_set_up, inherited = await in_thread_to_the_end(sweep)
        if not is_set_up:
            await copy_included(self.repository, self.path)
        return is_set_up, inherited

    def _is_set_up(self, record: _Record, setup: Setup, changed: list[str]) -> bool:
        return (
            record.reusable
            and record.setup == setup
            and record.edited.keys().isdisjoint(changed)
            and self._stamps(list(record.made)) == record.made
            and not self._inputs(setup).touched_by(changed)
        )

    def _edits_of_setup(self, record: _Record) -> dict[str, bytes] | None:
        """To put back after the checkout. None if they have been lost."""
        paths = list(record.edited)
        if self._stamps(paths) != record.edited or not all((self.path / path).is_file() for path in paths):
            return None
        edits = {}
        for path in paths:  # a link must not bring in a file that the sandbox hides
            with open_without_links(self.path.resolve() / path, "rb") as file:
                edits[path] = file.read()
        return edits

    async def _set_up(self, commit: str, setup: Setup, run_setup: Callable[[], Awaitable[None]]) -> None:
        made = []
        edited = []
        if setup.command:
            await run_setup()
            made = [each for each in await list_untracked(self.path) if each.kind != "cache"]
            edited = await self._differing()
        git_dir = await git_folder(self.path)

        def record() -> None:
            stamps = self._stamps([*included_files(git_dir), *(each.path for each in made)])
            # An editable install into a shared environment points at whichever folder was set up last.
            shared = self._inputs(setup).installs_editable and not any(each.kind == "packages" for each in made)
            self._write_record(_Record(commit, setup, stamps, self._stamps(edited), reusable=not shared))

        await in_thread_to_the_end(record)

    async def _differing(self) -> list[str]:
        options = ("-z", "--name-only", "--no-renames", "--ignore-submodules")
        return (await git(self.path, "diff", *options, "HEAD", "--")).items

    def _inputs(self, setup: Setup) -> SetupInputs:
        return setup_inputs(self.path, setup.folder, setup.command)

    def _stamps(self, paths: list[str]) -> dict[str, str]:
        return {path: stamp(self.path / path) for path in paths}

    def _read_record(self) -> _Record | None:
        try:
            fields = json.loads(self._record_file.read_bytes())
            return _Record(**fields | {"setup": Setup(**fields["setup"])})
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def _write_record(self, record: _Record) -> None:
        """Not synced: a record that is cut short reads as none, which only costs a new checkout."""
        self._record_file.write_text(json.dumps(asdict(record)))


def _worth_keeping(untracked: list[Untracked], changed: list[str], made: dict[str, str] | None) -> set[Untracked]:
    """`made` is None when `setup` is to run again, so that a dependency which was dropped does not stay installed."""
    # Python trusts a .pyc whose source has the same size and the same second, as two trees in a row may.
    outdated = {posixpath.join(posixpath.dirname(path), "__pycache__") for path in changed}

    def is_kept(each: Untracked) -> bool:
        if made and each.path in made:
            return True
        if each.nested or each.path in outdated:
            return False
        return each.kind == "cache" or (each.kind == "packages" and made is not None)

    return set(filter(is_kept, untracked))
