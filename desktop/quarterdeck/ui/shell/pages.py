"""The base classes of pages, and of other views that follow the workspace."""

from PySide6.QtGui import QShowEvent

from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.widgets import Surface


class LiveView(Surface):
    """Calls `refresh` for each change while it is on screen, and catches up when it comes back."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("canvas")
        self.workspace = workspace
        workspace.changed.connect(self._refresh_if_visible)

    def refresh(self) -> None:
        raise NotImplementedError

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()


class Page(LiveView):
    """What fills the window beside the sidebar."""

    def show_location(self, location: Location) -> None:
        """Called each time the person comes here."""

    def take_focus(self) -> None:
        self.setFocus()

    async def finish(self) -> None:
        """Saves what must outlive the window."""
