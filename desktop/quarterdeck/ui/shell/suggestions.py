"""Commands guessed from a repository's files. None runs until the person has seen and accepted it."""

from quarterdeck.api.methods.projects import SetProject
from quarterdeck.api.methods.tasks import SuggestCommands
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import Button, Group, Label, LineEdit, SettingRow, Surface, Tr, column, plain_tooltip, spawn


class SuggestedCommands(Surface):
    """Hidden unless there is a guess for a command that is not set yet."""

    def __init__(self, link: EngineLink) -> None:
        self._link = link
        self._group = Group()
        heading = Label(Tr("start.suggested"), "section", "muted", wrap=True)
        super().__init__("plain", column(heading, self._group, 16))
        self.hide()

    def show_project(self, project: str | None, repository: str | None = None) -> None:
        self.hide()
        spawn(self, self._load(project, repository), key="load", on_error=lambda error: None)  # only a convenience

    async def _load(self, project: str | None, repository: str | None) -> None:
        if project is None:
            return
        guessed = await self._link.call(SuggestCommands(project=project, repository=repository))
        if project not in self._link.projects:
            return
        repositories = self._link.projects[project].repositories
        known = next((each for each in repositories if each.name == repository), repositories[0])
        unset = {key: command for key, command in guessed.model_dump().items() if command and not getattr(known, key)}
        rows = [self._row(project, known.name, key, command) for key, command in unset.items()]
        self._group.set_rows(rows)
        self.setVisible(bool(rows))

    def _row(self, project: str, repository: str, key: str, command: str) -> SettingRow:
        async def use() -> None:
            await self._link.call(SetProject(project=project, key=key, value=field.text(), repository=repository))
            await self._load(project, repository)

        field = LineEdit(Tr(f"rules.{key}"), command, mono=True)
        field.setFixedWidth(220)
        field.setCursorPosition(0)
        field.setToolTip(plain_tooltip(command))
        button = Button(Tr("start.use"), on_click=lambda: spawn(self, use()))
        return SettingRow(Tr(f"rules.{key}"), "", field, button)
