"""Runs the `git` program so that it cannot prompt, wander into another repository or run the repository's hooks."""

import asyncio
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.git_guard import guard, sandbox_of
from quarterdeck.repos.git_obstacles import obstacle
from quarterdeck.repos.git_settings import VARIABLES, is_inherited, overrides
from quarterdeck.repos.wording import without_password
from quarterdeck.system.launcher import Policy, Scope, launch
from quarterdeck.system.processes import ProcessId, end_tree

PATIENCE_SECONDS = 30 * 60  # a checkout may be huge; this only ends what hangs

_OVER_THE_NETWORK = ("clone", "fetch", "push", "ls-remote")
_FINISH_SECONDS = 3  # for a git that is no longer wanted


@dataclass(frozen=True)
class Output:
    """What one run of git printed, and how it ended."""

    status: int
    data: bytes
    errors: str
    cut: bool = False  # `data` ends at the limit that the caller gave
    obstacle: KnownError | None = None  # a full disk, a lock or a missing filter, if that is why it failed

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def text(self) -> str:
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def lines(self) -> list[str]:
        """A ref's name may hold any white space but ASCII's."""
        return self.text.split("\n") if self.data else []

    @property
    def items(self) -> list[str]:
        """The fields of `-z` output. Names that are not UTF-8 survive a round trip."""
        return os.fsdecode(self.data).split("\0")[:-1]

    @property
    def cause(self) -> str:
        """Why git failed, as a sentence for an error message."""
        lines = [line.strip() for line in self.errors.splitlines() if line.strip() and not line.startswith("hint:")]
        about_a_lock = [line for line in lines if ".lock'" in line]  # a paragraph of advice follows it
        text = without_password(" ".join((about_a_lock or lines)[-4:]))[-600:] or f"exit status {self.status}"
        return text if text.endswith((".", "?", "!")) else f"{text}."

    def error(self, command: str, folder: Path) -> KnownError:
        """What to raise for a run that failed."""
        if "cannot change to" in self.errors:
            return KnownError("repos.REPOSITORY_GONE", folder=folder, cause=self.cause)
        return self.obstacle or KnownError("repos.GIT_FAILED", command=command, folder=folder, cause=self.cause)


def nul_separated(items: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


async def _read_output(stream: asyncio.StreamReader, limit: int | None) -> tuple[bytes, bool]:
    data = bytearray()
    cut = False
    while chunk := await stream.read(1 << 18):
        data += chunk
        if limit is not None and len(data) > limit:
            del data[limit:]
            cut = True
    return bytes(data), cut


async def _read_errors(stream: asyncio.StreamReader, on_line: Callable[[str], None] | None) -> str:
    tail = unfinished = b""
    while chunk := await stream.read(1 << 16):
        tail = (tail + chunk)[-16384:]
        if on_line:
            *lines, unfinished = re.split(rb"[\r\n]", unfinished + chunk)
            for line in filter(None, lines):
                on_line(line.decode(errors="replace"))
    return tail.decode(errors="replace")


async def _write_input(stream: asyncio.StreamWriter | None, data: bytes) -> None:
    if stream:
        with suppress(ConnectionError):  # git's own complaint says more
            stream.write(data)
            await stream.drain()
        stream.close()


async def _wait(process: asyncio.subprocess.Process, identity: ProcessId, hooks: bool) -> int:
    if hooks:
        # `wait` also waits for the pipes, which whatever a hook left in the background still holds.
        while process.returncode is None:
            await asyncio.sleep(0.02)
        await end_tree(identity)
    return await process.wait()


async def _ask(top: Path, options: list[str], *arguments: str) -> str:
    """For the guard's own questions, none of which starts a program."""
    policy = Policy("tool", env=VARIABLES | {"GIT_CEILING_DIRECTORIES": str(top.parent)}, inherits=is_inherited)
    pipe = asyncio.subprocess.PIPE
    try:
        process, _ = await launch(["git", "-C", str(top), *options, *arguments], policy, stdout=pipe, stderr=pipe)
    except FileNotFoundError:
        raise KnownError("repos.GIT_MISSING") from None
    data, errors = await process.communicate()
    output = Output(await process.wait(), data, errors.decode(errors="replace"))
    if output.status not in (0, 1):
        raise output.error(arguments[0], top)
    return os.fsdecode(data).rstrip("\n")


async def git(
    folder: Path,
    *arguments: str,
    ok: Collection[int] | None = (0,),
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
    config: Iterable[str] = (),
    hooks: bool = False,
    scope: Scope | None = None,
    search_upwards: bool = False,
    limit: int | None = None,
    seconds: float = PATIENCE_SECONDS,
    on_line: Callable[[str], None] | None = None,
) -> Output:
    """`folder` is the top of a checkout. A status outside `ok` raises; `None` accepts any. Cancelling ends git.

    With `hooks`, git runs a project's code, and is launched as a command in `scope`.
    """
    options = [part for setting in (*overrides(hooks=hooks), *config) for part in ("-c", setting)]
    # Without a ceiling, a damaged worktree would be taken for a subfolder of whatever repository lies above it.
    ceiling = {} if search_upwards else {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    variables = VARIABLES | ceiling | dict(env or {})
    program = ["git"]
    if sandbox := await sandbox_of(folder):
        ask = partial(_ask, sandbox.folder, options)
        guarded = await guard(sandbox, folder, arguments[0], ask, hooks=hooks, upwards=search_upwards)
        program = guarded.program
        variables |= guarded.env
        for number, (key, value) in enumerate(guarded.config.items()):  # `-c` would split a key that holds `=`
            variables[f"QUARTERDECK_SETTING_{number}"] = value
            options.append(f"--config-env={key}=QUARTERDECK_SETTING_{number}")
    command = [*program, "-C", str(folder), *options, *arguments]
    if hooks:
        outside = replace(scope, sandbox=None) if scope else Scope(folder)  # the guard confines the hooks
        policy = Policy("command", outside, env=variables, inherits=is_inherited)
    else:
        policy = Policy("tool", env=variables, inherits=is_inherited)
    pipe = asyncio.subprocess.PIPE
    try:
        process, identity = await launch(
            command,
            policy,
            stdin=asyncio.subprocess.DEVNULL if stdin is None else pipe,
            stdout=pipe,
            stderr=pipe,
        )
    except FileNotFoundError as error:
        if error.filename not in (None, "git"):
            raise KnownError("repos.REPOSITORY_GONE", folder=folder, cause=f"{error.strerror}.") from None
        raise KnownError("repos.GIT_MISSING") from None
    assert process.stdout and process.stderr
    pipes = asyncio.gather(
        _read_output(process.stdout, limit),
        _read_errors(process.stderr, on_line),
        _write_input(process.stdin, stdin or b""),
        _wait(process, identity, hooks),
    )
    try:
        async with asyncio.timeout(seconds):
            (data, cut), errors, _, status = await asyncio.shield(pipes)
    except BaseException as error:
        try:
            if arguments[0] not in _OVER_THE_NETWORK:  # SIGTERM just as git makes a lock file leaves that behind
                await asyncio.wait([pipes], timeout=_FINISH_SECONDS)
        finally:
            await end_tree(identity)
        await pipes
        if isinstance(error, TimeoutError):
            raise KnownError("repos.GIT_TIMED_OUT", command=arguments[0], folder=folder) from None
        raise
    met = None
    if status and errors:
        met = await asyncio.to_thread(
            obstacle, errors, folder, filters=not hooks and arguments[0] not in _OVER_THE_NETWORK
        )
    output = Output(status, data, errors, cut, met)
    if ok is not None and status not in ok:
        raise output.error(arguments[0], folder)
    return output
