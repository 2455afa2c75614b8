"""Settings, formats and file names that change what git does."""

import os

import pytest

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.diffs import read_diff, touched_paths
from quarterdeck.repos.filters import require_filters
from quarterdeck.repos.landing import land
from quarterdeck.repos.landing_commits import Messages, prepare_landing
from quarterdeck.repos.landing_undo import keep_originals, restore_originals
from quarterdeck.repos.snapshots import snapshot
from quarterdeck.repos.warm_checkout import WarmCheckout
from quarterdeck.repos.worktrees import create_worktree
from tests.support.candidates import take
from tests.support.repositories import commit, make_repository, run_git, write_files


async def test_commits_on_another_branch_come_back_though_reflogs_are_off(repository, tmp_path):
    run_git(repository, "config", "core.logAllRefUpdates", "false")
    folder = tmp_path / "T1"
    await create_worktree(repository, folder, "main", branch="task")
    first = await take(folder)
    run_git(folder, "switch", "-c", "side")
    commit(folder, {"work": "done"})
    second = await take(folder, first)
    assert run_git(folder, "diff", "--name-only", second.start, second.head) == "work"


async def test_a_file_named_head_is_not_taken_for_the_revision(repository):
    old = commit(repository, {"HEAD": "a file"})
    new = commit(repository, {"a.txt": "new"})
    assert await touched_paths(repository, old) == ["a.txt"]
    saved = await snapshot(repository, "refs/quarterdeck/saved", "Saved")
    assert run_git(repository, "show", f"{saved}:HEAD") == "a file"
    assert await WarmCheckout(repository, repository).edited_files() == []

    run_git(repository, "reset", "--hard", old)
    await keep_originals(repository, old, new)
    run_git(repository, "read-tree", "-m", "-u", old, new)
    await restore_originals(repository)
    assert run_git(repository, "status", "--porcelain") == ""


async def test_a_file_that_was_only_touched_is_not_edited(repository):
    run_git(repository, "config", "diff.autoRefreshIndex", "false")
    os.utime(repository / "a.txt", (1, 1))
    assert await WarmCheckout(repository, repository).edited_files() == []


async def test_a_nested_repositorys_name_is_not_pathspec_magic(worktree):
    nested = make_repository(worktree / ":(tool)", {"kept": "x"})
    write_files(nested, {"ignored.log": "x"})
    candidate = await take(worktree)
    assert run_git(worktree, "diff", "--name-only", candidate.start, candidate.head) == ":(tool)/kept"


async def test_a_named_git_crypt_key_must_be_set_up_too(repository):
    commit(repository, {".gitattributes": "*.vault filter=git-crypt-team\n"})
    run_git(repository, "crypt", "init")
    with pytest.raises(KnownError) as caught:
        await require_filters(repository, ["a.vault"])
    assert "git-crypt-team" in caught.value.in_english()
    run_git(repository, "crypt", "init", "--key-name", "team")
    await require_filters(repository, ["a.vault"])


async def test_work_lands_in_a_sha256_repository(tmp_path):
    repository = tmp_path / "repository"
    run_git(tmp_path, "init", "--object-format=sha256", "-b", "main", repository)
    commit(repository, {"a.txt": "one\n"})
    folder = tmp_path / "T1"
    await create_worktree(repository, folder, "main", branch="task")
    write_files(folder, {"a.txt": None, "work": "done\n"})
    candidate = await take(folder)
    assert [file.path for file in (await read_diff(repository, candidate.start, candidate.head)).files] == [
        "a.txt",
        "work",
    ]
    tip = commit(repository, {"b.txt": "two\n"})
    new = await prepare_landing(repository, tip, candidate, "rebase", Messages("Work", "Merge"))
    assert await land(repository, "main", tip, new)
    assert run_git(repository, "ls-files").split() == ["b.txt", "work"]
