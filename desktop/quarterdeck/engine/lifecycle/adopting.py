"""Makes a task of a fork that has a worktree of its own."""

from pathlib import Path

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Repository
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.lookup import find_conversation
from quarterdeck.engine.evidence.checks import Checks
from quarterdeck.engine.tasks.context import TaskContext, context_of, has_queued_message, load_view, require_person
from quarterdeck.engine.tasks.ports import claim_ports
from quarterdeck.engine.tasks.starting import next_number
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.going_back import commit_as_it_stands
from quarterdeck.repos.refs import is_ancestor
from quarterdeck.repos.snapshots import working_tree
from quarterdeck.repos.worktrees import registration
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx


class Adopting:
    """The task starts at all that the fork was given, so the person's uncommitted edits are not its work."""

    def __init__(self, core: Core, worktrees: TaskWorktrees, checks: Checks) -> None:
        self._core = core
        self._store = core.store
        self._worktrees = worktrees
        self._checks = checks

    async def make_task(self, caller: Caller, conversation: str) -> Task:
        require_person(caller)
        row = await self._store.read(lambda tx: find_conversation(tx, conversation))
        if row.kind == "worker":
            return await load_view(self._store, row.id)
        await self._store.read(lambda tx: _require_idle_fork(tx, row))
        repository, top = await self._worktree_of(row)
        await self._core.sessions.close(row.id)  # the next session has a worker's limits and tools

        def adopt(tx: Tx) -> TaskContext:
            context = _add_task(tx, tx.conversation(row.id), repository, top)
            person_acted(tx, row.project, caller)
            return context

        async with self._worktrees.alone(row.id):
            context = await self._store.write(adopt)
            await self._rest_on_start(context)
        await self._store.write(lambda tx: self._checks.ask_for(tx, context_of(tx, row.id)))
        return await load_view(self._store, row.id)

    async def _worktree_of(self, row: ConversationRow) -> tuple[Repository, Path]:
        """The fork may work in a subfolder of it."""
        project = await self._store.read(lambda tx: tx.project(row.project).view())
        forks = self._core.home / "projects" / row.project / "forks"
        top = forks / Path(row.folder or "").relative_to(forks).parts[0]
        for repository in project.repositories:
            if await registration(Path(repository.path), top):
                return repository, top
        raise KnownError("conversations.FOLDER_MISSING", folder=top)

    async def _rest_on_start(self, context: TaskContext) -> None:
        """A fork that was given edits has them uncommitted, so its branch does not descend from its start."""
        source = await self._worktrees.source(context)
        start = source.previous.start
        if not await is_ancestor(context.folder, start, "HEAD"):
            await commit_as_it_stands(source, start, await working_tree(context.folder), context.commit_message)


def _require_idle_fork(tx: Tx, row: ConversationRow) -> None:
    if row.fork_start is None:
        raise KnownError("forks.NOT_IN_A_WORKTREE")
    if row.turn != "idle" or has_queued_message(tx, row.id):
        raise KnownError("forks.FORK_BUSY")


def _add_task(tx: Tx, row: ConversationRow, repository: Repository, top: Path) -> TaskContext:
    _require_idle_fork(tx, row)
    assert row.branch is not None
    project = tx.project(row.project)
    asked = Transcript(tx, row.id).of_roles("user", last=1)
    task = TaskRow(
        conversation=row.id,
        project=project.id,
        number=next_number(tx, project),
        brief=asked[0].text if asked else row.title,
        repository=repository.name,
        base=repository.base,
        branch=row.branch,
        start=row.fork_start,
        origin=row.fork_start,
        head=row.fork_start,
        worktree=str(top),
        turns=1,  # all that it did as a fork
    )
    for sharing in tx.all(ConversationRow, ConversationRow.project == project.id, ConversationRow.folder == row.folder):
        sharing.fork_start = None
    row.kind = "worker"
    row.folder = str(top)
    row.title = row.title or task.id
    row.title_fixed = True
    row.archived = False
    row.trouble = None
    row.reminder = (
        f"This conversation is now task {task.id}, to be merged into `{task.base}`. After each turn your changes are "
        "committed and checked for you. Stay on your branch, and do not merge or push."
    )
    context = claim_ports(tx, TaskContext(tx.insert(task), row, project))
    task.set_up = not repository.setup
    context.note(tx, Phrase.of("forks.became_task", task=task.id))
    return context
