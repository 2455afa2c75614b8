"""A landing is whole or absent."""

import pytest

from quarterdeck.repos.landing import land
from quarterdeck.repos.landing_undo import keep_originals
from tests.support.engine import refused
from tests.support.repositories import commit, run_git, write_files

INCOMING = {"a.txt": "changed\n", "b.txt": None, "new/c.txt": "new\n", "z.bin": "last\n"}


def files(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts and path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def state(folder):
    return files(folder), run_git(folder, "status", "--porcelain"), run_git(folder, "rev-parse", "HEAD")


@pytest.fixture
def step(repository, worktree):
    write_files(repository, {"mine.txt": "mine\n"})
    commit(worktree, INCOMING)
    return run_git(repository, "rev-parse", "main"), run_git(repository, "rev-parse", "task")


async def test_git_stopping_at_the_last_file_leaves_the_checkout_as_it_was(repository, step):
    """As on a full disk, git has replaced the other files by then."""
    before = state(repository)
    write_files(repository, {".git/info/attributes": "*.bin filter=broken\n"})
    run_git(repository, "config", "filter.broken.smudge", "false")
    run_git(repository, "config", "filter.broken.required", "true")
    with refused("CHECKOUT_FILTER_FAILED"):
        await land(repository, "main", *step)
    assert state(repository) == before
    write_files(repository, {".git/info/attributes": None})
    assert await land(repository, "main", *step)
    assert run_git(repository, "status", "--porcelain") == "?? mine.txt"


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
async def test_a_stale_lock_is_named_and_the_checkout_is_as_it_was(repository, step, lock):
    before = state(repository)
    (repository / ".git" / lock).touch()
    with refused("CHECKOUT_LOCKED") as caught:
        await land(repository, "main", *step)
    assert lock in caught.value.in_english()
    assert state(repository) == before


async def test_files_that_a_killed_landing_half_wrote_are_not_blamed_on_the_person(repository, step):
    await keep_originals(repository, *step)
    write_files(repository, {"a.txt": None, "b.txt": None})
    write_files(repository, {"a.txt": "changed\n", "z.bin": "la", "new/c.txt": "the person's own\n"})
    with refused("LOCAL_CHANGES_IN_THE_WAY") as caught:
        await land(repository, "main", *step)
    assert caught.value.params["files"] == "new/c.txt"
    write_files(repository, {"new/c.txt": None})
    assert await land(repository, "main", *step)
    assert (repository / "z.bin").read_text() == "last\n"
