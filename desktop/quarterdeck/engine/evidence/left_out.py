"""Findings about the worktree: what the worker made that its candidate lacks, and what should not be in it."""

import asyncio
from pathlib import Path, PurePosixPath

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.findings import Finding, Place
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.by_products import loose_files, recorded
from quarterdeck.repos.conflict_markers import added_markers
from quarterdeck.repos.diffs import changed_paths, touched_paths
from quarterdeck.repos.included import included_files
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.merges import Change
from quarterdeck.repos.side_work import account_for_stashes, is_in, keep_abandoned_commits
from quarterdeck.repos.wording import printable
from quarterdeck.repos.worktrees import submodules
from quarterdeck.text.names import name_few

KINDS = ("left_out", "conflict")

_SOURCE = frozenset({
    ".py", ".pyi", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte", ".go", ".rs", ".c", ".h", ".cc",
    ".cpp", ".hpp", ".cs", ".java", ".kt", ".scala", ".swift", ".m", ".rb", ".php", ".ex", ".exs", ".hs", ".lua",
    ".dart", ".zig", ".r", ".pl", ".sh", ".sql", ".proto", ".css", ".scss", ".html", ".json", ".yaml", ".yml", ".toml",
    ".ini", ".cfg", ".conf", ".csv", ".md", ".txt",
})  # fmt: skip
# Where builds and test runners write when a worker runs them itself. Agents and editors use hidden folders.
_OUTPUT = frozenset({
    "build", "_build", "dist", "out", "target", "obj", "coverage", "htmlcov", "site", "_site", "vendor", "venv", "tmp",
    "logs", "test-results", "playwright-report",
})  # fmt: skip


async def left_out(context: TaskContext, candidate: Change) -> list[Finding]:
    head = candidate.head
    lists = {
        "ignored": await _ignored_source(context.folder),
        "submodules": await _edited_submodules(context.folder),
    }
    found = [_about_files("left_out", key, paths, head) for key, paths in lists.items() if paths]
    if marked := await added_markers(context.folder, candidate.start, head):
        found.append(_about_files("conflict", "markers", marked, head))
    phrases = [*await _elsewhere_in_git(context, candidate), *await _earlier_turn_undone(context, candidate)]
    return [*found, *(Finding.of("left_out", phrase, head) for phrase in phrases)]


def _about_files(kind: str, key: str, paths: list[str], head: str) -> Finding:
    names = [printable(path) for path in paths]
    text = Phrase.of(f"left_out.{key}", files=name_few(names))
    return Finding.of(kind, text, head, holds=True, places=[Place(path=name) for name in names])


async def _ignored_source(folder: Path) -> list[str]:
    ignored = [path for path in await loose_files(folder, untracked_too=False) if _is_source(PurePosixPath(path))]
    git_dir = await git_folder(folder)
    made = {stamp.split(" ", 2)[-1] for stamp in await asyncio.to_thread(recorded, git_dir)}
    copies = await asyncio.to_thread(included_files, git_dir)
    return sorted(path for path in ignored if path not in made and path not in copies)


def _is_source(path: PurePosixPath) -> bool:
    is_output = any(name in _OUTPUT or name.startswith(".") for name in path.parent.parts)
    return path.suffix.lower() in _SOURCE and not is_output and not path.name.startswith("coverage")


async def _edited_submodules(folder: Path) -> list[str]:
    inner = set((await submodules(folder)).values())
    return sorted(inner.intersection(await touched_paths(folder))) if inner else []


async def _elsewhere_in_git(context: TaskContext, candidate: Change) -> list[Phrase]:
    folder = context.folder
    refs = context.refs
    branch = context.task.branch
    phrases = []
    await keep_abandoned_commits(folder, refs, branch)
    for stash in await account_for_stashes(folder, refs, branch, candidate.start, candidate.head):
        if not await is_in(folder, stash.commit, candidate.head):
            phrases.append(Phrase.of("left_out.stash", commit=stash.commit[:10]))
    already_taken = [each.head for each in context.task.checkpoints or []]
    for name, commit in (await refs.read(folder)).items():
        if name.startswith("popped/") and await is_in(folder, commit, candidate.head):
            phrases.append(Phrase.of("left_out.popped", commit=commit[:10]))
        elif name.startswith("aside/") and not await _is_in_any(folder, commit, [candidate.head, *already_taken]):
            files = name_few([printable(path) for path in await changed_paths(folder, f"{commit}^", commit)])
            phrases.append(Phrase.of("left_out.aside", files=files, commit=commit[:10]))
    return phrases


async def _is_in_any(folder: Path, kept: str, heads: list[str]) -> bool:
    for head in dict.fromkeys(heads):
        if await is_in(folder, kept, head):
            return True
    return False


async def _earlier_turn_undone(context: TaskContext, candidate: Change) -> list[Phrase]:
    """A reset can wipe a task, which would then pass for one that had nothing to change."""
    earlier = [each for each in context.task.checkpoints or [] if each.head != each.start]
    if candidate.head != candidate.start or not earlier or context.task.landed:
        return []
    if context.task.reversals:  # the person's own doing
        return []
    return [Phrase.of("left_out.undone", turn=earlier[-1].turn, commit=earlier[-1].head[:10])]
