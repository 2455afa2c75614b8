"""The window's own settings, kept in `settings.json` in the data folder."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError
from PySide6.QtCore import QObject, Signal

from quarterdeck.domain.base import Model
from quarterdeck.domain.errors import KnownError
from quarterdeck.text.decoding import read_text

TEXT_SIZES = range(12, 21)


class Values(Model):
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


class Preferences(QObject):
    changed = Signal()
    failed = Signal(object)  # KnownError

    def __init__(self) -> None:
        super().__init__()
        self.values = Values()
        self._path: Path | None = None
        self.writer = ThreadPoolExecutor(1)  # one thread keeps writes in order and off the event loop

    def load(self, path: Path) -> KnownError | None:
        """Until this is called nothing is saved. Returns what the person must be told about a damaged file."""
        self._path, self.values = path, Values()
        try:
            self.values = Values.model_validate_json(read_text(path).strip() or "{}")
        except FileNotFoundError:
            pass
        except (KnownError, ValidationError, OSError) as error:
            return self._set_aside(path, error)
        return None

    def set(self, **changes: object) -> None:
        values = Values.model_validate(self.values.model_dump() | changes)
        if values != self.values:
            self.values = values
            self._save()
            self.changed.emit()

    def remember(self, key: str, value: object) -> None:
        """Keeps a piece of view state, which `recall` gives back after a restart."""
        if self.values.state.get(key) != value:
            self.values.state[key] = value
            self._save()

    def recall(self, key: str, default: Any) -> Any:
        value = self.values.state.get(key)
        return value if isinstance(value, type(default)) else default

    @property
    def folder(self) -> Path | None:
        """The data folder, once `load` has named it."""
        return self._path.parent if self._path else None

    def forget_file(self) -> None:
        """Finishes writing, and saves nothing more."""
        self._path = None
        self.writer.submit(lambda: None).result()

    def _set_aside(self, path: Path, error: Exception) -> KnownError:
        cause = str(error)
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        kept = path.with_name(f"settings.damaged-{time.strftime('%Y%m%d-%H%M%S')}.json")
        try:
            path.rename(kept)
        except OSError:
            self._path = None
            return KnownError("widgets.SETTINGS_UNREADABLE", path=path, cause=cause)
        return KnownError("widgets.SETTINGS_DAMAGED", path=kept, cause=cause)

    def _save(self) -> None:
        if self._path is not None:
            self.writer.submit(self._write, self._path, json.dumps(self.values.model_dump(), indent=2))

    def _write(self, path: Path, text: str) -> None:
        draft = path.with_suffix(".new")
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_text(text + "\n", encoding="utf-8")
            draft.replace(path)
        except OSError as error:
            self.failed.emit(KnownError("widgets.SETTINGS_NOT_SAVED", path=path, cause=error.strerror))


@cache
def preferences() -> Preferences:
    return Preferences()
