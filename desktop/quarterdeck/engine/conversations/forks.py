"""Side chats, forks into a worktree, and editing an earlier message."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.titles import title_from_message
from quarterdeck.engine.conversations.fork_points import point_from_replay, replay_has_points
from quarterdeck.engine.core.conversation_rows import new_row
from quarterdeck.engine.core.core import Service
from quarterdeck.engine.core.lookup import find_conversation
from quarterdeck.engine.core.turns.apply_updates import close_tool_calls
from quarterdeck.engine.core.turns.messages import check_text, drop_waiting_messages, earlier_try, queue_message
from quarterdeck.engine.core.turns.recap import recap_of, summary
from quarterdeck.repos.folders import delete_folder
from quarterdeck.repos.git import git
from quarterdeck.repos.refs import commit_tree, set_ref, tree_of
from quarterdeck.repos.snapshots import working_tree
from quarterdeck.repos.worktrees import create_worktree, remove_worktree, unused_branch
from quarterdeck.store.cards import conversation_view
from quarterdeck.store.columns import new_id
from quarterdeck.store.entries import Transcript, files_folder
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_INHERITED = ("title", "role", "prefix", "marker", "follows", "chosen", "options", "commands")
_PLACE = ("folder", "branch", "fork_start")
_SESSION = ("session", "introduced", "recap", "briefed", "context", "cost", "cost_saved")


class Forks(Service):
    """Makes a new conversation from an existing one's history."""

    async def fork(self, caller: Caller, conversation: str, *, worktree: bool, by_summary: bool) -> Conversation:
        await self.core.recorder.flush()
        source = await self.store.read(lambda tx: find_conversation(tx, conversation))
        has_history = source.introduced or source.turn == "running"
        native = has_history and not by_summary
        if native:
            await self._require_fork(source, possible=True)
        fields: dict[str, object] = {"id": new_id()}
        note = None
        async with AsyncExitStack() as undo:
            if worktree and source.kind == "coordinator":
                note = Phrase.of("forks.coordinator_stays")
            elif worktree:
                folder, branch, start = await self._new_worktree(source, str(fields["id"]), undo)
                fields |= {"folder": str(folder), "branch": branch, "fork_start": start}
                note = Phrase.of("forks.in_worktree", folder=folder, branch=branch)
            async with self._branch(caller, source, None, native=native, fields=fields) as row:
                await self.core.recorder.note(row.id, note or Phrase.of("forks.forked"))
            undo.pop_all()
        return await self.store.read(lambda tx: conversation_view(tx, tx.conversation(row.id)))

    async def edit(
        self, caller: Caller, conversation: str, position: int, text: str, *, by_summary: bool
    ) -> MessageRow:
        def switch(tx: Tx) -> MessageRow:
            old = tx.conversation(source.id)
            new = tx.conversation(branch.id)
            policy = self.core.hooks.policies[old.kind]
            policy.receiving(tx, old)
            attachments = Transcript(tx, old.id).get(position).attachments
            drop_waiting_messages(tx, old)
            if old.kind == "worker":
                old, new = _trade_sessions(tx, old, new, position)
            else:
                policy.replaced(tx, old, new)
            old.replaced_by = new.id
            old.trouble = None
            old.unread = False
            old.held = False
            new.title_fixed = source.title_fixed
            return queue_message(tx, new, text, role="user", caller=caller, attachments=attachments)

        check_text(text)
        if earlier := await self.store.read(lambda tx: earlier_try(tx, caller)):
            return earlier
        source, point, has_history = await self.store.read(lambda tx: _to_edit(tx, conversation, position))
        native = has_history and not by_summary
        if native:
            if point is None and await self._can_go_back(source, None):
                point = await point_from_replay(self.core, source, position)
            await self._require_fork(source, possible=point is not None)
        async with self._branch(caller, source, position, native=native, point=point) as branch:
            await self.core.turns.stop(source.id)
            await self.core.sessions.close(source.id)
            if source.kind == "worker":
                await self.core.sessions.close(branch.id)
            return await self.store.write(switch)

    async def edit_needs_summary(self, conversation: str, position: int) -> bool:
        source, point, has_history = await self.store.read(lambda tx: _to_edit(tx, conversation, position))
        return has_history and not await self._can_go_back(source, point)

    async def _can_go_back(self, source: ConversationRow, point: str | None) -> bool:
        handshake = (await self.core.agents.usable(source.agent)).handshake
        if not (source.session and handshake and handshake.capabilities.fork):
            return False
        return point is not None or replay_has_points(source, handshake)

    async def _require_fork(self, source: ConversationRow, *, possible: bool) -> None:
        handshake = (await self.core.agents.usable(source.agent)).handshake
        if not (possible and source.session and handshake and handshake.capabilities.fork):
            raise KnownError("forks.FORK_UNSUPPORTED", agent=source.agent)

    @asynccontextmanager
    async def _branch(
        self,
        caller: Caller,
        source: ConversationRow,
        end: int | None,
        *,
        native: bool,
        point: str | None = None,
        fields: dict[str, object] | None = None,
    ) -> AsyncIterator[ConversationRow]:
        """A conversation that goes on from the source's first `end` entries. It is removed again if anything fails."""
        row = await self.store.write(lambda tx: _copy(tx, caller, source, end, native, fields or {}))
        try:
            if native:
                async with self.core.sessions.borrowed(row.id, fork_of=(source.session or "", point)):
                    await self.store.write(lambda tx: _now_forked(tx.conversation(row.id), source))
            yield row
        except BaseException as error:
            await self.core.sessions.close(row.id)
            await self.store.write(lambda tx: tx.delete(tx.conversation(row.id)))
            await delete_folder(files_folder(self.core.home, row.id))
            if isinstance(error, KnownError) and error.code == "SESSION_LOST":
                raise KnownError("forks.FORK_UNSUPPORTED", agent=source.agent) from error
            raise

    async def _new_worktree(self, source: ConversationRow, name: str, undo: AsyncExitStack) -> tuple[Path, str, str]:
        """Holds the source's uncommitted edits too, since its conversation assumes them.

        Returns its folder, its branch, and a commit of all that it was given.
        """
        origin = Path(source.folder or "")
        folder = self.core.home / "projects" / source.project / "forks" / name
        if source.folder is None or not await asyncio.to_thread(origin.is_dir):
            raise KnownError("conversations.FOLDER_MISSING", folder=source.folder)
        within = (await git(origin, "rev-parse", "--show-prefix", search_upwards=True)).text
        origin = Path((await git(origin, "rev-parse", "--show-toplevel", search_upwards=True)).text)
        branch = await unused_branch(origin, f"quarterdeck/fork-{name[:6]}")
        tree = await working_tree(origin)
        head = (await git(origin, "rev-parse", "HEAD")).text
        await create_worktree(origin, folder, head, branch=branch)
        undo.push_async_callback(git, origin, "update-ref", "-d", f"refs/heads/{branch}")
        undo.push_async_callback(remove_worktree, origin, folder)
        await git(folder, "read-tree", "--reset", "-u", tree)
        await git(folder, "reset", "--quiet")
        is_clean = tree == await tree_of(origin, head)
        start = head if is_clean else await commit_tree(origin, tree, [head], "Uncommitted edits that a fork was given")
        await set_ref(origin, f"refs/quarterdeck/forks/{name}", start)
        return folder / within, branch, start


def _to_edit(tx: Tx, conversation: str, position: int) -> tuple[ConversationRow, str | None, bool]:
    """The conversation, the point before the message, and whether anything was said before it."""
    source = find_conversation(tx, conversation)
    if Transcript(tx, source.id).get(position).role != "user":
        raise KnownError("forks.NOT_THE_PERSONS_MESSAGE", position=position)
    message = tx.first(MessageRow, MessageRow.conversation == source.id, MessageRow.position == position)
    return source, message.fork_point if message else None, bool(summary(tx, source.id, position))


def _copy(
    tx: Tx, caller: Caller, source: ConversationRow, end: int | None, native: bool, fields: dict[str, object]
) -> ConversationRow:
    inherited = {name: getattr(source, name) for name in (*_INHERITED, *_PLACE)}
    kind = "coordinator" if source.kind == "coordinator" else "chat"
    row = tx.insert(
        new_row(tx, caller, source.project, source.agent, kind=kind, forked_from=source.id, **inherited | fields)
    )
    if row.branch is None and (task := tx.get(TaskRow, source.id)):  # a side chat works in its task's worktree
        row.branch = task.branch
    original = Transcript(tx, source.id)
    transcript = Transcript(tx, row.id)
    transcript.copy_from(original, len(original) if end is None else end)
    close_tool_calls(tx, row)
    for entry in transcript.of_roles("request"):
        if entry.request and entry.request.state == "open":  # it is the original's to answer
            entry.request.state = "expired"
            transcript.save(entry)
    told = summary(tx, source.id, end)
    row.recap = recap_of(told)  # also what a native fork falls back on, should the engine die before it is made
    if told and not native:
        transcript.note(Phrase.of("forks.from_summary"), details=told)
    return row


def _now_forked(row: ConversationRow, source: ConversationRow) -> None:
    row.recap = None
    row.context = source.context


def _trade_sessions(
    tx: Tx, worker: ConversationRow, branch: ConversationRow, position: int
) -> tuple[ConversationRow, ConversationRow]:
    """A task keeps its conversation, so it takes the new session, and the branch keeps the replaced one."""
    theirs, ours = ({name: getattr(row, name) for name in _SESSION} for row in (branch, worker))
    worker.sqlmodel_update(theirs)
    branch.sqlmodel_update(ours)
    transcript = Transcript(tx, worker.id)
    tx.sql("DELETE FROM entries WHERE conversation = ?", branch.id)
    Transcript(tx, branch.id).copy_from(transcript, len(transcript))
    transcript.note(Phrase.of("forks.went_back", text=title_from_message(transcript.get(position).text)))
    return branch, worker
