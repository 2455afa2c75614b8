import asyncio
import shutil

import pytest

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.by_products import expect_by_products, note_by_products
from quarterdeck.repos.leftovers import at_risk, note_outputs
from quarterdeck.repos.readonly import refresh_checkout, remove_checkout, undo_changes
from quarterdeck.repos.snapshots import snapshot
from quarterdeck.repos.worktrees import create_worktree, registration, remove_worktree, unused_branch
from tests.support.candidates import take
from tests.support.repositories import commit, make_repository, run_git, write_files


def files_of(folder, revision):
    return set(run_git(folder, "ls-tree", "-r", "-z", "--name-only", revision).split("\0")) - {""}


def add_submodule(repository, tmp_path):
    inner = make_repository(tmp_path / "inner", {"deep.txt": "deep"})
    library = make_repository(tmp_path / "library", {"lib.txt": "lib"})
    run_git(library, "submodule", "add", inner, "inner")
    commit(library, {})
    run_git(repository, "submodule", "add", library, "lib")
    run_git(repository, "submodule", "update", "--init", "--recursive")
    commit(repository / "lib", {"unpushed.txt": "new"})
    commit(repository, {})
    shutil.rmtree(library)


async def test_a_worktree_is_complete_though_the_persons_is_sparse(repository, tmp_path):
    commit(repository, {"kept/a": "", "left-out/b": ""})
    run_git(repository, "sparse-checkout", "set", "kept")
    await create_worktree(repository, tmp_path / "w", "main", branch="task")
    assert (tmp_path / "w/left-out/b").exists()
    assert run_git(tmp_path / "w", "status", "--porcelain") == ""
    assert run_git(repository, "sparse-checkout", "list") == "kept"


async def test_submodules_come_from_the_persons_copy_and_work_in_them_is_at_risk(repository, tmp_path):
    add_submodule(repository, tmp_path)
    folder = tmp_path / "w"
    assert await create_worktree(repository, folder, "main", branch="task") == []
    assert (folder / "lib/unpushed.txt").exists()
    assert (folder / "lib/inner/deep.txt").exists()
    assert await at_risk(repository, folder) == []
    commit(folder / "lib", {"lib.txt": "edited"})
    assert await at_risk(repository, folder) == ["lib/"]


async def test_a_submodule_out_of_reach_is_named(repository, tmp_path):
    add_submodule(repository, tmp_path)
    run_git(repository, "submodule", "deinit", "--force", "lib")
    assert await create_worktree(repository, tmp_path / "w", "main", branch="task") == ["lib"]


async def test_filters_such_as_lfs_run_and_a_failed_checkout_leaves_nothing(repository, tmp_path):
    tip = commit(repository, {".gitattributes": "*.big filter=store\n", "x.big": "pointer"})
    run_git(repository, "config", "filter.store.required", "true")
    run_git(repository, "config", "filter.store.smudge", "false")
    with pytest.raises(KnownError, match="store"):
        await create_worktree(repository, tmp_path / "w", tip, branch="task")
    assert not (tmp_path / "w").exists()
    assert run_git(repository, "branch", "--list", "task") == ""
    assert await registration(repository, tmp_path / "w") is None
    run_git(repository, "config", "filter.store.smudge", "tr a-z A-Z")
    await create_worktree(repository, tmp_path / "w", tip, branch="task")
    assert (tmp_path / "w/x.big").read_text() == "POINTER"


async def test_a_half_made_worktree_is_made_again_and_a_used_one_is_kept(repository, tmp_path):
    folder = tmp_path / "w"
    half = ("--no-checkout", "--lock", "--reason=Quarterdeck is making this worktree")
    run_git(repository, "worktree", "add", *half, "-b", "task", folder)
    await create_worktree(repository, folder, "main", branch="task")
    write_files(folder, {"work.txt": "mine", ".git": None})
    await create_worktree(repository, folder, "main", branch="task")
    assert run_git(folder, "status", "--porcelain") == "?? work.txt"
    shutil.rmtree(await registration(repository, folder))
    with pytest.raises(KnownError, match="left alone"):
        await create_worktree(repository, folder, "main", branch="task")
    assert (folder / "work.txt").exists()


async def test_worktrees_are_made_side_by_side_and_removed_one_by_one(repository, tmp_path):
    await asyncio.gather(*(create_worktree(repository, tmp_path / f"w{n}", "main", branch=f"t/{n}") for n in range(5)))
    (tmp_path / "w1").rename(tmp_path / "unplugged")
    await remove_worktree(repository, tmp_path / "w0")
    assert len(run_git(repository, "worktree", "list").splitlines()) == 5
    assert [await unused_branch(repository, name) for name in ("t/0", "t", "main/x")] == ["t/0-2", "t-2", "main-x"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
async def test_included_files_are_copied_and_never_committed(repository, tmp_path, encoding):
    listing = "# 本地\r\n.env\r\n\r\n配置.json".encode(encoding)
    write_files(repository, {".worktreeinclude": listing, ".env": "KEY=1", "配置.json": "{}", "other.log": ""})
    folder = tmp_path / "w"
    await create_worktree(repository, folder, "main", branch="task")
    assert [(folder / name).exists() for name in (".env", "配置.json", "other.log")] == [True, True, False]
    assert await at_risk(repository, folder) == []
    write_files(folder, {".gitignore": None, ".env": "KEY=2"})
    run_git(folder, "add", ".env")
    await snapshot(folder, "refs/saved", "Saved")
    await take(folder)
    assert run_git(folder, "log", "--all", "--format=%h", "--", ".env", "配置.json") == ""
    assert await at_risk(repository, folder) == [".env"]


async def test_the_turns_commit_survives_hooks_signing_locks_and_no_identity(repository, worktree):
    for hook in ("pre-commit", "reference-transaction", "post-index-change"):
        write_files(repository, {f".git/hooks/{hook}": f"#!/bin/sh\ntouch '{repository}/ran'\nexit 1\n"})
    run_git(worktree, "update-index", "--assume-unchanged", "b.txt")
    for hook in (repository / ".git/hooks").iterdir():
        hook.chmod(0o755)
    run_git(repository, "config", "commit.gpgSign", "true")
    (await registration(repository, worktree) / "index.lock").touch()
    odd = ["-rf", "$(x) *", "新\n行", "caf\udce9"]
    write_files(worktree, {"a.txt": None, "b.txt": "edited", "x.log": "", **dict.fromkeys(odd, "x")})
    first = await take(worktree, message="--amend")
    assert not (repository / "ran").exists()
    assert files_of(worktree, "task") == {".gitignore", "b.txt", *odd}
    assert run_git(worktree, "show", "task:b.txt") == "edited"
    assert run_git(worktree, "status", "--porcelain") == ""
    assert await take(worktree, first, "Again") == first


async def test_work_reaches_the_tasks_branch_wherever_head_strayed(repository, worktree):
    abandoned = commit(worktree, {"first.txt": ""})
    run_git(worktree, "checkout", "--ignore-other-worktrees", "main")
    write_files(worktree, {"second.txt": ""})
    await take(worktree)
    assert "second.txt" in files_of(worktree, "task") - files_of(worktree, "main")
    assert run_git(worktree, "branch", "--show-current") == "task"
    assert run_git(worktree, "for-each-ref", "--contains", abandoned)


async def test_a_nested_repositorys_files_are_committed_and_its_history_is_at_risk(repository, worktree):
    run_git(worktree, "init", "tool")
    write_files(worktree, {"tool/main.rs": "", "tool/out.log": "noise"})
    await take(worktree)
    assert files_of(worktree, "task") - files_of(worktree, "main") == {"tool/main.rs"}
    assert await at_risk(repository, worktree) == ["tool/.git", "tool/out.log"]


async def test_a_snapshot_holds_commit_staged_edit_and_untracked_and_changes_nothing(worktree):
    head = commit(worktree, {"c.txt": "committed"})
    write_files(worktree, {"a.txt": "staged"})
    run_git(worktree, "add", "a.txt")
    write_files(worktree, {"a.txt": "edited", "new.txt": "untracked"})
    before = run_git(worktree, "status", "--porcelain")
    await snapshot(worktree, "refs/saved", "Saved")
    shown = [run_git(worktree, "show", f"refs/saved{what}") for what in (":a.txt", "^2:a.txt", ":new.txt")]
    assert shown == ["edited", "staged", "untracked"]
    assert (run_git(worktree, "status", "--porcelain"), run_git(worktree, "rev-parse", "HEAD")) == (before, head)


async def test_ignored_files_are_at_risk_unless_a_command_made_them(repository, worktree):
    write_files(worktree, {"notes.log": "by hand", "__pycache__/a.pyc": ""})
    await expect_by_products(worktree)
    write_files(worktree, {"build/a.o": "", "build/b.o": ""})
    await note_by_products(worktree)
    write_files(worktree, {"build/b.o": "patched by hand"})
    assert await at_risk(repository, worktree) == ["build/b.o", "notes.log"]


async def test_any_change_to_the_coordinators_checkout_is_saved_and_undone(repository, tmp_path):
    add_submodule(repository, tmp_path)
    folder, tip = tmp_path / "desk" / "repo", run_git(repository, "rev-parse", "main")
    await refresh_checkout(repository, folder, "main")
    assert await undo_changes(repository, folder, "refs/drift/1") == []
    run_git(folder, "switch", "-c", "sneaky")
    commit(folder, {"committed.txt": "c"})
    write_files(folder, {"a.txt": "edited", "b.txt": None, "x.log": "ignored", "lib/lib.txt": "sub", ".git": None})
    paths = await undo_changes(repository, folder, "refs/drift/1")
    assert paths == ["a.txt", "b.txt", "committed.txt", "lib/lib.txt", "x.log"]
    assert run_git(repository, "show", "refs/drift/1:x.log") == "ignored"
    assert run_git(repository, "show", "refs/drift/1-in-4:lib.txt") == "sub"
    assert (run_git(folder, "status", "--porcelain", "--ignored"), run_git(folder, "rev-parse", "HEAD")) == ("", tip)


async def test_the_coordinators_checkout_follows_the_base_without_dropping_a_change(repository, tmp_path):
    folder = tmp_path / "desk" / "repo"
    await refresh_checkout(repository, folder, "main")
    write_files(folder, {"unseen.txt": "kept"})
    commit(repository, {"a.txt": "newer"})
    await refresh_checkout(repository, folder, "main")
    assert (folder / "a.txt").read_text() == "newer"
    assert run_git(repository, "log", "--all", "--format=%h", "--", "unseen.txt")
    assert await undo_changes(repository, folder, "refs/drift/1") == []
    await remove_checkout(repository, folder)
    assert len(run_git(repository, "worktree", "list").splitlines()) == 1


async def test_caches_and_the_checks_own_outputs_are_no_loss_until_somebody_edits_them(repository, worktree, tmp_path):
    cache = {".pytest_cache/.gitignore": "*\n", ".pytest_cache/v/cache/nodeids": "[]"}
    write_files(worktree, cache | {"build/app.js": "built", "build/notes.txt": "mine"})
    write_files(tmp_path / "checked", {"build/app.js": "built"})
    await note_outputs(repository, worktree, tmp_path / "checked")
    assert await at_risk(repository, worktree) == ["build/notes.txt"]
    write_files(worktree, {"build/app.js": "mended by hand"})
    assert await at_risk(repository, worktree) == ["build/app.js", "build/notes.txt"]
