"""Runs the `git` program so that it cannot prompt, wander into another repository or run the repository's hooks."""

import asyncio
import os
import re
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from quarterdeck.domain.errors import KnownError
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
_PASSWORD_IN_URL = re.compile(r"(?<=://)[^/\s]+@")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # `git log` would hand them to the terminal
_NAMED_AT_MOST = 12
_OVER_THE_NETWORK = ("clone", "fetch", "push", "ls-remote")
_FINISH_SECONDS = 3  # for a git that is no longer wanted

_locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class Output:
    status: int
    data: bytes
    errors: str
    cut: bool = False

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
        lines = [line.strip() for line in self.errors.splitlines() if line.strip() and not line.startswith("hint:")]
        about_a_lock = [line for line in lines if ".lock'" in line]  # a paragraph of advice follows it
        text = without_password(" ".join((about_a_lock or lines)[-4:]))[-600:] or f"exit status {self.status}"
        return text if text.endswith((".", "?", "!")) else f"{text}."


def without_password(text: str) -> str:
    """A URL's user part may be a token, so all of it goes."""
    return _PASSWORD_IN_URL.sub("", text)


def printable(path: str) -> str:
    """A name fit for JSON and SQLite, whatever its bytes."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def name_some(paths: Iterable[str]) -> str:
    names = [printable(path) for path in paths]
    rest = len(names) - _NAMED_AT_MOST
    return ", ".join(names[:_NAMED_AT_MOST]) + (f" … (+{rest})" if rest > 0 else "")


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
    data, cut = bytearray(), False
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


@asynccontextmanager
async def exclusively(path: Path) -> AsyncIterator[None]:
    """For what git cannot do twice at once in one repository."""
    lock = _locks.setdefault(path, asyncio.Lock())
    async with lock:
        yield


async def resolve(folder: Path, revision: str) -> str | None:
    output = await git(folder, "rev-parse", "--quiet", "--verify", "--end-of-options", revision, ok=(0, 1))
    return output.text if output.ok else None


async def branch_tip(folder: Path, branch: str) -> str:
    # show-ref takes a name as a name: `main~1` is no branch.
    output = await git(folder, "show-ref", "--verify", "--hash", f"refs/heads/{branch}", ok=None)
    if output.ok:
        return output.text
    if "not a valid ref" in output.errors:
        raise KnownError("repos.BRANCH_MISSING", branch=branch, folder=folder)
    raise KnownError("repos.REPOSITORY_GONE", folder=folder, cause=output.cause)


async def branch_tips(folder: Path) -> dict[str, str]:
    lines = (await git(folder, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")).lines
    return {name: commit for commit, _, name in (line.partition(" ") for line in lines)}


async def current_branch(folder: Path) -> str | None:
    output = await git(folder, "symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
    return output.text.removeprefix("refs/heads/") if output.ok else None


async def tree_of(folder: Path, commit: str) -> str:
    return (await git(folder, "rev-parse", f"{commit}^{{tree}}")).text


async def is_ancestor(folder: Path, older: str, newer: str) -> bool:
    return older == newer or (await git(folder, "merge-base", "--is-ancestor", older, newer, ok=(0, 1))).ok


def _git_folders(folder: Path) -> tuple[Path, Path]:
    """Read as gitrepository-layout(5) describes: they are needed so often that asking git would double its runs."""
    own = folder / ".git"
    try:
        if own.is_file():
            own = folder / os.fsdecode(own.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
        (own / "HEAD").lstat()
        pointer = own / "commondir"
        common = own / os.fsdecode(pointer.read_bytes()).rstrip("\r\n") if pointer.exists() else own
    except (OSError, ValueError) as error:
        raise KnownError("repos.REPOSITORY_GONE", folder=folder, cause=f"{error}.") from error
    return own.resolve(), common.resolve()


async def git_folder(folder: Path) -> Path:
    """Where this checkout's index and HEAD are."""
    return (await asyncio.to_thread(_git_folders, folder))[0]


async def common_folder(folder: Path) -> Path:
    """Where the objects and refs that all its worktrees share are."""
    return (await asyncio.to_thread(_git_folders, folder))[1]


async def markers_left(folder: Path, *names: str) -> list[str]:
    """Of what git leaves during a merge, a cherry-pick or the like. The reftable format keeps some as refs."""

    def look() -> tuple[set[str], bool]:
        git_dir = _git_folders(folder)[0]
        return {name for name in names if (git_dir / name).exists()}, (git_dir / "reftable").is_dir()

    async def is_ref(name: str) -> bool:
        return name.isupper() and (await git(folder, "show-ref", "--exists", name, ok=None)).ok

    files, in_tables = await asyncio.to_thread(look)
    return [name for name in names if name in files or (in_tables and await is_ref(name))]


async def set_ref(folder: Path, ref: str, commit: str) -> None:
    await git(folder, "update-ref", "--create-reflog", "-m", "quarterdeck", ref, commit)


def fresh_ref(kind: str) -> str:
    return f"refs/quarterdeck/{kind}/{time.time_ns()}"


async def commit_tree(
    folder: Path,
    tree: str,
    parents: Iterable[str],
    message: str,
    *,
    env: Mapping[str, str] | None = None,
    sign: bool = False,
) -> str:
    """A commit by the person, or by Quarterdeck where git knows no name. No ref moves."""
    arguments = ["commit-tree", tree, *(part for parent in dict.fromkeys(parents) for part in ("-p", parent))]
    text = _CONTROLS.sub("", message).rstrip().encode(errors="replace") + b"\n"
    if sign:
        with suppress(KnownError):  # a locked key must not hold up the work
            return (await git(folder, *arguments, "-S", stdin=text, env=env, seconds=20)).text
    output = await git(folder, *arguments, stdin=text, env=env, config=["user.useConfigOnly=true"], ok=None)
    if output.ok:
        return output.text
    nobody = {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (("NAME", "Quarterdeck"), ("EMAIL", "quarterdeck@localhost"))
    }
    return (await git(folder, *arguments, stdin=text, env=nobody | dict(env or {}))).text
