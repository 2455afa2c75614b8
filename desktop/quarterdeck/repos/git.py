"""Runs the `git` program so that it cannot prompt, wander into another repository or run the repository's hooks."""

import asyncio
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.wording import without_password
from quarterdeck.system.platforms import child_environment
from quarterdeck.system.processes import end_tree, spawn

PATIENCE_SECONDS = 30 * 60  # a checkout may be huge; this only ends what hangs

# How to reach a server, where the configuration is and who the person is. The rest would redirect our commands.
_KEPT = ("GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_LFS_")
_KEPT_IDENTITY = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL")
_SETTINGS = (
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.longpaths=true",
    "core.fsync=committed",
    "color.ui=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "log.showSignature=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
)
_OVER_THE_NETWORK = ("clone", "fetch", "push", "ls-remote")
_FINISH_SECONDS = 3  # for a git that is no longer wanted


@dataclass(frozen=True)
class Output:
    """What one run of git printed, and how it ended."""

    status: int
    data: bytes
    errors: str
    cut: bool = False  # `data` ends at the limit that the caller gave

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


def nul_separated(items: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def git_environment() -> dict[str, str]:
    inherited = {
        name: value
        for name, value in child_environment().items()
        if not name.startswith("GIT_") or name.startswith(_KEPT) or name in _KEPT_IDENTITY
    }
    return inherited | {
        "LC_ALL": "C",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "GCM_INTERACTIVE": "never",
        "SSH_ASKPASS_REQUIRE": "never",
        "GIT_EDITOR": ":",
        "GIT_OPTIONAL_LOCKS": "0",  # looking must not get in the way of the person's own git
    }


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


async def git(
    folder: Path,
    *arguments: str,
    ok: Collection[int] | None = (0,),
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
    config: Iterable[str] = (),
    hooks: bool = False,
    search_upwards: bool = False,
    limit: int | None = None,
    seconds: float = PATIENCE_SECONDS,
    on_line: Callable[[str], None] | None = None,
) -> Output:
    """`folder` is the top of a checkout. A status outside `ok` raises; `None` accepts any. Cancelling ends git."""
    settings = [*_SETTINGS, *config, *([] if hooks else [f"core.hooksPath={os.devnull}"])]
    command = ["git", "-C", str(folder), *(part for setting in settings for part in ("-c", setting)), *arguments]
    # Without a ceiling, a damaged worktree would be taken for a subfolder of whatever repository lies above it.
    ceiling = {} if search_upwards else {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    pipe = asyncio.subprocess.PIPE
    try:
        process, identity = await spawn(
            command,
            env=git_environment() | ceiling | dict(env or {}),
            stdin=asyncio.subprocess.DEVNULL if stdin is None else pipe,
            stdout=pipe,
            stderr=pipe,
        )
    except FileNotFoundError:
        raise KnownError("repos.GIT_MISSING") from None
    assert process.stdout and process.stderr
    pipes = asyncio.gather(
        _read_output(process.stdout, limit),
        _read_errors(process.stderr, on_line),
        _write_input(process.stdin, stdin or b""),
        process.wait(),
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
    output = Output(status, data, errors, cut)
    if ok is not None and status not in ok:
        if "cannot change to" in errors:
            raise KnownError("repos.REPOSITORY_GONE", folder=folder, cause=output.cause)
        raise KnownError("repos.GIT_FAILED", command=arguments[0], folder=folder, cause=output.cause)
    return output
