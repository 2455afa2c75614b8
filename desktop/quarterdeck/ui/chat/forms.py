"""An elicitation form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.present.forms import FormField, fields_of
from quarterdeck.ui.chat.choices import Choices
from quarterdeck.ui.widgets import CheckBox, Field, LineEdit, Select, Surface, Tr, column


@dataclass
class _Input:
    field: FormField
    control: QWidget
    read: Callable[[], Any]  # None when it was left empty


class SchemaForm(Surface):
    """One input for each property of the schema."""

    submitted = Signal()

    def __init__(self, schema: Json) -> None:
        fields = column(spacing=12)
        super().__init__("plain", fields)
        self.inputs: dict[str, _Input] = {}
        for field in fields_of(schema):
            control, read = self._control(field)
            self.inputs[field.name] = _Input(field, control, read)
            is_bare = field.control == "tick" and not field.hint
            fields.addWidget(control if is_bare else Field(field.label, control, field.hint))

    def _control(self, field: FormField) -> tuple[QWidget, Callable[[], Any]]:
        default = field.default
        choices = field.choices
        if field.control == "tick":
            box = CheckBox(field.title, default is True)
            return box, box.isChecked
        if field.control == "ticks":
            ticks = Choices(field)
            return ticks, lambda: ticks.chosen() or None
        if field.control == "radios":
            radios = Choices(field)
            return radios, lambda: next(iter(radios.chosen()), None)
        if field.control == "select":
            current = next((str(index) for index, each in enumerate(choices) if each.value == default), "")
            items = [(str(index), each.name) for index, each in enumerate(choices)]
            select = Select(field.title, [("", Tr("chat.choose")), *items], current)
            select.setMinimumWidth(80)
            return select, lambda: choices[int(select.current)].value if select.current else None
        line = LineEdit(field.example, "" if default is None else str(default))
        line.returnPressed.connect(self.submitted)
        return line, lambda: line.text() if line.text().strip() else None

    def values(self) -> Json:
        """Raises, with the focus on the field at fault, unless every field is in order."""
        values = {}
        for name, each in self.inputs.items():
            try:
                value = each.field.checked(each.read())
            except KnownError:
                each.control.setFocus()
                raise
            if value is not None:
                values[name] = value
        return values
