import pytest

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos import landing
from quarterdeck.repos.candidates import begin_taking_in
from quarterdeck.repos.diffs import changed_paths
from quarterdeck.repos.inspection import inspect_repository
from quarterdeck.repos.landing import land
from quarterdeck.repos.landing_commits import Messages, prepare_landing
from quarterdeck.repos.merges import Change, prepare_revert, trial_landing
from quarterdeck.repos.remotes import fetch_branch, push_commit
from quarterdeck.repos.worktrees import create_worktree
from tests.support.candidates import REFS, take
from tests.support.repositories import commit, make_repository, run_git, write_files


def tip(folder, name="main"):
    return run_git(folder, "rev-parse", name)


async def merge(repository, head, method="merge", start=None):
    base = tip(repository)
    change = Change(start or run_git(repository, "merge-base", base, head), head)
    result = await prepare_landing(repository, base, change, method, Messages("Work", "Merge the work"))
    assert await land(repository, "main", base, result)
    return base, result


def local_state(folder):
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts}
    return files, run_git(folder, "ls-files", "--stage"), tip(folder)


@pytest.mark.parametrize(
    ("method", "history"),
    [
        ("merge", ["Merge the work", "Base moved", "Begin"]),
        ("squash", ["Work", "Base moved", "Begin"]),
        ("rebase", ["Second", "First", "Base moved", "Begin"]),
    ],
)
async def test_a_merge_keeps_staged_and_unstaged_edits_and_can_be_reverted(repository, worktree, method, history):
    commit(worktree, {"a.txt": "task\n"}, "First")
    head = commit(worktree, {"new.txt": "new\n"}, "Second")
    commit(repository, {"c.txt": "base\n"}, "Base moved")
    write_files(repository, {"b.txt": "staged\n"})
    run_git(repository, "add", "b.txt")
    write_files(repository, {"b.txt": "unstaged\n", "mine.txt": "untracked"})
    run_git(repository, "config", "merge.autoStash", "true")
    before, after = await merge(repository, head, method)
    assert run_git(repository, "log", "--first-parent", "--format=%s").splitlines() == history
    assert (repository / "a.txt").read_text() == "task\n"
    assert await land(repository, "main", after, await prepare_revert(repository, after, before, after, "T1"))
    assert await changed_paths(repository, before, "main") == []
    assert run_git(repository, "status", "--porcelain").splitlines() == ["MM b.txt", "?? mine.txt"]
    assert run_git(repository, "show", ":b.txt") == "staged"


@pytest.mark.parametrize(
    ("edit", "command", "named"),
    [
        ({"a.txt": "mine"}, None, "a.txt"),
        ({"a.txt": "mine"}, ("add", "a.txt"), "a.txt"),
        ({"a.txt": None}, None, "a.txt"),
        ({"a.txt": "mine"}, ("update-index", "--assume-unchanged", "a.txt"), "a.txt"),
        ({"a.txt": "mine"}, ("update-index", "--skip-worktree", "a.txt"), "a.txt"),
        ({"docs/new.txt": "untracked"}, None, "docs/new.txt"),
        ({"docs": "a file where a folder comes"}, None, "docs"),
        ({".env": "ignored"}, None, ".env"),
        ({"build/notes": "ignored, in a folder where a file comes"}, None, "build"),
    ],
)
async def test_a_local_edit_in_the_way_is_named_and_untouched(repository, worktree, edit, command, named):
    write_files(worktree, {"a.txt": "task\n", "docs/new.txt": "", ".env": "", "build": ""})
    run_git(worktree, "add", "--force", ".")
    head = commit(worktree, {})
    write_files(repository, edit)
    if command:
        run_git(repository, *command)
    before = local_state(repository)
    with pytest.raises(KnownError) as caught:
        await merge(repository, head)
    assert (caught.value.code, caught.value.params) == (
        "LOCAL_CHANGES_IN_THE_WAY",
        {"folder": str(repository), "files": named},
    )
    assert local_state(repository) == before


async def test_the_base_may_be_checked_out_elsewhere_or_nowhere(repository, worktree, tmp_path):
    run_git(repository, "switch", "-c", "feature")
    await merge(repository, commit(worktree, {"a.txt": "first\n"}))
    assert ((repository / "a.txt").read_text(), run_git(repository, "show", "main:a.txt")) == ("one\n", "first")
    run_git(repository, "worktree", "add", tmp_path / "other", "main")
    head = commit(worktree, {"a.txt": "second\n"})
    write_files(tmp_path / "other", {"a.txt": "mine"})
    with pytest.raises(KnownError, match=r"other are in the way: a\.txt"):
        await merge(repository, head)
    run_git(tmp_path / "other", "restore", "a.txt")
    await merge(repository, head)
    assert (tmp_path / "other/a.txt").read_text() == "second\n"


async def test_nothing_lands_on_a_base_that_moved_or_is_being_rebased(repository, worktree):
    old, head = tip(repository), commit(worktree, {"a.txt": "task\n"})
    moved = commit(repository, {"a.txt": "base\n"})
    assert not await land(repository, "main", old, head)
    run_git(repository, "rebase", "task", check=False)
    with pytest.raises(KnownError, match="unfinished"):
        await land(repository, "main", moved, head)
    assert tip(repository) == moved


async def test_a_landing_cut_short_after_the_files_is_finished(repository, worktree):
    head = commit(worktree, {"a.txt": "task\n", "new.txt": ""})
    run_git(repository, "read-tree", "-m", "-u", "main", head)
    await merge(repository, head)
    assert run_git(repository, "status", "--porcelain") == ""


@pytest.mark.parametrize("method", ["merge", "rebase"])
async def test_a_conflict_is_resolved_in_the_worktree_and_markers_are_never_committed(repository, worktree, method):
    start, head = tip(repository), commit(worktree, {"a.txt": "task\n"})
    base = commit(repository, {"a.txt": "base\n", "c.txt": ""})
    first = Change(start, head)
    assert (await trial_landing(repository, base, [first])).conflicts == ["a.txt"]
    await begin_taking_in(worktree, REFS, first, base)
    with pytest.raises(KnownError, match=r"markers are still in a\.txt"):
        await take(worktree, first)
    write_files(worktree, {"a.txt": "both\n"})
    second = await take(worktree, first)
    assert (second.start, await changed_paths(repository, second.start, second.head)) == (base, ["a.txt"])
    await merge(repository, second.head, method)
    assert (repository / "a.txt").read_text() == "both\n"


@pytest.mark.parametrize("method", ["squash", "rebase"])
async def test_work_on_top_of_a_rewritten_predecessor_does_not_conflict_with_it(repository, worktree, method):
    first = commit(worktree, {"a.txt": "first\n"})
    second = commit(worktree, {"a.txt": "second\n"})
    commit(repository, {"c.txt": ""})
    await merge(repository, first, method)
    await merge(repository, second, method, start=first)
    assert (repository / "a.txt").read_text() == "second\n"
    assert run_git(repository, "rev-list", "--merges", "main") == ""


def shaped(shape, source, folder):
    """The checkout that the person would add."""
    match shape:
        case "shallow":
            commit(source, {"later.txt": ""})
            run_git(source, "clone", "--depth=1", source.as_uri(), folder)
        case "separate git folder":
            run_git(source, "clone", f"--separate-git-dir={folder}.git", source, folder)
        case "worktree of a bare repository":
            run_git(source, "clone", "--bare", source, f"{folder}.git")
            run_git(f"{folder}.git", "worktree", "add", folder, "main")
        case "submodule":
            run_git(make_repository(folder), "submodule", "add", source, "inner")
            return folder / "inner"
        case "sha256 with CRLF":
            run_git(source, "init", "-b", "main", "--object-format=sha256", folder)
            run_git(folder, "config", "core.autocrlf", "true")
            commit(folder, {"a.txt": "one\r\n"})
        case "sparse":
            run_git(source, "clone", source, folder)
            run_git(folder, "sparse-checkout", "set", "--sparse-index", "other")
    return folder


@pytest.mark.parametrize(
    "shape",
    ["shallow", "separate git folder", "worktree of a bare repository", "submodule", "sha256 with CRLF", "sparse"],
)
async def test_work_lands_in_a_repository_of_any_shape(repository, tmp_path, shape):
    root = (await inspect_repository(shaped(shape, repository, tmp_path / "shaped"))).root
    await create_worktree(root, tmp_path / "w", tip(root), branch="task")
    write_files(tmp_path / "w", {"a.txt": "task\n", "src/new.txt": ""})
    before, after = await merge(root, (await take(tmp_path / "w")).head)
    assert await changed_paths(root, before, after) == ["a.txt", "src/new.txt"]
    assert ((root / "a.txt").read_text(), run_git(root, "status", "--porcelain")) == ("task\n", "")


async def test_a_signing_key_that_fails_does_not_hold_up_a_merge(repository, worktree):
    head = commit(worktree, {"a.txt": "task\n"})
    run_git(repository, "config", "commit.gpgSign", "true")
    run_git(repository, "config", "gpg.program", "false")
    await merge(repository, head)
    assert (repository / "a.txt").read_text() == "task\n"


async def test_a_push_explains_no_remote_and_a_rejection(repository, worktree, tmp_path):
    head = commit(worktree, {"a.txt": "task\n"})
    with pytest.raises(KnownError, match="has no remote"):
        await push_commit(repository, head, "task", "main")
    run_git(repository, "remote", "add", "origin", tmp_path / "remote.git")
    with pytest.raises(KnownError, match="could not be pushed"):
        await push_commit(repository, head, "task", "main")
    run_git(tmp_path, "init", "--bare", "remote.git")
    await push_commit(repository, head, "task", "main")
    run_git(worktree, "commit", "--amend", "-m", "Rewritten")
    with pytest.raises(KnownError, match="rejected the push"):
        await push_commit(repository, run_git(worktree, "rev-parse", "HEAD"), "task", "main")
    assert await fetch_branch(repository, "task") == head


@pytest.mark.parametrize(
    "command",
    [("switch", "--create", "side"), ("switch", "--detach"), ("switch", "other"), ("reset", "--keep", "HEAD~1")],
)
async def test_a_landing_leaves_alone_what_the_person_turns_to_just_before_it(
    repository, worktree, monkeypatch, command
):
    run_git(repository, "switch", "--create", "other")
    commit(repository, {"other.txt": "other\n"}, "Elsewhere")
    run_git(repository, "switch", "main")
    base = commit(repository, {"c.txt": "base\n"}, "Base moved")
    change = Change(tip(worktree, "HEAD"), commit(worktree, {"a.txt": "task\n"}, "Work"))
    result = await prepare_landing(repository, base, change, "squash", Messages("Work", "Work"))
    write_files(repository, {"staged.txt": "staged\n"})
    run_git(repository, "add", "staged.txt")
    left = []
    keep_originals = landing.keep_originals

    async def keep_and_turn(*given):
        await keep_originals(*given)
        run_git(repository, *command)
        left.append((local_state(repository), tip(repository, "HEAD")))

    monkeypatch.setattr(landing, "keep_originals", keep_and_turn)
    assert not await land(repository, "main", base, result)
    assert [(local_state(repository), tip(repository, "HEAD"))] == left
