"""The one way in which the engine starts a program: an agent, a project's command, git or `gh`.

Each gets the person's environment, as its policy narrows it, and starts a tree that `end_tree` can end whole.
One whose scope has a sandbox runs in it, or not at all.
"""

import asyncio
import shutil
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from quarterdeck.system.environment import with_loopback_exempt, without_checkouts
from quarterdeck.system.login_shell import login_environment
from quarterdeck.system.processes import ProcessId, identify, tree_options
from quarterdeck.system.sandbox.spec import Sandbox
from quarterdeck.system.shortages import shortage

# These would send a child's git to the repository that the engine happened to be started from.
_REDIRECTS_GIT = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


@dataclass(frozen=True)
class Scope:
    """Which project a program works for, and where."""

    folder: Path  # its working folder
    project: str | None = None  # None for work on no project, such as an agent's probe
    checkouts: tuple[Path, ...] = ()  # the person's own, into which nothing that it inherits may point
    sandbox: Sandbox | None = None

    def reaching(self, *, read: Sequence[Path] = (), write: Sequence[Path] = ()) -> "Scope":
        """With more that its sandbox, if it has one, shows."""
        if self.sandbox is None:
            return self
        sandbox = replace(self.sandbox, read=(*self.sandbox.read, *read), write=(*self.sandbox.write, *write))
        return replace(self, sandbox=sandbox)


@dataclass(frozen=True)
class Policy:
    """What a program is given.

    An agent or a command runs a project's code, and has a scope. A tool is one that we drive ourselves, such as git.
    """

    kind: Literal["agent", "command", "tool"]
    scope: Scope | None = None
    env: Mapping[str, str] = field(default_factory=dict)  # on top of what it inherits
    defaults: Mapping[str, str] = field(default_factory=dict)  # beneath what it inherits
    inherits: Callable[[str], bool] = lambda name: True

    def __post_init__(self) -> None:
        assert self.scope or self.kind == "tool"


async def environment(policy: Policy) -> dict[str, str]:
    """All that a program started under this policy gets, but for the marks of its tree."""
    inherited = {
        name: value
        for name, value in (await login_environment()).items()
        if name not in _REDIRECTS_GIT and policy.inherits(name)
    }
    if scope := policy.scope:
        if scope.checkouts:
            inherited = await asyncio.to_thread(without_checkouts, inherited, scope.checkouts)
        inherited["PWD"] = str(scope.folder)
    return with_loopback_exempt({**policy.defaults, **inherited, **policy.env})


async def launch(
    command: Sequence[str], policy: Policy, **streams: Any
) -> tuple[asyncio.subprocess.Process, ProcessId]:
    """`streams` go to asyncio. The caller ends the tree. Raises OSError if the program cannot be run."""
    async with _prepared(command, policy) as (words, options, mark):
        process = await asyncio.create_subprocess_exec(*words, **(options | streams))
    return process, identify(process.pid, mark)


async def launch_in_shell(line: str, policy: Policy, **streams: Any) -> tuple[asyncio.subprocess.Process, ProcessId]:
    """Like `launch`, for a command as a person wrote it."""
    if sys.platform != "win32":
        shell = shutil.which("bash") or "/bin/sh"  # people write `source` and `[[`
        return await launch([shell, "-c", line], policy, **streams)
    # cmd stops at the first line break, and does not read quotes as they are escaped in a list of arguments.
    line = " && ".join(filter(str.strip, line.splitlines()))
    async with _prepared([line], policy) as (_, options, mark):
        process = await asyncio.create_subprocess_shell(line, **(options | streams))
    return process, identify(process.pid, mark)


async def launch_with_protocol(
    command: Sequence[str], policy: Policy, protocol: asyncio.SubprocessProtocol
) -> tuple[asyncio.SubprocessTransport, ProcessId]:
    """Like `launch`, for a caller that takes the output as it comes."""
    async with _prepared(command, policy) as (words, options, mark):
        transport, _ = await asyncio.get_running_loop().subprocess_exec(lambda: protocol, *words, **options)
    return transport, identify(transport.get_pid(), mark)


@asynccontextmanager
async def _prepared(command: Sequence[str], policy: Policy) -> AsyncIterator[tuple[Sequence[str], dict[str, Any], str]]:
    """The command to run, asyncio's options, and the mark of the tree."""
    env = await environment(policy)
    scope = policy.scope
    daemons = policy.kind != "tool"
    with _shortages_named():
        if scope and scope.sandbox:
            from quarterdeck.system.sandbox.confinement import Confinement

            confined = await asyncio.to_thread(Confinement, scope.sandbox, command, scope.folder, env, policy.env)
            with closing(confined):
                options, mark = tree_options(confined.env, daemons=daemons)
                yield confined.command, confined.options(options) | {"cwd": scope.folder}, mark
        else:
            options, mark = tree_options(env, daemons=daemons)
            yield command, options | {"cwd": scope.folder if scope else None}, mark


@contextmanager
def _shortages_named() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if named := shortage(error):
            raise named from error
        raise
