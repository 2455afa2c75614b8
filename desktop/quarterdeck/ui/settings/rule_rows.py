"""One project setting as a row that saves itself."""

from collections.abc import Iterable

from PySide6.QtCore import Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.projects import SetProject
from quarterdeck.domain.projects import Project
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.model_picker import ModelPicker, usual_agent
from quarterdeck.ui.theme import restyle
from quarterdeck.ui.widgets import LineEdit, Select, SettingRow, Switch, Text, TextEdit, Tr, spawn

_CONTROL_WIDTH = 240


class RuleRow(SettingRow):
    """A refusal takes the hint's place, and what was typed stays."""

    def __init__(
        self, link: EngineLink, project: str, key: str, control: QWidget, repository: str | None = None
    ) -> None:
        self._hint_text = Tr(f"rules.{key}_hint")
        super().__init__(Tr(f"rules.{key}"), self._hint_text, control)
        self._link = link
        self._project = project
        self._key = key
        self._repository = repository

    def value_in(self, project: Project) -> object:
        holders = {each.name: each for each in project.repositories}
        return getattr(holders[self._repository] if self._repository else project.rules, self._key)

    def show_value(self, value: object) -> None:
        raise NotImplementedError

    def save(self, value: str | bool, *, key: str | None = None) -> None:
        async def send() -> None:
            project = await self._link.call(
                SetProject(project=self._project, key=key or self._key, value=value, repository=self._repository)
            )
            self.hint.set_text(self._hint_text)
            restyle(self.hint, tone="muted")
            self.show_value(self.value_in(project))

        spawn(self, send())

    def show_error(self, error: Text) -> None:
        self.hint.set_text(error)
        restyle(self.hint, tone="failed")
        if project := self._link.projects.get(self._project):
            self.show_refused(self.value_in(project))

    def show_refused(self, value: object) -> None:
        self.show_value(value)


class TextRule(RuleRow):
    """A setting typed on one line."""

    def __init__(
        self,
        link: EngineLink,
        project: str,
        key: str,
        placeholder: Text = "",
        *,
        repository: str | None = None,
        number: bool = False,
    ) -> None:
        self._field = LineEdit(placeholder, mono=repository is not None)
        self._field.setFixedWidth(_CONTROL_WIDTH // 2 if number else _CONTROL_WIDTH)
        super().__init__(link, project, key, self._field, repository)
        self._field.editingFinished.connect(self._on_finished)

    def _on_finished(self) -> None:
        if self._field.isModified():
            self._field.setModified(False)
            self.save(self._field.text().strip())

    def show_value(self, value: object) -> None:
        if isinstance(value, float):
            value = f"{value:.12g}"
        text = "" if value is None else str(value)
        if not self._field.isModified() and text != self._field.text():
            self._field.setText(text)
            self._field.setCursorPosition(0)

    def show_refused(self, value: object) -> None:
        self._field.setModified(True)


class _Notes(TextEdit):
    left = Signal()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.left.emit()


class NotesRule(RuleRow):
    """A setting typed on several lines."""

    def __init__(self, link: EngineLink, project: str, key: str, *, is_list: bool = False) -> None:
        self._field = _Notes(Tr(f"rules.{key}_example"), mono=is_list)
        self._field.setFixedSize(_CONTROL_WIDTH * 3 // 2, 60 if is_list else 96)
        super().__init__(link, project, key, self._field)
        self._field.left.connect(self._on_finished)
        self._field.submitted.connect(self._on_finished)

    def _on_finished(self) -> None:
        if self._field.document().isModified():
            self._field.document().setModified(False)
            self.save(self._field.toPlainText())

    def show_value(self, value: object) -> None:
        if not self._field.document().isModified() and (value or "") != self._field.toPlainText():
            self._field.setPlainText(str(value or ""))

    def show_refused(self, value: object) -> None:
        self._field.document().setModified(True)


class ChoiceRule(RuleRow):
    """A setting chosen from a list."""

    def __init__(self, link: EngineLink, project: str, key: str, choices: Iterable[tuple[str, Text]]) -> None:
        self._select = Select("", choices)
        self._select.setMinimumWidth(_CONTROL_WIDTH)
        super().__init__(link, project, key, self._select)
        self._select.chosen.connect(self.save)

    def show_value(self, value: object) -> None:
        self._select.choose(str(value or ""))


class ModelRule(RuleRow):
    """`worker_model` together with `worker_effort`."""

    def __init__(self, link: EngineLink, project: str) -> None:
        self._picker = ModelPicker(link)
        self._picker.setMinimumWidth(_CONTROL_WIDTH)
        super().__init__(link, project, "worker_model", self._picker)
        self._picker.picked.connect(self._on_picked)

    def value_in(self, project: Project) -> object:
        return project

    def show_value(self, value: object) -> None:
        assert isinstance(value, Project)
        self._picker.show_choice(usual_agent(self._link, value), value.rules.worker_model, value.rules.worker_effort)

    def _on_picked(self) -> None:
        model = self._picker.model_id or ""
        effort = self._picker.effort_id
        if (model or None) == self._link.projects[self._project].rules.worker_model:
            self.save(effort or "", key="worker_effort")
        else:
            self.save("", key="worker_effort")
            self.save(model)


class SwitchRule(RuleRow):
    """A setting that is on or off."""

    def __init__(self, link: EngineLink, project: str, key: str) -> None:
        self._switch = Switch(Tr(f"rules.{key}"))
        super().__init__(link, project, key, self._switch)
        self._switch.clicked.connect(lambda: self.save(self._switch.isChecked()))

    def show_value(self, value: object) -> None:
        self._switch.setChecked(bool(value))
