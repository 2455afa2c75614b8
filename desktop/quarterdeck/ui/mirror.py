"""The window's copy of one engine's projects, conversations, requests and agents."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QCoreApplication, QObject, QTimer, Signal

from quarterdeck.api.methods.engine import Snapshot
from quarterdeck.domain import events
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.projects import Project
from quarterdeck.domain.requests import Request

_BATCH_MS = 30


class EngineMirror(QObject):
    """Filled from a snapshot and kept current by events. Views read it and listen to its signals."""

    changed = Signal()  # once for a burst of changes to the mirror
    project_changed = Signal(object)
    project_removed = Signal(str)
    conversation_changed = Signal(object)
    conversation_removed = Signal(str)
    request_changed = Signal(object)
    agents_changed = Signal()
    list_changed = Signal(object)

    def __init__(self) -> None:
        super().__init__(QCoreApplication.instance())  # so that no other thread's garbage collection destroys it
        self.projects: dict[str, Project] = {}
        self.conversations: dict[str, Conversation] = {}
        self.requests: dict[str, Request] = {}  # the open ones
        self.agents: dict[str, Agent] = {}
        self.event_filters: list[Callable[[events.Event], bool]] = []  # True keeps the event from the mirror
        self._batch = QTimer(self, singleShot=True, interval=_BATCH_MS)
        self._batch.timeout.connect(self.changed)

    def adopt(self, conversations: Iterable[Conversation]) -> None:
        """Adds what a query returned. Whatever the mirror has already is at least as new."""
        for conversation in conversations:
            if conversation.id not in self.conversations:
                self.conversations[conversation.id] = conversation
                self._announce_change()

    def load(self, snapshot: Snapshot) -> None:
        """Announces the differences as events, so that views need no second way to catch up."""
        projects = {project.id: project for project in snapshot.projects}
        requests = {request.id: request for request in snapshot.requests}
        conversations = {conversation.id: conversation for conversation in snapshot.conversations}
        # A snapshot leaves out old conversations, so absence is no proof of deletion.
        self.conversations = {id: each for id, each in self.conversations.items() if id in conversations}
        self.agents = {
            each.name: each for each in snapshot.agents if not self._is_held_back(events.AgentChanged(agent=each))
        }
        for id in self.projects.keys() - projects.keys():
            self.apply(events.ProjectRemoved(project=id))
        for id in self.requests.keys() - requests.keys():
            self.apply(events.RequestChanged(request=self.requests[id].model_copy(update={"state": "expired"})))
        for id, project in projects.items():
            if self.projects.get(id) != project:
                self.apply(events.ProjectChanged(project=project))
        for id, conversation in conversations.items():
            if self.conversations.get(id) != conversation:
                self.apply(events.ConversationChanged(conversation=conversation))
        for id, request in requests.items():
            if id not in self.requests:
                self.apply(events.RequestChanged(request=request))
        self.agents_changed.emit()
        self._announce_change()

    def _is_held_back(self, event: events.Event) -> bool:
        return any(holds(event) for holds in self.event_filters)

    def apply(self, event: events.Event) -> None:
        """Changes the mirror, not the engine."""
        if self._is_held_back(event):
            return
        match event:
            case events.ProjectChanged(project=project):
                self.projects[project.id] = project
                self.project_changed.emit(project)
            case events.ProjectRemoved(project=id):
                self.projects.pop(id, None)
                self.conversations = {key: each for key, each in self.conversations.items() if each.project != id}
                self.requests = {key: each for key, each in self.requests.items() if each.project != id}
                self.project_removed.emit(id)
            case events.ConversationChanged(conversation=conversation):
                self.conversations[conversation.id] = conversation
                self.conversation_changed.emit(conversation)
            case events.ConversationRemoved(conversation=id):
                self.conversations.pop(id, None)
                self.requests = {key: each for key, each in self.requests.items() if each.conversation != id}
                self.conversation_removed.emit(id)
            case events.RequestChanged(request=request):
                if request.state == "open":
                    self.requests[request.id] = request
                else:
                    self.requests.pop(request.id, None)
                self.request_changed.emit(request)
            case events.AgentChanged(agent=agent):
                self.agents[agent.name] = agent
                self.agents_changed.emit()
            case events.AgentRemoved(agent=name):
                self.agents.pop(name, None)
                self.agents_changed.emit()
            case events.ListChanged():
                self.list_changed.emit(event)
                return
        self._announce_change()

    def _announce_change(self) -> None:
        if not self._batch.isActive():
            self._batch.start()
