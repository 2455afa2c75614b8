"""Which repository on the forge a clone belongs to."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.forge_calls import run_program
from quarterdeck.repos.git import git
from quarterdeck.repos.inspection import default_remote

_HOST = r"(?:[^@/]+@)?(?P<host>\w[\w.-]*)"
_NAME = r"(?P<owner>\w[\w.-]*)/(?P<name>[\w.-]+?)(?:\.git)?/?"
_ADDRESSES = (
    re.compile(rf"(?:https?|ssh|git|git\+ssh)://{_HOST}(?::\d+)?/{_NAME}", re.ASCII),
    re.compile(rf"{_HOST}:/?{_NAME}", re.ASCII),
)


@dataclass(frozen=True)
class Remote:
    """A repository's address on a forge."""

    host: str
    owner: str
    name: str

    @property
    def slug(self) -> str:
        return f"{self.owner}/{self.name}"


def parse_remote(url: str) -> Remote | None:
    found = next(filter(None, (pattern.fullmatch(url) for pattern in _ADDRESSES)), None)
    if found is None or not found["name"].strip("."):
        return None
    return Remote(_forge_host(found["host"]), found["owner"], found["name"])


def _forge_host(host: str) -> str:
    return "github.com" if host.lower() in ("ssh.github.com", "www.github.com") else host.lower()


async def find_remote(repository: Path, base: str) -> Remote:
    """The remote that `base` follows, which is also where branches are pushed."""
    name = await default_remote(repository, base)
    if name is None:
        raise KnownError("repos.NO_REMOTE", folder=repository)
    url = (await git(repository, "remote", "get-url", "--", name)).text
    remote = parse_remote(url)
    if remote is None:  # `insteadOf` may lead to a mirror, while the address as written names the forge
        remote = parse_remote((await git(repository, "config", "--get", f"remote.{name}.url", ok=None)).text)
    elif not url.startswith("http"):
        remote = Remote(await _behind_ssh_alias(remote.host), remote.owner, remote.name)
    if remote is None:
        raise KnownError("pulls.NOT_A_FORGE", remote=name)
    return remote


async def _behind_ssh_alias(host: str) -> str:
    """People with two accounts name the forge by an alias. `ssh -G` reads their config and connects nowhere."""
    with suppress(FileNotFoundError):
        _, settings, _ = await run_program(["ssh", "-G", "--", host])
        if found := re.search(r"^hostname (\S+)", settings, re.MULTILINE):
            return _forge_host(found[1])
    return host
