"""Reads a project's rule from what a person typed, or says what it may be."""

from pydantic import ValidationError

from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Rules

Value = str | bool | int | float | None

REPOSITORY_KEYS = ("base", "folder", "setup", "check", "run", "test_report")


def with_rule(rules: Rules, key: str, value: Value) -> Rules:
    if key not in Rules.model_fields:
        known = ", ".join(["name", "path", *REPOSITORY_KEYS, *Rules.model_fields])
        raise KnownError("projects.SETTING_UNKNOWN", setting=key, known=known)
    field = Rules.model_json_schema()["properties"][key]
    field |= field.get("anyOf", [{}])[0]
    if isinstance(value, str) and (field["type"] != "string" or "enum" in field):
        value = value.strip().lower()
    others = rules.model_dump(exclude={key})
    try:
        return Rules.model_validate(others if value is None else others | {key: value})
    except ValidationError:
        raise _refusal(key, str(value)[:80], field) from None


def _refusal(key: str, value: str, field: Json) -> KnownError:
    if "enum" in field or field["type"] == "boolean":
        known = ", ".join(field.get("enum", ["true", "false"]))
        return KnownError("projects.SETTING_NOT_A_CHOICE", setting=key, value=value, known=known)
    if field["type"] == "integer":
        return KnownError("projects.SETTING_NOT_A_COUNT", setting=key, value=value, least=field["minimum"])
    if field["type"] == "number":
        return KnownError("projects.SETTING_NOT_A_NUMBER", setting=key, value=value)
    return KnownError("projects.SETTING_NOT_TEXT", setting=key, limit=field.get("maxLength", 20_000))
