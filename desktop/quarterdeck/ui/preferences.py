"""The person's choices for the window, and the view state that outlives it."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import QObject, Signal

from quarterdeck.domain.errors import KnownError
from quarterdeck.ui.disk_thread import disk_thread, finish_disk_work
from quarterdeck.ui.settings_file import Settings, describe_damage, read_settings, set_aside, write_settings

# Where earlier releases kept unsent reviews, by conversation.
OLD_COMMENTS = "review.comments"
OLD_SUMMARIES = "review.summaries"


class Preferences(QObject):
    """Holds the settings in memory, announces each change, and saves it in the background."""

    changed = Signal()
    failed = Signal(object)  # KnownError

    def __init__(self) -> None:
        super().__init__()
        self.values = Settings()
        self._path: Path | None = None

    def load(self, path: Path) -> KnownError | None:
        """Until this is called nothing is saved. Returns what the person must be told about a damaged file."""
        self._path = path
        try:
            self.values, faults = read_settings(path)
        except (KnownError, ValidationError, OSError) as error:
            return self._start_afresh(path, describe_damage(error))
        return self._keep_the_rest(path, "; ".join(faults)) if faults else None

    def set(self, **changes: object) -> None:
        values = Settings.model_validate(self.values.model_dump() | changes)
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
        finish_disk_work()

    def _keep_the_rest(self, path: Path, faults: str) -> KnownError:
        try:
            kept = set_aside(path)
        except OSError:
            self._path = None  # saving would overwrite what the person typed
            return KnownError("widgets.SETTINGS_INVALID_IN_PLACE", path=path, cause=faults)
        self._save()
        return KnownError("widgets.SETTINGS_INVALID", path=kept, cause=faults)

    def _start_afresh(self, damaged: Path, cause: str) -> KnownError:
        self.values = Settings()
        try:
            kept = set_aside(damaged)
        except OSError:
            self._path = None  # saving would overwrite it
            return KnownError("widgets.SETTINGS_UNREADABLE", path=damaged, cause=cause)
        return KnownError("widgets.SETTINGS_DAMAGED", path=kept, cause=cause)

    def _save(self) -> None:
        if self._path is not None:
            disk_thread().submit(self._write, self._path, json.dumps(self.values.model_dump(), indent=2))

    def _write(self, path: Path, text: str) -> None:
        try:
            write_settings(path, text)
        except KnownError as error:
            self.failed.emit(error)


@cache
def preferences() -> Preferences:
    return Preferences()
