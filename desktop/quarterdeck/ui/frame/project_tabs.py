"""A project's tabs beside its chat. Each page is imported and built on its first visit."""

from collections.abc import Callable
from typing import Protocol

from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import Tr


class ProjectTab(Protocol):
    """A widget. If it has a `conversation_requested(str)` signal, that opens the conversation."""

    def show_project(self, project: str, /) -> None: ...


def _memory(workspace: Workspace, link: EngineLink) -> ProjectTab:
    from quarterdeck.ui.memory.page import MemoryPage

    return MemoryPage(link)


def _triggers(workspace: Workspace, link: EngineLink) -> ProjectTab:
    from quarterdeck.ui.triggers.page import TriggersPage

    return TriggersPage(link)


def _usage(workspace: Workspace, link: EngineLink) -> ProjectTab:
    from quarterdeck.ui.usage.page import UsagePage

    return UsagePage(link)


def _settings(workspace: Workspace, link: EngineLink) -> ProjectTab:
    from quarterdeck.ui.settings.project import ProjectSettings

    return ProjectSettings(workspace, link)


TABS: dict[str, tuple[Tr, Callable[[Workspace, EngineLink], ProjectTab]]] = {
    "memory": (Tr("memory.title"), _memory),
    "triggers": (Tr("triggers_ui.title"), _triggers),
    "usage": (Tr("usage.title"), _usage),
    "settings": (Tr("shell.settings"), _settings),
}
