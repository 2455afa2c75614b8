"""Both clients, connected to another machine's engine through the person's own `ssh`."""

import io
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from quarterdeck.api.machines import Machine, remote_origin
from quarterdeck.api.thin import ThinClient
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import child_environment, own_group

if TYPE_CHECKING:
    from quarterdeck.api.client import Client

_EXIT_SECONDS = 2


class _Ssh:
    """An `ssh` child whose standard streams are the far end of `socket`. Its job ends when that socket closes."""

    def __init__(self, machine: Machine, *, start: bool) -> None:
        command = machine.ssh_command(start=start)
        self._machine = machine
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - unlike a pipe it needs no reader; `end` closes it
        self.socket, theirs = socket.socketpair()
        streams: Any = subprocess.PIPE if sys.platform == "win32" else theirs
        try:
            self._process = subprocess.Popen(
                command, stdin=streams, stdout=streams, stderr=self._stderr, env=child_environment(), **own_group()
            )
        except OSError as error:
            for each in (self._stderr, self.socket, theirs):
                each.close()
            raise KnownError("machines.NO_SSH") from error
        if sys.platform == "win32":  # where a socket cannot be a child's standard stream
            _join(theirs, self._process)
        else:
            theirs.close()

    def end(self, patience: float = 0) -> KnownError:
        """Ends the child, and returns what its last words mean."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        status = self._process.poll()
        self._process.kill()
        self._process.wait()
        with self._stderr:
            self._stderr.seek(max(0, self._stderr.seek(0, io.SEEK_END) - 4096))
            return self._machine.explain(status, self._stderr.read())

    def failure(self, error: KnownError) -> KnownError:
        """`error` stands if the far engine gave it."""
        if error.key == "api.DISCONNECTED":
            return self.end(_EXIT_SECONDS)
        self.end()
        return error


def _join(connection: socket.socket, process: "subprocess.Popen[bytes]") -> None:
    import threading

    def outward() -> None:
        assert process.stdin
        with suppress(OSError), process.stdin:
            while data := connection.recv(2**16):
                process.stdin.write(data)
                process.stdin.flush()

    def inward() -> None:
        assert isinstance(process.stdout, io.BufferedReader)
        with suppress(OSError), process.stdout, connection:
            while data := process.stdout.read1():
                connection.sendall(data)

    for pump in (outward, inward):
        threading.Thread(target=pump, daemon=True).start()


class _ThinOverSsh(ThinClient):
    ssh: _Ssh | None = None

    def close(self) -> None:
        super().close()
        if ssh := self.ssh:
            self.ssh = None
            ssh.end()


def connect_thin(machine: Machine, *, start: bool = True) -> ThinClient:
    ssh = _Ssh(machine, start=start)
    try:
        client = _ThinOverSsh(ssh.socket, origin=remote_origin())
    except KnownError as error:
        raise ssh.failure(error) from None
    client.ssh = ssh
    return client


async def connect(machine: Machine, *, account: str | None = None, start: bool = True) -> "Client":
    """Closing the client ends its `ssh`."""
    import asyncio

    from quarterdeck.api.client import Client

    ssh = _Ssh(machine, start=start)
    try:
        streams = await asyncio.open_connection(sock=ssh.socket)
        client = await Client.over(*streams, account=account, origin=remote_origin())
    except KnownError as error:
        raise await asyncio.to_thread(ssh.failure, error) from None
    except BaseException:
        ssh.end()
        raise
    client.when_ended(ssh.end)
    return client
