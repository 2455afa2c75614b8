"""What a project's check folders take on disk, and the button that clears them."""

from PySide6.QtCore import QLocale
from PySide6.QtGui import QShowEvent

from quarterdeck.api.methods.projects import CleanProject, GetDiskUse
from quarterdeck.domain.projects import DiskUse
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import Button, Group, Label, SettingRow, Tr, spawn


class CheckFolderUse(Group):
    """Measures whenever it is shown, since that means reading every file's size."""

    def __init__(self, link: EngineLink, project: str) -> None:
        super().__init__()
        self._link = link
        self._project = project
        self._show(None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        spawn(self, self._measure(), key="measure", on_error=lambda error: None)  # the row then shows no size

    async def _measure(self) -> None:
        self._show(await self._link.call(GetDiskUse(project=self._project)))

    async def _clean(self) -> None:
        self._show(await self._link.call(CleanProject(project=self._project)), cleaned=True)

    def _show(self, use: DiskUse | None, *, cleaned: bool = False) -> None:
        clean: Button = Button(Tr("check_folders.clean"), on_click=lambda: spawn(self, self._clean(), busy=clean))
        size = Label("", "control", "muted")
        if use:
            shown = QLocale().formattedDataSize(use.bytes, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
            size = Label(shown if use.bytes else Tr("check_folders.empty"), "control", "muted")
        hint = "check_folders.kept_in_use" if cleaned and use and use.in_use else "check_folders.hint"
        rows = [SettingRow(Tr("check_folders.name"), Tr(hint), size, clean)]
        for folder in use.undeletable if use else ():
            rows.append(SettingRow(Tr("check_folders.undeletable"), folder))
        self.set_rows(rows)
