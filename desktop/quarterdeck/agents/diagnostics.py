"""What an agent prints besides the protocol."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from quarterdeck.agents.masking import Secrets
from quarterdeck.domain.limits import KB, MB
from quarterdeck.text.escapes import without_escapes

LOG_BYTES = 1 * MB  # then the file is rotated, once
_LOGS_KEPT = 100
_BACKLOG_BYTES = 256 * KB  # of a flood that outruns the disk, the end is kept
_TAIL_CHARACTERS = 4000
_logger = logging.getLogger(__name__)


def prune_logs(folder: Path) -> None:
    """There is a log for each conversation whose agent printed something. The newest are kept."""
    with suppress(OSError):
        for log in sorted(folder.glob("*.log*"), key=lambda log: log.stat().st_mtime)[:-_LOGS_KEPT]:
            log.unlink()


class DiagnosticLog:
    """Bounded in memory and on disk, and written off the event loop."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        self._path = path
        self._secrets = secrets
        self._backlog = bytearray()
        self._unended = b""  # stderr is masked by whole lines, so that a secret is never cut in two
        self._tail = b""
        self._writer: asyncio.Task[None] | None = None

    @property
    def stderr_tail(self) -> str:
        text = self._secrets.mask_text(self._tail.decode(errors="replace"))
        return without_escapes(text)[-_TAIL_CHARACTERS:].strip()

    def stderr(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-4 * _TAIL_CHARACTERS :]
        lines, newline, rest = (self._unended + data).rpartition(b"\n")
        self._unended = rest[-_BACKLOG_BYTES:]
        self._add(lines + newline)

    def note(self, label: str, text: str) -> None:
        self._add(f"[{label}] {text[: _BACKLOG_BYTES // 4]}\n".encode(errors="replace"))

    async def close(self) -> None:
        if self._unended:
            self.stderr(b"\n")
        if self._writer:
            await self._writer

    def _add(self, data: bytes) -> None:
        self._backlog += data
        del self._backlog[:-_BACKLOG_BYTES]
        if self._backlog and self._writer is None:
            self._writer = asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        while self._backlog:
            data = self._backlog
            self._backlog = bytearray()
            await asyncio.to_thread(self._append, data)
        self._writer = None

    def _append(self, data: bytearray) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._path.exists():
                prune_logs(self._path.parent)
            elif self._path.stat().st_size > LOG_BYTES:
                self._path.replace(self._path.with_name(self._path.name + ".1"))
            with self._path.open("a", encoding="utf-8") as file:
                file.write(self._secrets.mask_text(data.decode(errors="replace")))
        except OSError as error:  # a full disk must not end the turn
            _logger.warning("Cannot write %s: %s", self._path, error)
