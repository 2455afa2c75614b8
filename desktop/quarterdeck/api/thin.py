"""The blocking client of the command line: plain JSON, and no import that would slow its start."""

import itertools
import socket
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from quarterdeck.api import wire
from quarterdeck.api.launch import reach
from quarterdeck.api.peer import GLANCE_SECONDS, require_not_suspended
from quarterdeck.domain.errors import KnownError


class ThinClient:
    def __init__(self, channel: socket.socket, *, account: str | None = None, origin: str = "person") -> None:
        """Shakes hands over `channel`, which is the client's to close from here on."""
        self.on_notification: Callable[[str, wire.Message], None] = lambda method, params: None
        self._channel = channel
        self._numbers = itertools.count(1)
        self._splitter = wire.LineSplitter()
        self._lines: deque[bytes] = deque()
        try:
            channel.settimeout(min(GLANCE_SECONDS, wire.HELLO_SECONDS))
            self.welcome: wire.Message = self.query(
                "hello", api=wire.API_VERSION, account=account or wire.default_account(), origin=origin
            )
            channel.settimeout(None)
        except BaseException:
            self.close()
            raise

    @classmethod
    def connect(cls, home: Path, *, account: str | None = None, origin: str = "person", start: bool = True) -> Self:
        """With `start`, an idle engine of an earlier release gives way to ours."""
        try:
            client = cls(reach(home, start=start), account=account, origin=origin)
            if not (start and wire.is_older(client.welcome["version"]) and client.query("engine.retire")):
                return client
            client.wait_closed()
        except KnownError as error:
            if error.key not in wire.ENDINGS:  # else we met an engine on its way out
                raise
        return cls(reach(home, start=start), account=account, origin=origin)

    def query(self, method: str, /, **params: object) -> Any:
        number = next(self._numbers)
        if method not in ("hello", "engine.retire", "engine.stop"):  # these three never change
            wire.check_version(self.welcome["api"], self.welcome["version"])
        try:
            self._channel.sendall(wire.request_line(number, method, params))
        except OSError as error:
            raise KnownError("api.DISCONNECTED") from error
        while (message := self.receive()).get("id") != number:
            pass
        if "error" in message:
            raise wire.error_of(message)
        return message["result"]

    def command(self, method: str, /, **params: object) -> Any:
        return self.query(method, **{"request_id": wire.new_request_id(), **params})

    def receive(self) -> wire.Message:
        """Blocks for the next message. A notification goes to `on_notification` first."""
        while True:
            while not self._lines:
                self._lines.extend(self._splitter.feed(self._read()))
            if message := wire.decode(self._lines.popleft()):
                if message.get("method") == "goodbye":
                    raise KnownError.from_wire(message["params"])
                if "method" in message:
                    self.on_notification(message["method"], message["params"])
                return message

    def _read(self) -> bytes:
        try:
            if data := self._channel.recv(wire.READ_BYTES):
                return data
        except TimeoutError as error:
            require_not_suspended(self._channel)
            if self._channel.gettimeout() == wire.HELLO_SECONDS:
                raise wire.not_answering() from error
            self._channel.settimeout(wire.HELLO_SECONDS)
            return b""
        except OSError as error:
            raise KnownError("api.DISCONNECTED") from error
        raise KnownError("api.DISCONNECTED")

    def wait_closed(self) -> None:
        """Returns when the engine has hung up."""
        try:
            while True:
                self.receive()
        except KnownError:
            self.close()

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
