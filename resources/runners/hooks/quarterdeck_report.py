"""Writes a runner's results where Quarterdeck reads them. Nothing here may make a check fail."""

from __future__ import annotations

import json
import os
import tempfile
from contextlib import suppress


class Report:
    """One run. While it lasts, a runner that a test starts reports nothing."""

    def __init__(self, runner: str) -> None:
        self._folder = os.environ.pop("QUARTERDECK_REPORTS", None)
        self._path = None
        self._process = os.getpid()
        if self._folder:
            with suppress(OSError):
                descriptor, self._path = tempfile.mkstemp(".jsonl", dir=self._folder)
                os.close(descriptor)
        self.is_outermost = bool(self._folder)
        self._runner = runner

    def finish(self, tests: list[dict[str, object]], stopped_early: bool) -> None:
        if not self._folder or os.getpid() != self._process:  # a test may have forked
            return
        os.environ["QUARTERDECK_REPORTS"] = self._folder
        records = [{"runner": self._runner}, *tests, {"end": len(tests), "stopped_early": stopped_early}]
        with suppress(OSError, TypeError), open(self._path, "w", encoding="utf-8", errors="replace") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
