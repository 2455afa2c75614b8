"""Keeps a project's memory in step with a git remote. Nothing is ever pushed by force."""

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.memory.repository import BRANCH, MemoryRepository, to_the_end
from quarterdeck.repos.refs import resolve
from quarterdeck.repos.wording import without_password
from quarterdeck.text.pasted import pasted_path, unquoted

_FETCHED = f"refs/remotes/memory/{BRANCH}"
_NETWORK_SECONDS = 60
_TRIES = 3  # another machine may push between our fetch and our push


async def sync(repository: MemoryRepository, remote: str) -> bool:
    """Returns whether anything came in. Writers wait only for the merge, never for the network."""
    path = pasted_path(remote)
    remote = str(path) if path.is_absolute() else unquoted(remote)
    async with repository.held():
        pass  # taking the lock commits what an editor has saved
    received = False
    for _ in range(_TRIES):
        fetch = ("fetch", "--no-tags", "--no-write-fetch-head", "--", remote, f"+refs/heads/{BRANCH}:{_FETCHED}")
        output = await repository.git(*fetch, ok=None, seconds=_NETWORK_SECONDS)
        if not output.ok and "couldn't find remote ref" not in output.errors:
            break
        theirs = await resolve(repository.folder, _FETCHED) if output.ok else None
        async with repository.held():
            before = await resolve(repository.folder, "HEAD")
            if theirs and theirs != before:
                await to_the_end(_merge(repository, theirs))
            ours = await resolve(repository.folder, "HEAD")
        received |= ours != before
        if ours in (None, theirs):
            return received
        push = ("push", "--no-follow-tags", "--", remote, f"{ours}:refs/heads/{BRANCH}")
        output = await repository.git(*push, ok=None, seconds=_NETWORK_SECONDS)
        if output.ok:
            return received
    raise KnownError("memory.SYNC_FAILED", remote=without_password(remote), cause=output.cause)


async def _merge(repository: MemoryRepository, theirs: str) -> None:
    merge = ("merge", "--ff", "--no-edit", "--allow-unrelated-histories", "--no-overwrite-ignore", "-Xno-renames")
    output = await repository.git(*merge, "-m", "Merge another machine's memory", theirs, ok=None)
    if output.ok:
        return
    if await resolve(repository.folder, "MERGE_HEAD") is None:
        raise output.error("merge", repository.folder)
    # One side removed a file that the other changed. Git has left the changed one in place, and it stays.
    await repository.git("commit", "--quiet", "--all", "--no-edit")
