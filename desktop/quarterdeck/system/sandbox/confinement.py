"""Turns a command into one that runs in a sandbox."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from quarterdeck.system.sandbox.abstract_sockets import barrier
from quarterdeck.system.sandbox.bubblewrap import command_for, require_bubblewrap
from quarterdeck.system.sandbox.layout import confined_environment, view_of
from quarterdeck.system.sandbox.spec import Sandbox


class Confinement:
    """One start of one program. Making it blocks; close it once the program has started."""

    def __init__(
        self, sandbox: Sandbox, command: Sequence[str], folder: Path, env: Mapping[str, str], given: Mapping[str, str]
    ) -> None:
        require_bubblewrap()
        self._descriptors: list[int] = []
        self.env = confined_environment(sandbox, env, given)
        try:
            self.command = [*command_for(view_of(sandbox, env), self._share), "--chdir", str(folder), "--", *command]
        except BaseException:
            self.close()
            raise

    def options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """asyncio's options, with what bubblewrap needs."""
        steps = list(filter(None, (options.get("preexec_fn"), barrier())))

        def before_exec() -> None:
            for step in steps:
                step()

        return {**options, "preexec_fn": before_exec, "pass_fds": self._descriptors}

    def replace_process(self) -> NoReturn:
        """For a process that has nothing else to do."""
        for descriptor in self._descriptors:
            os.set_inheritable(descriptor, True)
        if restrict := barrier():
            restrict()
        os.execve(self.command[0], self.command, self.env)

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())

    def _share(self, data: bytes) -> int:
        descriptor = os.memfd_create("sandbox")
        self._descriptors.append(descriptor)
        os.pwrite(descriptor, data, 0)
        return descriptor
