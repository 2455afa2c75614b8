"""A page about one project whose facts are asked of the engine."""

from PySide6.QtGui import QShowEvent

from quarterdeck.domain.events import ListChanged
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets.layout import Surface
from quarterdeck.ui.widgets.text import language_changed
from quarterdeck.ui.widgets.work import spawn


class ProjectView(Surface):
    """Runs `load` whenever the list called `name` changes, but only while on screen and one load at a time."""

    def __init__(self, link: EngineLink, name: str) -> None:
        super().__init__("canvas")
        self.link = link
        self.project = ""
        self._name = name
        self._loading = self._stale = False
        link.list_changed.connect(self._on_list_changed)
        link.synced.connect(self.reload)
        language_changed().connect(self.reload)

    def show_project(self, project: str) -> None:
        self.project = project
        self.reload()

    async def load(self, project: str) -> None:
        raise NotImplementedError

    def reload(self) -> None:
        async def catch_up() -> None:
            try:
                while self._stale and self.project in self.link.projects:
                    self._stale = False
                    await self.load(self.project)
            finally:
                self._loading = False

        self._stale = True
        if self.isVisible() and self.link.online and not self._loading:
            self._loading = True
            spawn(self, catch_up())

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def _on_list_changed(self, event: ListChanged) -> None:
        if (event.name, event.project) == (self._name, self.project):
            self.reload()
