"""What can be done to a conversation, from its header, its card or its row."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from quarterdeck.api.methods.conversations import Archive, EditMessage, EditNeedsSummary, Export, Fork, Rename
from quarterdeck.api.methods.coordinators import PromoteFork, ReplaceCoordinator
from quarterdeck.api.methods.task_files import MakeTask
from quarterdeck.api.wire import new_request_id
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.chat.attachments import save_as
from quarterdeck.ui.chat.editors import GrowingEdit
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.model_picker import ModelPicker
from quarterdeck.ui.removal import delete_conversation
from quarterdeck.ui.task_actions import add_task_actions
from quarterdeck.ui.task_target import Target
from quarterdeck.ui.widgets import (
    Callback,
    Dialog,
    Field,
    Label,
    Menu,
    Select,
    Tr,
    ask_text,
    confirm,
    spawn,
    toast,
    toast_undo,
)


def agent_label(link: EngineLink, conversation: Conversation) -> str:
    agent = link.agents.get(conversation.agent)
    return agent.label if agent else conversation.agent


class ConversationActions:
    def __init__(self, owner: QWidget, link: EngineLink, open_conversation: Callable[[str], object]) -> None:
        self._owner = owner
        self._link = link
        self._open = open_conversation

    def fill(
        self, menu: Menu, conversation: Conversation, rename: Callback | None = None, *, task_actions: bool = True
    ) -> None:
        """`rename` replaces the dialog, for an owner that renames in place."""

        def add(key: str, icon: str, action: Callable[[Conversation], object], *, enabled: bool = True) -> None:
            menu.add(Tr(key), partial(action, conversation), icon=icon, enabled=enabled)

        if conversation.fork_start:
            add("reading.make_task", "square-kanban", self.make_task)
        if conversation.task and task_actions:
            add_task_actions(menu, Target(self._owner, self._link, conversation.task, self._open), conversation.agent)
            menu.addSeparator()
        menu.add(Tr("chat.rename"), rename or partial(self.rename, conversation), icon="pencil")
        add("chat.side_chat", "message-square", self.fork)
        if conversation.coordinator is None:  # a coordinator's folder never moves
            add("chat.fork_worktree", "git-fork", partial(self.fork, worktree=True))
        elif conversation.leads:
            add("chat.replace", "refresh-cw", self.replace_coordinator)
        else:
            add("chat.promote", "compass", self.promote, enabled=not conversation.archived)
        add("chat.export", "download", self.export)
        if not conversation.leads:
            menu.addSeparator()
            if not conversation.task:
                add("chat.unarchive" if conversation.archived else "chat.archive", "archive", self.archive)
            add("chat.delete", "trash", self.delete, enabled=conversation.archived or not conversation.task)

    def rename(self, conversation: Conversation) -> None:
        async def submit(title: str) -> None:
            await self._link.call(Rename(conversation=conversation.id, title=title))

        ask_text(self._owner, Tr("chat.rename_title"), conversation.title, Tr("chat.rename"), submit)

    def fork(self, conversation: Conversation, *, worktree: bool = False) -> None:
        async def fork(*, summary: bool) -> None:
            request = new_request_id()

            def cancel() -> None:
                work.cancel()
                spawn(self._link, self._link.cancel(request))

            notice = toast(self._owner, Tr("chat.forking"), "busy", action=Tr("widgets.cancel"), on_action=cancel)
            try:
                made = await self._link.call(
                    Fork(conversation=conversation.id, worktree=worktree, summary=summary, request_id=request)
                )
            finally:
                if isValid(notice):
                    notice.dismiss()
            self._open(made.id)

        async def fork_or_summarise() -> None:
            try:
                await fork(summary=False)
            except KnownError as error:
                if error.code != "FORK_UNSUPPORTED":
                    raise
                why = Tr("chat.cannot_fork", agent=agent_label(self._link, conversation))
                if await confirm(self._owner, Tr("chat.summary_title"), why, Tr("chat.start_with_summary")):
                    await fork(summary=True)

        work = spawn(self._owner, fork_or_summarise())

    def make_task(self, conversation: Conversation) -> None:
        spawn(self._owner, self._link.call(MakeTask(conversation=conversation.id)))

    def edit_message(self, conversation: Conversation, position: int, text: str) -> None:
        async def ask() -> None:
            summary = False
            with suppress(KnownError):  # an older engine says so only when the message is sent
                summary = await self._link.call(EditNeedsSummary(conversation=conversation.id, position=position))
            self._open_editor(conversation, position, text, summary=summary)

        spawn(self._owner, ask(), key="edit")

    def _open_editor(self, conversation: Conversation, position: int, text: str, *, summary: bool) -> None:
        editor = GrowingEdit(Tr("chat.edit_message"), text, lines=14, bare=False)
        editor.setMinimumHeight(96)
        cannot_go_back = KnownError("chat.CANNOT_GO_BACK", agent=agent_label(self._link, conversation))

        async def resend() -> None:
            nonlocal summary
            edit = EditMessage(
                conversation=conversation.id, position=position, text=editor.toPlainText(), summary=summary
            )
            try:
                self._open((await self._link.call(edit)).conversation)
            except KnownError as error:
                if error.code != "FORK_UNSUPPORTED":
                    raise
                summary = True
                dialog.action_button.set_text(Tr("chat.resend_with_summary"))
                raise cannot_go_back from error

        hint = Label(Tr("chat.edit_note"), "small", "muted", wrap=True)
        dialog = Dialog(
            self._owner, Tr("chat.edit_message"), editor, hint, action=Tr("chat.resend"), submit=resend, width=560
        )
        if summary:
            dialog.banner.show_message(cannot_go_back, "warning")
            dialog.action_button.set_text(Tr("chat.resend_with_summary"))
        editor.submitted.connect(dialog.submit)
        dialog.open()
        editor.setFocus()
        editor.moveCursor(QTextCursor.MoveOperation.End)

    def promote(self, conversation: Conversation) -> None:
        async def promote() -> None:
            if await confirm(self._owner, Tr("chat.promote_title"), Tr("chat.promote_body"), Tr("chat.promote")):
                self._open((await self._link.call(PromoteFork(conversation=conversation.id))).id)

        spawn(self._owner, promote())

    def replace_coordinator(self, conversation: Conversation) -> None:
        eligible = [(agent.name, agent.label) for agent in self._link.agents.values() if agent.can_coordinate]
        agents = Select(Tr("chat.agent"), eligible, conversation.agent)
        model = ModelPicker(self._link, Tr("models.same"))
        model.set_agent(agents.current)
        agents.chosen.connect(model.set_agent)

        async def replace() -> None:
            dialog.banner.show_message(Tr("chat.replacing"))
            dialog.fit()
            handover = ReplaceCoordinator(
                project=conversation.project, agent=agents.current or None, model=model.model_id, effort=model.effort_id
            )
            self._open((await self._link.call(handover)).id)

        body = (
            Label(Tr("chat.replace_body"), tone="muted", wrap=True),
            Field(Tr("chat.agent"), agents),
            Field(Tr("models.model"), model),
        )
        dialog = Dialog(self._owner, Tr("chat.replace_title"), *body, action=Tr("chat.replace_action"), submit=replace)
        dialog.open()

    def export(self, conversation: Conversation) -> None:
        async def export() -> None:
            text = await self._link.call(Export(conversation=conversation.id))
            data = await asyncio.to_thread(text.encode, errors="replace")
            await save_as(self._owner, f"{conversation.title[:60] or conversation.id}.md", data)

        spawn(self._owner, export())

    def archive(self, conversation: Conversation) -> None:
        """Archives it, or brings it back if it is archived."""

        def undo() -> None:
            spawn(self._owner, self._link.call(Archive(conversation=conversation.id, archived=False)))

        async def archive() -> None:
            await self._link.call(Archive(conversation=conversation.id, archived=not conversation.archived))
            if not conversation.archived:
                toast_undo(self._owner, Tr("chat.archived", title=conversation.title), undo)

        spawn(self._owner, archive())

    def delete(self, conversation: Conversation) -> None:
        async def delete_if_sure() -> None:
            body = Tr("chat.delete_body", title=conversation.title)
            if await confirm(self._owner, Tr("chat.delete_title"), body, Tr("chat.delete_action"), danger=True):
                delete_conversation(self._owner, self._link, conversation)

        spawn(self._owner, delete_if_sure())
