"""A task's worktree."""

from contextlib import AbstractAsyncContextManager, suppress

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.checkpoints import Checkpoint, Work
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.context import TaskContext, change_task, contexts_numbered, load_context
from quarterdeck.engine.tasks.ports import claim_ports
from quarterdeck.engine.tasks.predecessors import changes_before, revised_heads, start_after
from quarterdeck.repos.candidates import Source, begin_taking_in, take_candidate
from quarterdeck.repos.git import git
from quarterdeck.repos.inspection import branch_exists
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.merges import Change, combine
from quarterdeck.repos.refs import branch_tip, resolve, set_ref
from quarterdeck.repos.side_work import undo_reinit
from quarterdeck.repos.snapshots import working_tree
from quarterdeck.repos.wording import name_some
from quarterdeck.repos.worktrees import create_worktree, is_ready, unused_branch
from quarterdeck.store.transaction import Tx


class TaskWorktrees:
    """Makes each task's worktree, sets it up, and turns what is in it into a candidate."""

    def __init__(self, core: Core, commands: TaskCommands) -> None:
        self._core = core
        self._store = core.store
        self._commands = commands
        self._shown: dict[str, str] = {}  # by conversation: the tree of the last diff that had uncommitted edits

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
            if context.task.worktree and await self.is_ready(context):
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
                context.task.set_up = not context.repository.setup or task.reviews is not None  # it only reads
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

    async def is_ready(self, context: TaskContext) -> bool:
        """Whether the worktree is there. One that was made a repository of its own becomes a worktree again."""
        if aside := await undo_reinit(context.root, context.folder):
            moved = Phrase.of("left_out.reinit", folder=str(aside))
            await change_task(self._store, context.conversation, lambda _, each: each.task.warn("reinit", moved))
        return await is_ready(context.root, context.folder)

    async def source(self, context: TaskContext) -> Source:
        task = context.task
        assert task.start is not None and task.head is not None
        tip = (await self.base_tip(context))[1]
        return Source(context.folder, task.branch, context.refs, Change(task.start, task.head), tip)

    async def take_candidate(self, conversation: str) -> Change:
        """Records the worktree's work as the task's candidate. The first after a turn is that turn's checkpoint."""
        async with self.alone(conversation):
            return await self.take_candidate_while_alone(conversation)

    async def take_in(self, conversation: str, onto: str) -> None:
        """Merges `onto` into the worktree, to be the start of the next candidate."""
        async with self.alone(conversation):
            candidate = await self.take_candidate_while_alone(conversation)
            context = await load_context(self._store, conversation)
            await begin_taking_in(context.folder, context.refs, candidate, onto)

    async def take_in_base(self, context: TaskContext) -> None:
        if context.task.take_in is None:
            return
        try:
            await self.take_in(context.conversation, context.task.take_in)
        except KnownError as error:
            if error.code not in ("CONFLICT_UNRESOLVED", "REBASE_UNFINISHED"):  # the worker has that to finish first
                raise
        await change_task(self._store, context.conversation, _note_taken_in)

    async def follow_predecessors(self, context: TaskContext) -> None:
        """Takes in the present work of the tasks that this one builds on, if they have changed it."""
        heads = await self._store.read(lambda tx: revised_heads(tx, context)) if context.task.built_from else None
        if heads is None:
            return
        earlier = await self._store.read(lambda tx: changes_before(tx, context))
        tip = (await self.base_tip(context))[1]
        await self.take_in(context.conversation, await start_after(context, tip, earlier))

        def record(_: Tx, current: TaskContext) -> None:
            current.task.built_from = heads

        await change_task(self._store, context.conversation, record)

    async def is_edited(self, context: TaskContext) -> bool:
        """Whether the worktree or the branch holds something that the evidence has not seen."""
        task = context.task
        with suppress(KnownError):
            if task.evidence and await resolve(context.root, f"refs/heads/{task.branch}") not in (None, task.head):
                return True
            return task.worktree is not None and await working_tree(context.folder) != task.settled
        return False

    def note_shown(self, context: TaskContext, tree: str) -> None:
        self._shown[context.conversation] = tree

    async def has_unseen_edits(self, context: TaskContext) -> bool:
        """Whether the worktree holds edits that neither the evidence nor the last diff showed."""
        seen = (context.task.settled, self._shown.get(context.conversation))
        with suppress(KnownError):
            return context.task.worktree is not None and await working_tree(context.folder) not in seen
        return False

    async def take_candidate_while_alone(self, conversation: str) -> Change:
        """For a caller that holds `alone`."""
        context = await load_context(self._store, conversation)
        source = await self.source(context)
        if not await self.is_ready(context):
            return source.previous
        candidate = await take_candidate(source, context.commit_message)
        turn = context.task.turns
        is_checkpoint = turn > 0 and all(each.turn != turn for each in context.task.checkpoints or [])
        is_checkpoint = is_checkpoint and context.task.take_in is None  # which comes before its turn
        if is_checkpoint:
            await set_ref(context.root, context.ref(f"turns/{turn}"), candidate.head)

        def record(_: Tx, current: TaskContext) -> None:
            task = current.task
            if is_checkpoint:
                checkpoint = Checkpoint(
                    turn=turn,
                    start=candidate.start,
                    head=candidate.head,
                    built_from=task.built_from,
                    message=task.drafted_message,
                    began=Work(start=source.previous.start, head=source.previous.head),
                )
                task.checkpoints = [*(task.checkpoints or []), checkpoint]
            if candidate.head != task.head:
                task.mark_stale()
            is_as_landed = task.landed is not None and task.head == task.landed.head
            if candidate.head != candidate.start or not is_as_landed:  # else its diff stays the one that landed
                task.start = task.origin = candidate.start
                task.head = candidate.head

        await change_task(self._store, conversation, record)
        return candidate

    async def _choose_start(self, context: TaskContext) -> TaskContext:
        """On top of the base and of its predecessors' unmerged work."""
        base, start = await self.base_tip(context)
        after = context.task.after
        earlier = await self._store.read(lambda tx: contexts_numbered(tx, context.project.id, after)) if after else []
        local = [each.task for each in earlier if each.task.repository == context.task.repository]
        pending = [task for task in local if task.has_changes and task.phase in ("finished", "merging")]
        built_on = sorted({number for task in pending for number in (task.number, *task.built_on)})
        pending += [task for task in local if task.landed and await _is_only_on_forge(context, task.landed, start)]
        built_from = {name: head for task in pending for name, head in (task.built_from or {}).items()}
        built_from |= {task.id: task.head for task in pending if task.head}
        if context.task.start:  # a review, which begins at the commit that it is about
            start = context.task.start
            built_on = context.task.built_on
            built_from = {}
        elif heads := [task.head for task in pending if task.head]:
            start = await _on_top_of(context, start, heads, needs_base=any(task.landed for task in local))
        branch = await unused_branch(context.root, context.task.branch)

        def begin(tx: Tx, context: TaskContext) -> TaskContext:
            task = context.task
            task.base = base
            task.branch = branch
            task.built_on = built_on
            task.built_from = built_from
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
