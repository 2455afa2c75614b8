"""An elicitation form, built from the flat JSON schema that ACP allows."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.present.plain_text import one_line
from quarterdeck.ui.widgets import CheckBox, Field, LineEdit, Select, Surface, Tr, column

_FORMATS: dict[str, Callable[[str], object]] = {
    "email": re.compile(r"[^@\s]+@[^@\s]+").fullmatch,
    "uri": re.compile(r"[A-Za-z][\w+.-]*:\S+").fullmatch,
    "date": date.fromisoformat,
    "date-time": datetime.fromisoformat,
}
_EXAMPLES = {
    "email": "name@example.com",
    "uri": "https://example.com",
    "date": "2030-01-31",
    "date-time": "2030-01-31T09:00:00Z",
}


@dataclass
class _Input:
    title: str
    schema: Json
    required: bool
    control: QWidget
    read: Callable[[], Any]  # None when it was left empty


def _of_type(schema: Json, key: str, kind: Any, otherwise: Any = None) -> Any:
    """The schema is the agent's, so a part of the wrong type counts as absent."""
    return schema[key] if isinstance(schema.get(key), kind) else otherwise


def _choices(schema: Json) -> list[tuple[Any, str]]:
    titled = _of_type(schema, "oneOf", list) or _of_type(schema, "anyOf", list, [])
    pairs = [(each["const"], each.get("title")) for each in titled if isinstance(each, dict) and "const" in each]
    pairs = pairs or [(value, None) for value in _of_type(schema, "enum", list, [])]
    return [(value, one_line(str(title or value))) for value, title in pairs]


class SchemaForm(Surface):
    """One input for each property of the schema."""

    submitted = Signal()

    def __init__(self, schema: Json) -> None:
        fields = column(spacing=12)
        super().__init__("plain", fields)
        self.inputs: dict[str, _Input] = {}
        for name, part in _of_type(schema, "properties", dict, {}).items():
            part = part if isinstance(part, dict) else {}
            title = one_line(str(part.get("title") or name))
            required = name in _of_type(schema, "required", list, [])
            control, read = self._control(title, part)
            self.inputs[name] = _Input(title, part, required, control, read)
            label = title if required else Tr("chat.optional_field", name=title)
            hint = _of_type(part, "description", str, "")
            fields.addWidget(control if isinstance(control, CheckBox) and not hint else Field(label, control, hint))

    def _control(self, title: str, schema: Json) -> tuple[QWidget, Callable[[], Any]]:
        default = schema.get("default")
        if schema.get("type") == "boolean":
            box = CheckBox(title, default is True)
            return box, box.isChecked
        if schema.get("type") == "array":
            ticked = _of_type(schema, "default", list, [])
            offered = _choices(_of_type(schema, "items", dict, {}))
            boxes = {CheckBox(name, value in ticked): value for value, name in offered}
            group = Surface("plain", column(*boxes, spacing=6))
            return group, lambda: [value for box, value in boxes.items() if box.isChecked()] or None
        if choices := _choices(schema):
            current = next((str(index) for index, (value, _) in enumerate(choices) if value == default), "")
            items = [(str(index), name) for index, (_, name) in enumerate(choices)]
            select = Select(title, [("", Tr("chat.choose")), *items], current)
            select.setMinimumWidth(80)
            return select, lambda: choices[int(select.current)][0] if select.current else None
        line = LineEdit(_EXAMPLES.get(str(schema.get("format")), ""), "" if default is None else str(default))
        line.returnPressed.connect(self.submitted)
        return line, lambda: line.text() if line.text().strip() else None

    def values(self) -> Json:
        """Raises, with the focus on the field at fault, unless every field is in order."""
        values = {}
        for name, field in self.inputs.items():
            try:
                if (value := field.read()) is not None:
                    values[name] = _checked(field, value)
                elif field.required:
                    raise KnownError("chat.FIELD_REQUIRED", name=field.title)
            except KnownError:
                field.control.setFocus()
                raise
        return values


def _checked(field: _Input, value: Any) -> Any:
    kind = field.schema.get("type")
    name = field.title
    if kind in ("number", "integer"):
        try:
            value = int(value) if kind == "integer" else float(value)
        except ValueError:
            value = math.nan
        if isinstance(value, float) and not math.isfinite(value):
            raise KnownError("chat.FIELD_NOT_WHOLE" if kind == "integer" else "chat.FIELD_NOT_NUMBER", name=name)
        _within(field, value, ("minimum", "chat.FIELD_TOO_SMALL"), ("maximum", "chat.FIELD_TOO_LARGE"))
    elif isinstance(value, list):
        _within(field, len(value), ("minItems", "chat.FIELD_TOO_FEW"), ("maxItems", "chat.FIELD_TOO_MANY"))
    elif isinstance(value, str):
        _within(field, len(value), ("minLength", "chat.FIELD_TOO_SHORT"), ("maxLength", "chat.FIELD_TOO_LONG"))
        # A `pattern` is left to the agent: a foreign expression could hang the window.
        if (form := str(field.schema.get("format"))) in _FORMATS and not _parses(_FORMATS[form], value):
            raise KnownError("chat.FIELD_FORMAT", name=name, example=_EXAMPLES[form])
    return value


def _within(field: _Input, amount: float, least: tuple[str, str], most: tuple[str, str]) -> None:
    if amount < (limit := _of_type(field.schema, least[0], int | float, -math.inf)):
        raise KnownError(least[1], name=field.title, limit=limit)
    if amount > (limit := _of_type(field.schema, most[0], int | float, math.inf)):
        raise KnownError(most[1], name=field.title, limit=limit)


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        return parse(text) is not None
    except ValueError:
        return False
