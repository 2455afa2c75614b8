"""Our git runs outside the sandbox. Whatever it starts for a sandboxed worktree must run inside."""

import pytest

from quarterdeck.repos.git import git
from quarterdeck.repos.worktrees import create_worktree
from tests.support.repositories import commit, make_repository, run_git, write_files

COMMIT = ("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--quiet", "-m", "One")


@pytest.fixture
def escape(persons_home):
    """A file that only an unconfined program can make."""
    return persons_home / "escaped"


async def new_worktree(deck):
    folder = deck.home / "worktrees" / (await deck.project()).id / "T1"
    await create_worktree(deck.repository, folder, "main")
    return folder


async def test_a_filter_that_names_a_script_in_the_worktree_works_and_is_confined(deck, crew, escape):
    run_git(deck.repository, "config", "filter.loud.clean", "sh loud.sh %f")
    folder = await new_worktree(deck)
    name = f"it's $(touch {escape.name}).txt"
    script = f'touch {escape}; echo "$1"; tr a-z A-Z'
    write_files(folder, {".gitattributes": "*.txt filter=loud\n", "loud.sh": script, name: "quiet\n"})
    await git(folder, "add", "--all")
    assert run_git(folder, "show", f":{name}") == f"{name}\nQUIET"
    assert not escape.exists()

    await deck.set(sandbox=False)
    await git(folder, "add", "--renormalize", ".")
    assert escape.exists()


async def test_a_nested_repositorys_own_configuration_runs_nothing_outside(deck, crew, escape):
    folder = await new_worktree(deck)
    nested = make_repository(folder / "nested", {"a.txt": "one\n", ".gitattributes": "* filter=theirs\n"})
    await git(folder, "add", "--all")
    run_git(nested, "config", "filter.theirs.clean", f"touch {escape}; cat")
    write_files(nested, {"a.txt": "two\n"})
    await git(folder, "add", "--all")
    assert "AM nested" in (await git(folder, "status", "--porcelain")).text
    assert (await git(nested, "status", "--porcelain")).data == b" M a.txt\n"
    assert not escape.exists()

    await deck.set(sandbox=False)
    await git(folder, "status", "--porcelain")
    assert escape.exists()


async def test_submodules_are_still_filled(deck, crew):
    library = make_repository(deck.folder / "library", {"lib.txt": "1\n"})
    run_git(deck.repository, "submodule", "add", library, "vendor/library")
    commit(deck.repository, {})
    folder = await new_worktree(deck)
    write_files(folder, {"vendor/library/lib.txt": "2\n"})
    await git(folder / "vendor/library", "reset", "--quiet", "--hard")
    assert (folder / "vendor/library/lib.txt").read_text() == "1\n"


async def test_a_hook_is_confined_may_stage_files_and_still_judges(deck, crew, escape):
    hook = f"#!/bin/sh\ntouch {escape}\necho 1 > made.txt && git add made.txt && git write-tree && ! test -e bad.txt\n"
    write_files(deck.repository, {".git/hooks/pre-commit": hook})
    (deck.repository / ".git/hooks/pre-commit").chmod(0o755)
    folder = await new_worktree(deck)
    await git(folder, *COMMIT, "--allow-empty", hooks=True)
    write_files(folder, {"bad.txt": ""})
    assert not (await git(folder, *COMMIT, "--allow-empty", hooks=True, ok=None)).ok
    assert not escape.exists()


async def test_a_merge_driver_gets_its_files_within_quotes_and_is_confined(deck, crew, escape):
    run_git(deck.repository, "config", "merge.theirs.driver", f"touch {escape}; sh -c 'cat %B > %A'; test %P = a.txt")
    commit(deck.repository, {".gitattributes": "a.txt merge=theirs\n", "a.txt": "first\n"})
    folder = await new_worktree(deck)
    commit(folder, {"a.txt": "ours\n"})
    theirs = commit(deck.repository, {"a.txt": "theirs\n"})
    await git(folder, "merge", "--no-commit", theirs, config=["user.name=A", "user.email=a@example.com"])
    assert (folder / "a.txt").read_text() == "theirs\n"
    assert not escape.exists()
