"""Pushes a task's candidate to its remote branch."""

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.pulls.following import change_details, pull_row
from quarterdeck.engine.pulls.pushed import candidate_of, note_push, pushed_commits
from quarterdeck.engine.tasks.context import TaskContext, change_task, contexts_numbered
from quarterdeck.engine.tasks.predecessors import unmerged_predecessors
from quarterdeck.repos.pushes import Destination, prepare_push
from quarterdeck.repos.refs import is_ancestor, resolve
from quarterdeck.repos.remotes import fetch_for_push, has_push_hook, push_commit, run_push_hook
from quarterdeck.store.transaction import Tx


class Pusher:
    """Does one push and records it. The caller holds `Following.alone`."""

    def __init__(self, core: Core, folders: CheckFolders) -> None:
        self._core = core
        self._store = core.store
        self._folders = folders

    async def push(self, context: TaskContext) -> None:
        task = context.task
        for earlier in await self._store.read(lambda tx: unmerged_predecessors(tx, context)):
            raise KnownError("pulls.MERGE_PREDECESSOR_FIRST", task=context.id, earlier=earlier.id)
        base_tip, branch_tip = await fetch_for_push(context.root, task.base, task.branch)
        await self._require_predecessors_in(context, base_tip)
        destination = Destination(task.base, base_tip, task.branch, branch_tip)
        ours = await self._earlier_commits(context)
        commit = await prepare_push(context.root, candidate_of(context), destination, ours, context.commit_message)
        await note_push(context, commit)
        if commit != branch_tip:
            await self._send(context, commit)
        await change_task(self._store, context.conversation, lambda tx, current: _record(tx, current, commit))

    async def _require_predecessors_in(self, context: TaskContext, remote_tip: str) -> None:
        """One that was merged here is on the forge only once the person has pushed the base."""
        root = context.root
        base = context.task.base
        built_on = context.task.built_on or context.task.after
        for earlier in await self._store.read(lambda tx: contexts_numbered(tx, context.project.id, built_on)):
            landed = earlier.task.landed
            if landed is None or not await resolve(root, f"{landed.after}^{{commit}}"):
                continue
            is_here = await is_ancestor(root, landed.after, f"refs/heads/{base}")
            if is_here and not await is_ancestor(root, landed.after, remote_tip):
                raise KnownError("pulls.PREDECESSOR_NOT_PUSHED", task=context.id, earlier=earlier.id, base=base)

    async def _earlier_commits(self, context: TaskContext) -> list[str]:
        """What we pushed, and the candidates that the person could have pushed by hand."""
        last = (await self._store.read(lambda tx: pull_row(tx, context.conversation))).pushed
        candidates = [checkpoint.head for checkpoint in context.task.checkpoints or []]
        return [commit for commit in (last, *await pushed_commits(context), *candidates) if commit]

    async def _send(self, context: TaskContext, commit: str) -> None:
        task = context.task
        if await has_push_hook(context.root):
            async with self._folders.borrow(context, commit, priority="merge", log="merge") as folder:
                scope = await self._core.children.scope(context.project.id, folder.path)
                await run_push_hook(context.root, commit, task.branch, task.base, scope, folder.environment)
        await push_commit(context.root, commit, task.branch, task.base)


def _record(tx: Tx, context: TaskContext, commit: str) -> None:
    row = pull_row(tx, context.conversation, to_change=True)
    row.pushed = commit
    context.task.warn("push", None)
    pull = context.task.pull_request
    if pull and commit != row.details.head:  # its CI was of an earlier commit
        context.task.pull_request = pull.model_copy(update={"checks": "none"})
        change_details(tx, context, runs=[])
