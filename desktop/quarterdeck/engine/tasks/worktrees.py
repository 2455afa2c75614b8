"""A task's worktree."""

from contextlib import AbstractAsyncContextManager, suppress

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.context import TaskContext, change_task, contexts_numbered, load_context
from quarterdeck.engine.tasks.ports import claim_ports
from quarterdeck.repos.diffs import touched_paths
from quarterdeck.repos.git import git
from quarterdeck.repos.inspection import branch_exists
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.merges import begin_merge, combine
from quarterdeck.repos.refs import branch_tip
from quarterdeck.repos.snapshots import commit_work, working_tree
from quarterdeck.repos.wording import name_some
from quarterdeck.repos.worktrees import create_worktree, is_ready, unused_branch
from quarterdeck.store.transaction import Tx


class TaskWorktrees:
    """Makes each task's worktree, sets it up, and commits what is in it."""

    def __init__(self, core: Core, commands: TaskCommands) -> None:
        self._core = core
        self._store = core.store
        self._commands = commands

    def alone(self, conversation: str) -> AbstractAsyncContextManager[None]:
        """Keeps making, committing and removing one worktree from overtaking each other."""
        return exclusively(self._core.home / conversation)

    async def base_tip(self, context: TaskContext) -> tuple[str, str]:
        """The base and its commit. A task keeps the base that it began on, for as long as that exists."""
        if (
            context.task.start
            and context.task.base != context.repository.base
            and await branch_exists(context.root, context.task.base)
        ):
            return context.task.base, await branch_tip(context.root, context.task.base)
        return context.repository.base, await branch_tip(context.root, context.repository.base)

    async def make(self, conversation: str) -> TaskContext:
        """Does whatever is still to be done, so it serves a first turn, a restart and an undone archive alike."""
        async with self.alone(conversation):
            context = await load_context(self._store, conversation)
            if context.task.start is None or context.task.head is None:
                context = await self._choose_start(context)
            if context.task.worktree and await is_ready(context.root, context.folder):
                return context
            if context.task.port is None or context.task.set_up:
                context = await change_task(self._store, conversation, claim_ports)
            task = context.task
            assert task.head is not None
            missing = await create_worktree(
                context.root, context.folder, task.head, branch=task.branch, saved=task.saved
            )

            def made(_: Tx, context: TaskContext) -> TaskContext:
                context.task.worktree = str(context.folder)
                context.task.saved = None
                context.task.set_up = not context.repository.setup
                lacks = Phrase.of("tasks.submodules_missing", names=name_some(missing))
                context.task.warn("submodules", lacks if missing else None)
                context.task.warn("kept", None)
                return context

            return await change_task(self._store, conversation, made)

    async def prepare(self, conversation: str) -> TaskContext:
        """The worktree, set up."""
        context = await self.make(conversation)
        if context.task.set_up:
            return context
        async with self.alone(context.conversation):
            await self._commands.set_up(context, context.folder, "setup")
            return await change_task(self._store, conversation, _note_set_up)

    async def take_in_base(self, context: TaskContext, landed: list[str]) -> None:
        if context.task.take_in:
            async with self.alone(context.conversation):
                with suppress(KnownError):  # an earlier merge may still be unresolved
                    await commit_work(context.folder, context.task.branch, context.label)
                await begin_merge(context.folder, context.task.take_in, landed)
            await change_task(self._store, context.conversation, _note_taken_in)

    async def commit(self, context: TaskContext, message: str | None = None) -> str:
        async with self.alone(context.conversation):
            if not await is_ready(context.root, context.folder):
                return await branch_tip(context.root, context.task.branch)
            return await commit_work(context.folder, context.task.branch, message or context.label)

    async def commit_edits(self, context: TaskContext) -> str:
        return await self.commit(context, f"{context.id}: Edits made in the worktree")

    async def is_edited(self, context: TaskContext) -> bool:
        """Whether the worktree holds something that the evidence has not seen."""
        with suppress(KnownError):
            return context.task.worktree is not None and await working_tree(context.folder) != context.task.settled
        return False

    async def has_uncommitted_edits(self, context: TaskContext) -> bool:
        return await self.is_edited(context) and bool(await touched_paths(context.folder))

    async def _choose_start(self, context: TaskContext) -> TaskContext:
        """On top of the base and of its predecessors' unmerged work."""
        base, start = await self.base_tip(context)
        after = context.task.after
        earlier = await self._store.read(lambda tx: contexts_numbered(tx, context.project.id, after)) if after else []
        local = [each.task for each in earlier if each.task.repository == context.task.repository]
        pending = [task for task in local if task.has_changes and task.phase in ("finished", "merging")]
        built_on = sorted({number for task in pending for number in (task.number, *task.built_on)})
        pending += [task for task in local if task.landed and await _is_only_on_forge(context, task.landed, start)]
        if context.task.start:  # a review, which begins at the commit that it is about
            start = context.task.start
            built_on = context.task.built_on
        elif heads := [task.head for task in pending if task.head]:
            start = await _on_top_of(context, start, heads, needs_base=any(task.landed for task in local))
        branch = await unused_branch(context.root, context.task.branch)

        def begin(tx: Tx, context: TaskContext) -> TaskContext:
            task = context.task
            task.base = base
            task.branch = branch
            task.built_on = built_on
            task.start = task.head = task.origin = start
            return claim_ports(tx, context)

        return await change_task(self._store, context.conversation, begin)


def _note_set_up(_: Tx, context: TaskContext) -> TaskContext:
    context.task.set_up = True
    return context


def _note_taken_in(_: Tx, context: TaskContext) -> None:
    context.task.take_in = None


async def _is_only_on_forge(context: TaskContext, landing: Landing, base: str) -> bool:
    return (
        landing.before is None
        and not (await git(context.root, "merge-base", "--is-ancestor", landing.after, base, ok=None)).ok
    )


async def _on_top_of(context: TaskContext, base: str, heads: list[str], *, needs_base: bool) -> str:
    message = f"Bring together what {context.id} builds on"
    try:
        start = await combine(context.root, [*heads, *([base] if needs_base else [])], message)
    except KnownError as error:
        if error.code != "MERGE_CONFLICT":
            raise
        raise KnownError("tasks.PREDECESSORS_CONFLICT", files=error.params["files"]) from error
    with suppress(KnownError):  # a predecessor's conflict with the base is for its own worker
        return await combine(context.root, [start, base], message)
    return start
