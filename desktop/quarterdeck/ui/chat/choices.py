"""The choices of a form's field, each with its description."""

from typing import Any

from PySide6.QtWidgets import QAbstractButton, QRadioButton, QSizePolicy

from quarterdeck.present.forms import FormField
from quarterdeck.ui.widgets import CheckBox, Label, Surface, column, row
from quarterdeck.ui.widgets.text import no_mnemonic

_INDICATOR_ROOM = 24


class Choices(Surface):
    """Radio buttons, or check boxes where several may be chosen."""

    def __init__(self, field: FormField) -> None:
        lines = column(spacing=8)
        super().__init__("plain", lines)
        self._values: dict[QAbstractButton, Any] = {}
        several = field.control == "ticks"
        for choice in field.choices:
            button = CheckBox(choice.name) if several else QRadioButton(no_mnemonic(choice.name))
            button.setChecked(choice.value in field.default if several else choice.value == field.default)
            button.setAccessibleDescription(choice.description)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # a long name widens no card
            self._values[button] = choice.value
            line = column(button, spacing=2)
            if choice.description:
                words = Label(choice.description, "small", "muted", wrap=True)
                line.addLayout(row(words, margins=(_INDICATOR_ROOM, 0, 0, 0)))
            lines.addLayout(line)
        if self._values:
            self.setFocusProxy(next(iter(self._values)))

    def chosen(self) -> list[Any]:
        return [value for button, value in self._values.items() if button.isChecked()]
