"""Reads and writes `settings.json` in the data folder."""

import time
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from quarterdeck.domain.base import Model
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.atomic import write_atomically
from quarterdeck.system.decoding import read_text

TEXT_SIZES = range(12, 21)


class Settings(Model):
    """The contents of `settings.json`."""

    model_config = ConfigDict(extra="allow")  # a newer release's settings survive an older one

    language: Literal["system", "en", "zh_CN"] = "system"
    theme: Literal["system", "light", "dark"] = "system"
    text_size: int = Field(default=14, ge=TEXT_SIZES[0], le=TEXT_SIZES[-1])
    send_key: Literal["enter", "ctrl+enter"] = "enter"
    notifications: bool = True
    stay_in_tray: bool = False
    developer_mode: bool = False
    everyone: bool = False  # All, rather than Mine
    editor: str = ""  # the command that opens a folder; empty finds one
    state: dict[str, Any] = {}  # geometry, splitters, selection


def read_settings(path: Path) -> tuple[Settings, list[str]]:
    """The settings, and what is wrong with each value for which the default stands in.

    A missing or empty file gives the defaults. Raises KnownError, ValidationError or OSError for an unreadable one.
    """
    try:
        values = TypeAdapter(dict[str, Any]).validate_json(read_text(path).strip() or "{}")
    except FileNotFoundError:
        return Settings(), []
    try:
        return Settings.model_validate(values), []
    except ValidationError as error:
        faults = {each["loc"][0]: each["msg"] for each in error.errors()}
    usable = {name: value for name, value in values.items() if name not in faults}
    return Settings.model_validate(usable), [f"{name}: {fault}" for name, fault in faults.items()]


def write_settings(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, f"{text}\n".encode())
    except OSError as error:
        raise KnownError("widgets.SETTINGS_NOT_SAVED", path=path, cause=error.strerror) from error


def set_aside(path: Path) -> Path:
    """Renames a damaged file, so that saving does not overwrite it. Returns its new path."""
    return path.rename(path.with_name(f"settings.damaged-{time.strftime('%Y%m%d-%H%M%S')}.json"))


def describe_damage(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"]])
