"""The window's own settings. Each applies at once."""

from collections.abc import Iterable

from PySide6.QtWidgets import QSystemTrayIcon

from quarterdeck import __version__
from quarterdeck.system.platforms import data_folder
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.settings.parts import heading, subheading
from quarterdeck.ui.settings_file import TEXT_SIZES
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import Group, Label, LineEdit, ScrollPage, Select, SettingRow, Switch, Text, Tr
from quarterdeck.ui.widgets.keys import shown_keys


class GeneralSection(ScrollPage):
    """The section of Settings that edits the window's preferences."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        self._selects: dict[str, Select] = {}
        self._switches: dict[str, Switch] = {}
        system = ("system", Tr("settings.system"))
        editor = LineEdit(Tr("settings.editor_default"), preferences().values.editor, mono=True)
        editor.setFixedWidth(200)
        editor.editingFinished.connect(lambda: preferences().set(editor=editor.text().strip()))
        alerts = [self._switch("notifications")]
        if QSystemTrayIcon.isSystemTrayAvailable():
            alerts.append(self._switch("stay_in_tray"))
        super().__init__(
            heading(Tr("settings.general")),
            subheading(Tr("settings.appearance")),
            Group(
                self._select("language", [system, ("en", "English"), ("zh_CN", "简体中文")]),
                self._select("theme", [system, ("light", Tr("settings.light")), ("dark", Tr("settings.dark"))]),
                self._select("text_size", [(str(size), str(size)) for size in TEXT_SIZES]),
            ),
            subheading(Tr("settings.working")),
            Group(
                self._select("send_key", [(keys, shown_keys(keys)) for keys in ("enter", "ctrl+enter")]),
                SettingRow(Tr("settings.editor"), Tr("settings.editor_hint"), editor),
                *alerts,
            ),
            subheading(Tr("settings.advanced")),
            Group(self._switch("developer_mode"), SettingRow(Tr("settings.data_folder"), str(data_folder()))),
            8,
            Label(f"Quarterdeck {__version__}", "small", "muted", selectable=True),
            spacing=8,
            margins=(32, 24),
        )
        self._follow()
        preferences().changed.connect(self._follow)

    def _select(self, key: str, choices: Iterable[tuple[str, Text]]) -> SettingRow:
        select = self._selects[key] = Select("", choices)
        select.setMinimumWidth(200)
        select.chosen.connect(lambda value: preferences().set(**{key: value}))
        return SettingRow(Tr(f"settings.{key}"), "", select)

    def _switch(self, key: str) -> SettingRow:
        switch = self._switches[key] = Switch(Tr(f"settings.{key}"))
        switch.clicked.connect(lambda: preferences().set(**{key: switch.isChecked()}))
        return SettingRow(Tr(f"settings.{key}"), Tr(f"settings.{key}_hint"), switch)

    def _follow(self) -> None:
        for key, select in self._selects.items():
            select.choose(str(getattr(preferences().values, key)))
        for key, switch in self._switches.items():
            switch.setChecked(getattr(preferences().values, key))
