"""What a command works with."""

import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from quarterdeck.api.thin import ThinClient
from quarterdeck.api.wire import new_request_id
from quarterdeck.cli import terminal
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import data_folder

Json = Any


class Cli:
    def __init__(self, *, as_json: bool = False, machine: str | None = None) -> None:
        self.as_json = as_json
        self.machine = machine
        self.unsent: str | None = None  # the person's text, until the engine has it; a failure hands it back
        self.partial: dict[str, Json] = {}  # printed beside a failure's `error`
        self.hint: str | None = None  # added to a failure's message
        self.status = 0
        self._client: ThinClient | None = None

    @cached_property
    def home(self) -> Path:
        return data_folder()

    def connect(self, *, start: bool = True) -> ThinClient:
        if self._client is None and self.machine is None:
            self._client = ThinClient.connect(self.home, start=start)
        elif self._client is None:
            from quarterdeck.api.machines import find_machine
            from quarterdeck.api.ssh import connect_thin

            self._client = connect_thin(find_machine(self.home, self.machine or ""), start=start)
        return self._client

    def call(self, method: str, /, **params: object) -> Json:
        result = self.connect().command(method, **params)
        if self.unsent in params.values():
            self.unsent = None
        return result

    def call_with_progress(self, method: str, /, **params: object) -> Json:
        """For a long command: shows its steps on a terminal, and Ctrl+C cancels it in the engine too."""
        client = self.connect()
        request_id = new_request_id()
        watching = sys.stderr.isatty() and not self.as_json
        if watching:
            client.on_notification = lambda _, signal: terminal.progress(signal["data"])
            client.query("watch", topic=f"progress/{request_id}")
        try:
            return self.call(method, request_id=request_id, **params)
        except KeyboardInterrupt:
            client.command("cancel", request=request_id)
            raise KnownError("api.CANCELLED") from None
        finally:
            if watching:
                terminal.progress(None)

    def stream(self, method: str, line: Callable[[Json], str], /, **params: object) -> NoReturn:
        """Prints each notification that `method` subscribes to, until Ctrl+C."""
        client = self.connect()
        client.on_notification = lambda _, params: print(line(params), flush=True)
        try:
            client.query(method, **params)
            while True:
                client.receive()
        except KeyboardInterrupt:
            sys.exit(0)

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None
