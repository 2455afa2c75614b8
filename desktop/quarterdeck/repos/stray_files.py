"""Finds what a change adds that seldom belongs in a repository. It reads two commits, and no folder."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from quarterdeck.domain.limits import MB
from quarterdeck.repos.diffs import Change, blob_sizes
from quarterdeck.repos.git import git
from quarterdeck.repos.secrets import Secret, secrets_in

LARGE_BYTES = 1 * MB

_ABSENT = "000000"
_LINK = "120000"
_SUBMODULE = "160000"
_BACKUP = re.compile(
    r".+(~|\.(bak\d*|backup|orig|rej|old))|.+\.(bak|orig)\.\w+|\..+\.sw[nop]|#.+#|\.#.+"
    r"|.+_(BACKUP|BASE|LOCAL|REMOTE)_\d+(\.\w+)?",
    re.IGNORECASE,
)
_KEPT_AS_FOUND = frozenset({"testdata", "fixtures", "__fixtures__", "vendor", "third_party"})
_PRIVATE = re.compile(r"\.env|\.env(\.\w+)?\.local|id_(rsa|dsa|ecdsa|ed25519)|[._]netrc|\.pgpass|\.git-credentials")
_KEY_STORE = re.compile(r"(?!debug\.).+\.(p12|pfx|jks|keystore)", re.IGNORECASE)


@dataclass(frozen=True)
class Stray:
    """One file, and why it looks out of place."""

    reason: str  # secret, large, backup, link or repository
    path: str
    line: int | None = None


async def stray_files(repository: Path, start: str, head: str, changes: Sequence[Change]) -> list[Stray]:
    present = [change for change in changes if change.modes[1] != _ABSENT]
    files = [change for change in present if change.modes[1] not in (_LINK, _SUBMODULE)]
    uncounted = [change for change in files if change.lines is None]  # binary, or too large to compare
    sizes = await blob_sizes(repository, [blob for change in uncounted for blob in change.contents])
    readable = [change.path for change in files if sizes.get(change.blobs[1], 0) <= LARGE_BYTES]
    secrets = await _new_secrets(repository, start, head, readable, changes)
    with_secret = {secret.path for secret in secrets}
    return [
        *(Stray("secret", secret.path, secret.line) for secret in secrets),
        *(Stray("secret", each.path) for each in files if _is_private(each) and each.path not in with_secret),
        *(Stray("large", each.path) for each in uncounted if _became_large(each, sizes)),
        *(Stray("backup", each.path) for each in present if _is_newly_named(each, _BACKUP)),
        *(Stray("link", path, 1) for path in await _links_that_leave(repository, present)),
        *(Stray("repository", path) for path in await _nested_repositories(repository, head, present)),
    ]


async def _new_secrets(
    repository: Path, start: str, head: str, paths: list[str], changes: Sequence[Change]
) -> list[Secret]:
    """One that was only moved, or that stands beside an edit, is not the task's doing."""
    found = await secrets_in(repository, head, paths)
    if not found:
        return []
    before = await secrets_in(repository, start, [change.old_path or change.path for change in changes])
    known = {secret.text for secret in before}
    return [secret for secret in found if secret.text not in known]


def _is_newly_named(change: Change, name: re.Pattern[str]) -> bool:
    *folders, new_name = change.path.split("/")
    if change.status not in "ARC" or not _KEPT_AS_FOUND.isdisjoint(folders):
        return False
    return bool(name.fullmatch(new_name)) and not name.fullmatch(posixpath.basename(change.old_path or ""))


def _is_private(change: Change) -> bool:
    """A file of settings that git holds as binary was encrypted by a filter."""
    has_text = change.lines is not None and change.lines[0] > 0
    return _is_newly_named(change, _KEY_STORE) or (has_text and _is_newly_named(change, _PRIVATE))


def _became_large(change: Change, sizes: dict[str, int]) -> bool:
    before, after = (sizes.get(blob, 0) for blob in change.blobs)
    return before <= LARGE_BYTES < after


async def _links_that_leave(repository: Path, changes: Sequence[Change]) -> list[str]:
    leaving = []
    for change in changes:
        if change.modes[1] == _LINK:
            target = (await git(repository, "cat-file", "blob", change.blobs[1])).text
            reached = posixpath.normpath(posixpath.join(posixpath.dirname(change.path), target))
            if PureWindowsPath(target).anchor or reached.split("/")[0] == "..":
                leaving.append(change.path)
    return leaving


async def _nested_repositories(repository: Path, head: str, changes: Sequence[Change]) -> list[str]:
    """A submodule has its address in `.gitmodules`. Without one, nobody else can get the files."""
    added = [change.path for change in changes if change.modes[1] == _SUBMODULE and change.modes[0] != _SUBMODULE]
    if not added:
        return []
    listing = ("config", "-z", "--blob", f"{head}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    declared = {item.partition("\n")[2] for item in (await git(repository, *listing, ok=None)).items}
    return [path for path in added if path not in declared]
