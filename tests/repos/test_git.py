"""Git as the person has configured it, and what stands in its way."""

import pytest

from quarterdeck.repos.git import git
from quarterdeck.repos.git_obstacles import obstacle
from quarterdeck.repos.readonly import refresh_checkout, undo_changes
from tests.support.engine import refused
from tests.support.repositories import run_git, write_files


async def test_a_stash_in_the_status_is_no_change_to_the_coordinators_checkout(repository, tmp_path):
    write_files(repository, {"a.txt": "mine\n"})
    run_git(repository, "stash")
    run_git(repository, "config", "status.showStash", "true")
    await refresh_checkout(repository, tmp_path / "reading", "main")
    assert await undo_changes(repository, tmp_path / "reading", "refs/quarterdeck/drift/1") == []
    assert not run_git(repository, "for-each-ref", "refs/quarterdeck/drift")


@pytest.mark.parametrize("kind", ["file", "configuration"])
async def test_hooks_run_only_when_asked_for(repository, tmp_path, kind):
    ran = tmp_path / "ran"
    if kind == "file":
        write_files(repository, {".git/hooks/pre-commit": f"#!/bin/sh\ntouch '{ran}'\n"})
        (repository / ".git/hooks/pre-commit").chmod(0o755)
    else:
        run_git(repository, "config", "hook.lint.event", "pre-commit")
        run_git(repository, "config", "hook.lint.command", f"touch '{ran}'")
    commit = ("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "One")
    run_git(repository, *commit)
    if not ran.exists():
        pytest.skip("this git has no hooks in its configuration")
    ran.unlink()
    await git(repository, *commit)
    assert not ran.exists()
    await git(repository, *commit, hooks=True)
    assert ran.exists()


async def test_settings_that_hide_changes_or_reshape_output_are_overridden(repository):
    settings = {"status.showUntrackedFiles": "no", "color.status": "always", "color.diff": "always"}
    for name, value in settings.items():
        run_git(repository, "config", name, value)
    write_files(repository, {"新.txt": "new\n", "a.txt": "changed\n"})
    assert (await git(repository, "status", "--short")).data.decode() == " M a.txt\n?? 新.txt\n"
    assert b"\x1b" not in (await git(repository, "diff")).data


async def test_a_stale_lock_is_named(repository):
    (repository / ".git/index.lock").touch()
    with refused("GIT_FAILED") as caught:
        await git(repository, "add", "--all")
    assert f"locked by {repository}/.git/index.lock" in str(caught.value)


@pytest.mark.parametrize("setting", ["clean", "process"])
async def test_a_missing_filter_is_named(repository, setting):
    run_git(repository, "config", f"filter.vault.{setting}", "git-vault-missing run")
    run_git(repository, "config", "filter.vault.required", "true")
    write_files(repository, {".gitattributes": "*.key filter=vault\n", "a.key": "secret\n"})
    with refused("GIT_FAILED") as caught:
        await git(repository, "add", "--all")
    assert "need the git filter git-vault-missing" in str(caught.value)


def test_a_shortage_is_named_unless_it_is_the_servers(tmp_path):
    def code(errors):
        return getattr(obstacle(errors, tmp_path, filters=True), "code", None)

    assert code("fatal: sha1 file 'index.lock' write error. Out of diskspace") == "DISK_FULL"
    assert code("error: cannot create pipe: Too many open files") == "TOO_MANY_FILES"
    assert code("remote: fatal: write error: No space left on device") is None
    assert code("error: unable to write file a.txt") is None  # this disk has room
