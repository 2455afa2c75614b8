"""The program behind an adapter: where it is, whether it is recent enough, and one running copy of it."""

import re
import shutil
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, NamedTuple, cast

from quarterdeck.adapters.wire import Json, read_messages, write_message
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import child_environment, data_folder

START_SECONDS = 50
_STOP_SECONDS = 3
_TAIL_LINES = 8
_VERSION = re.compile(r"(\d+)\.(\d+)\.\d+\S*")


class Program(NamedTuple):
    """An agent's own program."""

    name: str  # in the catalogue
    label: str
    command: list[str]
    oldest: tuple[int, int]

    def located(self, command: list[str]) -> "Program":
        word, *arguments = command or self.command
        path = shutil.which(word) or self._installed(word)
        if path is None:
            raise KnownError("adapters.PROGRAM_MISSING", agent=self.label, program=word, name=self.name)
        return self._replace(command=[path, *arguments])

    def _installed(self, word: str) -> str | None:
        from quarterdeck.agents.install_folders import install_folder, installed_program

        path = installed_program(word, install_folder(data_folder(), self.name))
        return str(path) if path else None

    def require_recent(self, version: str) -> None:
        found = _VERSION.search(version)
        if found is None:
            raise self.not_understood(version)
        if (int(found[1]), int(found[2])) < self.oldest:
            oldest = ".".join(map(str, self.oldest))
            raise KnownError("adapters.PROGRAM_TOO_OLD", agent=self.label, version=found[0], oldest=oldest)

    def check_version(self) -> None:
        """This takes about as long as a start, so it is for probes and for explaining a start that failed."""
        try:
            ran = subprocess.run(
                [self.command[0], "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=child_environment(),
                timeout=START_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise self.not_started(str(error)) from error
        if ran.returncode:
            raise self.not_started(ran.stderr.decode(errors="replace"))
        self.require_recent(ran.stdout.decode(errors="replace"))

    def not_started(self, cause: str) -> KnownError:
        return KnownError("adapters.PROGRAM_FAILED", agent=self.label, program=self.command[0], cause=cause[-800:])

    def not_understood(self, answer: str) -> KnownError:
        answer = answer.strip()[:200]
        return KnownError("adapters.PROGRAM_UNREADABLE", agent=self.label, program=self.command[0], answer=answer)


class Child:
    """A running program. Its callbacks are called on a thread of its own."""

    def __init__(
        self,
        program: Program,
        arguments: list[str],
        *,
        on_message: Callable[[Json], object],
        on_end: Callable[[], object],
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        try:
            self._process = subprocess.Popen(
                [*program.command, *arguments],
                cwd=cwd,
                env=child_environment() | dict(env or {}),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise program.not_started(str(error)) from error
        self._input = cast("IO[bytes]", self._process.stdin)
        self._stopping = False
        self._tail: deque[str] = deque(maxlen=_TAIL_LINES)
        self._errors = threading.Thread(target=self._copy_errors, daemon=True)
        self._errors.start()
        threading.Thread(target=self._read, args=(on_message, on_end), daemon=True).start()

    @property
    def last_words(self) -> str:
        return "".join(self._tail).strip()

    def send(self, message: Json) -> None:
        write_message(self._input, message)

    def stop(self) -> int:
        """Lets it save its session and leave, and returns its exit status. `on_end` is not called after this."""
        self._stopping = True
        with suppress(OSError):
            self._input.close()
        for insist in (self._process.terminate, self._process.kill):
            with suppress(subprocess.TimeoutExpired):
                return self._process.wait(_STOP_SECONDS)
            insist()
        return self._process.wait()

    def _read(self, on_message: Callable[[Json], object], on_end: Callable[[], object]) -> None:
        try:
            for message in read_messages(cast("IO[bytes]", self._process.stdout)):
                on_message(message)
        finally:
            self._errors.join(1)
            if not self._stopping:
                on_end()

    def _copy_errors(self) -> None:
        for line in cast("IO[bytes]", self._process.stderr):
            text = line.decode(errors="replace")
            self._tail.append(text)
            with suppress(OSError):
                sys.stderr.write(text)
