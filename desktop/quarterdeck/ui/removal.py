"""Undo for what the engine cannot bring back: it leaves the window at once, and the engine when its notice ends."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from quarterdeck.api.contract import Returns
from quarterdeck.api.methods.agents import RemoveAgent
from quarterdeck.api.methods.conversations import Delete
from quarterdeck.api.methods.projects import RemoveProject
from quarterdeck.domain import events
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Project
from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import Text, Tr, spawn, toast_undo


class _Removal(QObject):
    """Keeps from the mirror the events that `concerns` picks. Played back, they restore what was hidden."""

    def __init__(
        self,
        owner: QWidget,
        link: EngineLink,
        text: Text,
        command: Returns[None],
        gone: events.Event,
        concerns: Callable[[events.Event], bool] = lambda _: False,
    ) -> None:
        window = owner.window()
        super().__init__(window)
        self.link = link
        self.command = command
        self._concerns = concerns
        self._held: list[events.Event] = (
            [gone] if isinstance(gone, events.ListChanged) else [*filter(concerns, _mirrored(link))]
        )
        self._work: asyncio.Task[None] | None = None
        toast_undo(window, text, self._undo).passed.connect(self.commit)
        link.apply(gone)
        link.event_filters.append(self._hold)

    def _hold(self, event: events.Event) -> bool:
        if not self._concerns(event):
            return False
        self._held.append(event)
        return True

    def _end(self, playback: Iterable[events.Event] = ()) -> None:
        self.link.event_filters.remove(self._hold)
        self.setObjectName("ended")
        for event in playback:
            self.link.apply(event)

    def _undo(self) -> None:
        self._end(self._held)
        self.deleteLater()

    def commit(self) -> "asyncio.Task[None]":
        async def remove() -> None:
            try:
                await self.link.call(self.command)
            except KnownError:
                self._end(self._held)
                raise
            self._end()

        if self._work is None:
            self._work = spawn(self, remove())
            self._work.add_done_callback(lambda work: None if work.cancelled() else self.deleteLater())
        return self._work


def _pending(widget: QWidget) -> list[_Removal]:
    return [each for each in widget.window().findChildren(_Removal) if each.objectName() != "ended"]


def _mirrored(link: EngineLink) -> Iterable[events.Event]:
    yield from (events.AgentChanged(agent=each) for each in link.agents.values())
    yield from (events.ProjectChanged(project=each) for each in link.projects.values())
    yield from (events.ConversationChanged(conversation=each) for each in link.conversations.values())
    yield from (events.RequestChanged(request=each) for each in link.requests.values())


def _is_about(id: str, event: events.Event) -> bool:
    """`id` is a project's or a conversation's."""
    match event:
        case events.ProjectChanged(project=project):
            return id == project.id
        case events.ConversationChanged(conversation=conversation):
            return id in (conversation.id, conversation.project)
        case events.RequestChanged(request=request):
            return id in (request.conversation, request.project)
    return False


def delete_conversation(owner: QWidget, link: EngineLink, conversation: Conversation) -> None:
    id = conversation.id
    text = Tr("shell.deleted", title=conversation.title or tr("chat.untitled"))
    gone = events.ConversationRemoved(conversation=id)
    _Removal(owner, link, text, Delete(conversation=id), gone, partial(_is_about, id))


def remove_project(owner: QWidget, link: EngineLink, project: Project) -> None:
    id = project.id
    text = Tr("settings.removed", name=project.name)
    if any(each.project == id and each.turn != "idle" for each in link.conversations.values()):
        raise KnownError("projects.PROJECT_BUSY", project=project.name)  # now, rather than after the notice
    _Removal(owner, link, text, RemoveProject(project=id), events.ProjectRemoved(project=id), partial(_is_about, id))


def remove_agent(owner: QWidget, link: EngineLink, agent: Agent) -> None:
    def concerns(event: events.Event) -> bool:
        return isinstance(event, events.AgentChanged) and event.agent.name == agent.name

    text = Tr("settings.removed", name=agent.label)
    _Removal(owner, link, text, RemoveAgent(name=agent.name), events.AgentRemoved(agent=agent.name), concerns)


def remove_from_list(
    owner: QWidget, link: EngineLink, name: str, command: Returns[None], changed: events.ListChanged
) -> None:
    """For what is not mirrored. Whoever shows the list leaves out what is `being_removed`."""
    _Removal(owner, link, Tr("settings.removed", name=name), command, changed)


def being_removed(widget: QWidget, link: EngineLink, command: Returns[None]) -> bool:
    return any(each.link is link and each.command == command for each in _pending(widget))


async def finish_removals(window: QWidget) -> None:
    await asyncio.gather(*(each.commit() for each in _pending(window)), return_exceptions=True)
