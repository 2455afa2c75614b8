"""Lets the repository's commit hooks judge a landing, in a check folder."""

import asyncio
from dataclasses import replace
from pathlib import Path

from quarterdeck.domain.commit_messages import tidy_message
from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.check_folders.folder import CheckFolder
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.merging.refusals import WorkerCanFix
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.landing_commits import Messages, commits_of
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.merges import Change
from quarterdeck.repos.refs import commit_tree
from quarterdeck.repos.wording import printable
from quarterdeck.system.command_lines import join_command
from quarterdeck.text.names import name_few

_PATCH_BYTES = 6000


class CommitHooks:
    """Runs `pre-commit` and `commit-msg` as `git commit` would, with the whole change staged on the base."""

    def __init__(self, folders: CheckFolders, commands: TaskCommands) -> None:
        self._folders = folders
        self._commands = commands

    async def judge(self, context: TaskContext, change: Change, tip: str, tree: str, messages: Messages) -> Messages:
        """The messages as the hooks accept them for putting `tree` on `tip`. Raises if they refuse."""
        commit = await commit_tree(context.root, tree, [tip], messages.change)
        # The person's hooks, even if they are tracked files: a task must not be judged by its own version of them.
        found = await git(context.root, "rev-parse", "--path-format=absolute", "--git-path", "hooks", hooks=True)
        async with self._folders.borrow(context, commit, priority="merge", log="merge") as folder:
            hooks = _Hooks(folder, Path(found.text))
            await git(folder.path, "reset", "--quiet", "--soft", tip)
            before = await _unstaged(context, folder)
            if not await hooks.run("pre-commit"):
                raise await self._refusal(context, "pre-commit", tip)
            if edited := await _unstaged(context, folder) - before:
                await git(folder.path, "update-index", "--remove", "-z", "--stdin", stdin=nul_separated(edited))
            await _require_unedited(context, folder, commit, tip)
            return await self._judge_messages(context, hooks, change, tip, messages)

    async def _judge_messages(
        self, context: TaskContext, hooks: "_Hooks", change: Change, tip: str, messages: Messages
    ) -> Messages:
        method = context.project.rules.merge_method
        kept = [] if method == "squash" or messages.folds else await commits_of(context.root, change)
        own = [commit.message for commit in (kept[:-1] if messages.rewords_head else kept)]
        # A worker cannot mend its earlier commits by editing files, so they land as one instead.
        folds = messages.folds or any([await hooks.accepted(text) != tidy_message(text) for text in own])
        message = await hooks.accepted(messages.change)
        if message is None:
            is_unused = own and not (folds or messages.rewords_head)
            if not is_unused or context.task.merge_message:
                raise await self._refusal(context, "commit-msg", tip)
            message = own[-1]
        merge = await hooks.accepted(messages.merge) if method == "merge" else None
        return replace(messages, change=message, merge=merge or message, folds=folds)

    async def _refusal(self, context: TaskContext, hook: str, tip: str) -> WorkerCanFix | KnownError:
        output = await self._commands.excerpt(context, "merge")
        if hook == "commit-msg" and context.task.merge_message:
            return KnownError("merging.MESSAGE_REFUSED", output=" ".join(output.split())[-400:])
        return WorkerCanFix(KnownError("merging.HOOK_REFUSED", task=context.id, hook=hook), tip, output)


class _Hooks:
    """The hooks in `path`, to be run in `folder`."""

    def __init__(self, folder: CheckFolder, path: Path) -> None:
        self._folder = folder
        self._path = path

    async def run(self, name: str, *arguments: str) -> bool:
        words = ["git", "-c", f"core.hooksPath={self._path}", "hook", "run", "--ignore-missing", name, "--", *arguments]
        command = join_command(words)
        return (await self._folder.run(command, "merge", read=[self._path])).passed

    async def accepted(self, message: str) -> str | None:
        """The message with whatever `commit-msg` added to it, or None if that refuses it."""
        file = await git_folder(self._folder.path) / "COMMIT_EDITMSG"
        await asyncio.to_thread(file.write_bytes, f"{message}\n".encode(errors="replace"))
        if not await self.run("commit-msg", str(file)):
            return None
        return tidy_message((await asyncio.to_thread(file.read_bytes)).decode(errors="replace")) or None


async def _unstaged(context: TaskContext, folder: CheckFolder) -> set[str]:
    """In a sandbox a hook stages into a copy of the index, so its edits show only in the files."""
    if not context.project.rules.sandbox:
        return set()
    return set((await git(folder.path, "diff", "-z", "--name-only", "--ignore-submodules")).items)


async def _require_unedited(context: TaskContext, folder: CheckFolder, commit: str, tip: str) -> None:
    """What a hook rewrites and stages was in no diff, so it cannot land. Its worker can make the same edits."""
    staged = ("diff-index", "--cached")
    if edited := (await git(folder.path, *staged, "-z", "--name-only", commit, "--")).items:
        patch = await git(folder.path, *staged, "--patch", commit, "--", limit=_PATCH_BYTES)
        files = name_few([printable(path) for path in edited])
        raise WorkerCanFix(KnownError("merging.HOOK_EDITED", task=context.id, files=files), tip, printable(patch.text))
