"""What the sections of Settings have in common."""

from PySide6.QtWidgets import QLayout, QWidget

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.system.command_lines import split_line
from quarterdeck.text.pasted import unquoted
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import STRETCH, Group, Label, ScrollPage, Text, column, row, spawn


def heading(title: Text, body: Text = "", *controls: QWidget) -> QLayout:
    line = row(Label(title, "title"), STRETCH, *controls)
    line.addStrut(30)  # a button's height, so that the title stays put from section to section
    words = column(line, spacing=4)
    if body:
        words.addWidget(Label(body, "control", "muted", wrap=True))
    return words


def subheading(title: Text, *controls: QWidget) -> QLayout:
    return row(Label(title, "section", "muted"), STRETCH, *controls, margins=(0, 12, 0, 0))


def split_command(line: str) -> list[str]:
    try:
        words = split_line(line)
    except ValueError as error:
        raise KnownError("settings.COMMAND_QUOTES") from error
    if not words:
        raise KnownError("settings.COMMAND_EMPTY")
    return words


def parse_pairs(text: str) -> dict[str, str]:
    """`NAME=value`, one a line."""
    pairs = {}
    for number, line in enumerate(text.splitlines(), 1):
        name, equals, value = line.strip().removeprefix("export ").partition("=")
        if equals and len(name.split()) == 1:
            pairs[name.strip()] = unquoted(value)
        elif line.strip():
            raise KnownError("settings.NOT_A_PAIR", line=number)  # never the line itself, which may hold a key
    return pairs


class EngineList(Group):
    """Rows from the engine, read again whenever it says that the list called `name` has changed."""

    def __init__(self, link: EngineLink, name: str) -> None:
        super().__init__()
        self.link = link
        self._name = name
        link.list_changed.connect(self._on_list_changed)
        link.synced.connect(self.reload)
        self.reload()

    async def rows(self) -> list[QWidget]:
        raise NotImplementedError

    def reload(self) -> None:
        async def load() -> None:
            self.set_rows(await self.rows())

        if self.link.online:
            spawn(self, load(), key="load")

    def _on_list_changed(self, event: ListChanged) -> None:
        if event.name == self._name:
            self.reload()


def section(top: QLayout, content: QWidget) -> ScrollPage:
    return ScrollPage(top, content, spacing=16, margins=(32, 24))
