"""The fields of an agent's form, read from the flat JSON schema that ACP allows, and the checks on their values."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from quarterdeck.domain.errors import KnownError
from quarterdeck.present.plain_text import one_line
from quarterdeck.text.i18n import Tr

Json = dict[str, Any]  # not the domain's, which would bring pydantic into the command line

_MOST_LISTED = 6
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


class Choice(NamedTuple):
    value: Any
    name: str
    description: str = ""


@dataclass(frozen=True)
class FormField:
    """One property of the schema."""

    name: str
    title: str
    schema: Json
    required: bool

    @property
    def control(self) -> Literal["tick", "ticks", "radios", "select", "line"]:
        if self.schema.get("type") == "boolean":
            return "tick"
        if self.schema.get("type") == "array":
            return "ticks"
        choices = self.choices
        if not choices:
            return "line"
        return "radios" if len(choices) <= _MOST_LISTED or any(each.description for each in choices) else "select"

    @property
    def label(self) -> str | Tr:
        return self.title if self.required else Tr("chat.optional_field", name=self.title)

    @property
    def hint(self) -> str:
        return str(_of_type(self.schema, "description", str, ""))

    @property
    def example(self) -> str:
        return _EXAMPLES.get(str(self.schema.get("format")), "")

    @property
    def default(self) -> Any:
        return _of_type(self.schema, "default", list, []) if self.control == "ticks" else self.schema.get("default")

    @property
    def choices(self) -> list[Choice]:
        return _choices(_of_type(self.schema, "items", dict, {}) if self.schema.get("type") == "array" else self.schema)

    def checked(self, value: Any) -> Any:
        """The value to send. None stands for a field that was left empty."""
        if value is None and self.required:
            raise KnownError("chat.FIELD_REQUIRED", name=self.title)
        return None if value is None else _checked(self, value)


def fields_of(schema: Json) -> list[FormField]:
    fields = []
    for name, part in _of_type(schema, "properties", dict, {}).items():
        part = part if isinstance(part, dict) else {}
        title = one_line(str(part.get("title") or name))
        fields.append(FormField(name, title, part, name in _of_type(schema, "required", list, [])))
    return fields


def _of_type(schema: Json, key: str, kind: Any, otherwise: Any = None) -> Any:
    """The schema is the agent's, so a part of the wrong type counts as absent."""
    return schema[key] if isinstance(schema.get(key), kind) else otherwise


def _choices(schema: Json) -> list[Choice]:
    titled = _of_type(schema, "oneOf", list) or _of_type(schema, "anyOf", list, [])
    offered = [each for each in titled if isinstance(each, dict) and "const" in each]
    offered = offered or [{"const": value} for value in _of_type(schema, "enum", list, [])]
    return [
        Choice(each["const"], one_line(str(each.get("title") or each["const"])), _of_type(each, "description", str, ""))
        for each in offered
    ]


def _checked(field: FormField, value: Any) -> Any:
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
        # A `pattern` is left to the agent: a foreign expression could hang the client.
        if (form := str(field.schema.get("format"))) in _FORMATS and not _parses(_FORMATS[form], value):
            raise KnownError("chat.FIELD_FORMAT", name=name, example=_EXAMPLES[form])
    return value


def _within(field: FormField, amount: float, least: tuple[str, str], most: tuple[str, str]) -> None:
    if amount < (limit := _of_type(field.schema, least[0], int | float, -math.inf)):
        raise KnownError(least[1], name=field.title, limit=limit)
    if amount > (limit := _of_type(field.schema, most[0], int | float, math.inf)):
        raise KnownError(most[1], name=field.title, limit=limit)


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        return parse(text) is not None
    except ValueError:
        return False
