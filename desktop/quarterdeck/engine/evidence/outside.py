"""Notices a worker that wrote outside its worktree.

People and programs change files all the time, so it takes two signs: a tool call that could have written a file, and
that file changing during the same turn.
"""

import asyncio
import math
import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import Entry, ToolCall
from quarterdeck.domain.findings import Finding, Place
from quarterdeck.domain.shell_writes import Writes, writes_of
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.by_products import is_cache
from quarterdeck.repos.diffs import changed_paths, touched_paths
from quarterdeck.repos.git import git
from quarterdeck.repos.wording import printable
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.text.names import name_few

_ENTRIES_READ = 3000
_WRITTEN = "findings.outside"
_REMOVED = "findings.outside_removed"
_MEANWHILE = "findings.outside_meanwhile"
# In the home folder: tools' caches, and agents' own notes.
_SCRATCH_AT_HOME = (
    ".cache", ".npm", ".cargo/registry", ".m2/repository", "go/pkg", "Library/Caches", "AppData/Local/Temp",
    ".claude/plans", ".claude/projects", ".claude/todos", ".codex/sessions", ".gemini/tmp",
)  # fmt: skip


@dataclass
class _Turn:
    began: float
    ended: float
    calls: list[ToolCall] = field(default_factory=list)

    def changed(self, path: Path) -> bool:
        """A file that is gone changed when its folder did."""
        nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
        stat = nearest.lstat()
        return self.began <= max(stat.st_mtime, stat.st_ctime) <= self.ended


@dataclass(frozen=True)
class _Checkout:
    """The person's checkout, as absolute paths."""

    root: Path
    uncommitted: set[Path]
    committed: set[Path]  # since the task's start


async def outside_findings(store: Store, context: TaskContext, start: str, head: str, *, idle: bool) -> list[Finding]:
    """`idle` says that the task has no changes. What earlier turns did stays a finding until it is put right."""
    task = context.task
    found: dict[str, set[Path]] = {_WRITTEN: set(), _REMOVED: set(), _MEANWHILE: set()}
    for earlier in task.findings or []:
        if earlier.text.key in found:
            found[earlier.text.key] |= {Path(place.path) for place in earlier.places}
    turns = []
    if task.unreported:
        entries = await store.read(
            lambda tx: Transcript(tx, context.conversation).of_roles(
                "user", "brief", "tool", "agent", last=_ENTRIES_READ
            )
        )
        turns = _turns(entries, task.turn_began)
    search = await asyncio.to_thread(_Search, context, turns)
    if not (search.written or search.removed or search.ran_in_checkout or idle or any(found.values())):
        return []
    checkout = await _read_checkout(search.root, start)
    found[_WRITTEN] |= search.written | await asyncio.to_thread(search.changed_by_programs, checkout)
    found[_REMOVED] |= search.removed - found[_WRITTEN]
    if idle:
        found[_MEANWHILE] |= await asyncio.to_thread(search.changed_meanwhile, checkout)
    found[_MEANWHILE] -= found[_WRITTEN] | found[_REMOVED]
    findings = []
    for key, paths in found.items():
        if standing := [path for path in sorted(paths) if await _still_stands(key, path, checkout)]:
            holds = key != _MEANWHILE or _suspects_worker(task.findings or [], turns)
            findings.append(_finding(key, standing, checkout.root, head, holds=holds))
    return findings


def _suspects_worker(earlier: list[Finding], turns: list[_Turn]) -> bool:
    """A worker that only ran programs, as a reviewer does, most likely shared its turn with the person's own edits."""
    if any(finding.text.key == _MEANWHILE and finding.holds for finding in earlier):
        return True
    return bool(turns) and (not turns[-1].calls or any(call.kind == "edit" for call in turns[-1].calls))


def _turns(entries: list[Entry], last_began: float) -> list[_Turn]:
    turns = [_Turn(entries[0].at, entries[0].at)] if entries else []
    for entry in entries:
        if turns[-1].began < last_began <= entry.at:
            turns.append(_Turn(last_began, entry.at))
        elif entry.role in ("user", "brief") and entry.at < last_began:
            turns.append(_Turn(entry.at, entry.at))
        turns[-1].ended = entry.at
        if entry.tool:
            turns[-1].calls.append(entry.tool)
    if not turns or turns[-1].began < last_began:
        turns.append(_Turn(last_began, last_began))
    turns[-1].ended = math.inf
    return turns


class _Search:
    """Sets each turn's tool calls against the files. It blocks."""

    def __init__(self, context: TaskContext, turns: list[_Turn]) -> None:
        self.root = context.root.resolve()
        self.written: set[Path] = set()
        self.removed: set[Path] = set()
        self.ran_in_checkout: list[tuple[_Turn, bool]] = []  # and whether it committed there
        self._worktree = context.folder.resolve()
        self._home = Path.home().resolve()
        self._temporary = {Path(each).resolve() for each in (tempfile.gettempdir(), "/tmp", "/var/tmp")}
        self._last = turns[-1] if turns else None
        self._last_may_write = False
        made: set[Path] = set()
        for turn in turns:
            self._last_may_write = not turn.calls  # some agents report none
            for call in turn.calls:
                writes = self._writes(call, context.working_folder)
                self._last_may_write |= writes != Writes() or call.kind == "other"
                files = self._outside(writes.files)
                self.written |= {path for path in files if os.path.isfile(path) and turn.changed(path)}
                gone = {path for path in self._outside(writes.removed) - made if not os.path.lexists(path)}
                self.removed |= {path for path in gone if os.path.isdir(path.parent) and turn.changed(path)}
                made |= files
                self._note_run_in_checkout(turn, writes)

    def _note_run_in_checkout(self, turn: _Turn, writes: Writes) -> None:
        """A program that ran there, or was given one of its folders, need not have named the files."""
        folders = [path for path in self._outside([*writes.folders, *writes.files]) if os.path.isdir(path)]
        if any(path.is_relative_to(self.root) for path in folders):
            self.ran_in_checkout.append((turn, writes.commits))

    def changed_by_programs(self, checkout: _Checkout) -> set[Path]:
        changed = set()
        for turn, commits in self.ran_in_checkout:
            changed |= set(filter(turn.changed, checkout.uncommitted | (checkout.committed if commits else set())))
        return changed

    def changed_meanwhile(self, checkout: _Checkout) -> set[Path]:
        if self._last is None or not self._last_may_write:
            return set()
        return set(filter(self._last.changed, checkout.uncommitted))

    def _writes(self, call: ToolCall, folder: Path) -> Writes:
        if call.kind == "execute":  # one that failed may have written first
            return writes_of(call.input or call.title, str(folder), str(self._home))
        if call.status in ("failed", "cancelled") or not (call.edits or call.kind in ("edit", "delete", "move")):
            return Writes()
        paths = [os.path.join(folder, path) for path in (*call.paths, *(edit.path for edit in call.edits))]
        return Writes(files=[] if call.kind == "delete" else paths, removed=[] if call.kind == "edit" else paths)

    def _outside(self, paths: Iterable[str]) -> set[Path]:
        real = {Path(os.path.realpath(path)) for path in paths if "\0" not in path}
        return {path for path in real if not path.is_relative_to(self._worktree) and not self._is_scratch(path)}

    def _is_scratch(self, path: Path) -> bool:
        if path.is_relative_to(self.root):
            return path.is_relative_to(self.root / ".git/worktrees")
        free = [Path("/dev"), Path("/proc"), *(self._home / name for name in _SCRATCH_AT_HOME)]
        if any(map(path.is_relative_to, free)):
            return True
        for temporary in self._temporary:
            if path.is_relative_to(temporary) and path != temporary:
                # A temporary folder that holds the repository or the worktree is no scratch.
                top = temporary / path.relative_to(temporary).parts[0]
                return not any(each.is_relative_to(top) for each in (self.root, self._worktree, self._home))
        return False


async def _read_checkout(root: Path, start: str) -> _Checkout:
    touched = await touched_paths(root)
    committed = await changed_paths(root, start, "HEAD")

    def without_caches() -> set[Path]:
        return {root / path for path in touched if not any(is_cache(root / part) for part in Path(path).parts)}

    return _Checkout(root, await asyncio.to_thread(without_caches), {root / path for path in committed})


async def _still_stands(key: str, path: Path, checkout: _Checkout) -> bool:
    if path in checkout.uncommitted:
        return True
    if key == _MEANWHILE:
        return False
    if key == _WRITTEN and path.is_relative_to(checkout.root) and path not in checkout.committed:
        tracked = await git(checkout.root, "ls-files", "--", f":(literal){path}", ok=None)
        if tracked.data:
            return False  # it was restored
    exists = await asyncio.to_thread(os.path.lexists, path)
    return exists == (key == _WRITTEN)


def _finding(key: str, paths: list[Path], root: Path, commit: str, *, holds: bool) -> Finding:
    """The sentence has short names, to fit a card. The places have whole paths."""
    in_checkout = all(path.is_relative_to(root) for path in paths)
    names = [printable(path.relative_to(root).as_posix() if in_checkout else path.name) for path in paths]
    text = Phrase.of(key, files=name_few(names))
    return Finding.of("outside", text, commit, holds=holds, places=[Place(path=printable(str(path))) for path in paths])
