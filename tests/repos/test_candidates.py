import subprocess

import pytest

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.by_products import expect_by_products, note_by_products
from quarterdeck.repos.candidates import begin_taking_in
from quarterdeck.repos.merges import Change
from quarterdeck.repos.worktrees import create_worktree
from tests.support.candidates import REFS, take
from tests.support.repositories import commit, run_git, write_files


def shell(folder, script):
    named = 'git() { command git -c user.name=W -c user.email=w@example.com "$@"; }; '
    subprocess.run(["sh", "-c", named + script], cwd=folder, check=True, capture_output=True)


def shown(folder, candidate):
    return run_git(folder, "diff", "--name-only", candidate.start, candidate.head).split()


def subjects(folder, candidate):
    return run_git(folder, "log", "--reverse", "--format=%s", f"{candidate.start}..{candidate.head}").splitlines()


@pytest.mark.parametrize(
    ("script", "added"),
    [
        ("git checkout --detach main", []),
        ("git checkout --detach theirs", []),
        ("git checkout --detach main; touch loose", ["loose"]),
        ("git switch -c side main; touch c; git add c; git commit -m C; touch loose", ["c", "loose"]),
        ("git switch -c side; touch c; git add c; git commit -m C", ["c"]),
        ("git branch -m renamed; touch loose", ["loose"]),
        ("git checkout --orphan fresh; touch loose", ["loose"]),
        ("git init tool; cd tool; touch x; git add x; git commit -m X; cd ..; git add -A; git commit -m T", ["tool/x"]),
    ],
)
async def test_work_comes_back_to_the_branch_whatever_the_worker_did_to_head(repository, worktree, script, added):
    shell(repository, "git switch -c theirs; touch unrelated; git add -A; git commit -m Theirs; git switch main")
    write_files(worktree, {"work": "first turn"})
    first = await take(worktree)
    shell(worktree, script)
    second = await take(worktree, first)
    assert (second.start, shown(worktree, second)) == (first.start, [*added, "work"])
    assert run_git(worktree, "status", "--porcelain", "--branch") == "## task"
    assert await take(worktree, second) == second


async def test_own_commits_stay_and_earlier_drafts_do_not(worktree):
    write_files(worktree, {"a.txt": "one\nmore\n"})
    first = await take(worktree)
    shell(worktree, "echo most >> a.txt; git commit -am Mine; echo rest >> a.txt")
    second = await take(worktree, first, "The rest")
    assert subjects(worktree, second) == ["Mine", "The rest"]
    assert first.head not in run_git(worktree, "rev-list", second.head)


@pytest.mark.parametrize("secret", ["echo token > keys", "echo token >> a.txt"])
async def test_own_commits_are_folded_when_they_hold_what_the_diff_does_not(worktree, secret):
    shell(worktree, f"{secret}; git add -A; git commit -m Mine; rm -f keys; echo fine > a.txt; git commit -am Tidy")
    candidate = await take(worktree)
    assert subjects(worktree, candidate) == ["Work"]
    assert "token" not in run_git(worktree, "log", "--patch", candidate.head)
    assert "token" in run_git(worktree, "log", "--patch", "--all")


@pytest.mark.parametrize("how", ["git merge main", "git merge --no-commit main", "git rebase main"])
async def test_a_base_that_the_worker_took_in_is_the_new_start(repository, worktree, how):
    shell(worktree, "touch work; git add work; git commit -m Mine")
    first = await take(worktree)
    tip = commit(repository, {"theirs": ""})
    shell(worktree, how)
    second = await take(worktree, first)
    assert (second.start, shown(worktree, second), subjects(worktree, second)) == (tip, ["work"], ["Mine"])


async def test_a_dropped_commit_that_the_workers_rebase_replays_is_not_its_work(repository, tmp_path):
    commit(repository, {"dropped": "A key\n"})
    folder = tmp_path / "w"
    await create_worktree(repository, folder, "main", branch="task")
    write_files(folder, {"work": "mine"})
    first = await take(folder)
    run_git(repository, "reset", "--hard", "HEAD^")
    commit(repository, {"theirs": ""})
    shell(folder, "git rebase main")
    second = await take(folder, first)
    assert shown(folder, second) == ["work"]
    write_files(folder, {"more": "mine"})
    assert shown(folder, await take(folder, second)) == ["more", "work"]


async def test_taking_in_a_rewritten_base_drops_what_the_person_dropped(repository, tmp_path):
    commit(repository, {"dropped": ""})
    folder = tmp_path / "w"
    await create_worktree(repository, folder, "main", branch="task")
    write_files(folder, {"work": "mine"})
    first = await take(folder)
    run_git(repository, "reset", "--hard", "HEAD^")
    tip = run_git(repository, "rev-parse", "main")
    await begin_taking_in(folder, REFS, first, tip)
    second = await take(folder, first)
    assert (second.start, shown(folder, second), (folder / "dropped").exists()) == (tip, ["work"], False)
    assert await take(folder, first) == second  # as after a crash before the store was written


@pytest.mark.parametrize("then", ["true", "git add -A", "git commit -am Merge", "git reset"])
@pytest.mark.parametrize("size", [7, 32])
async def test_conflict_markers_never_reach_a_candidate(repository, worktree, then, size):
    write_files(repository, {".git/info/attributes": f"a.txt conflict-marker-size={size}\n"})
    write_files(worktree, {"a.txt": "task\n"})
    first = await take(worktree)
    await begin_taking_in(worktree, REFS, first, commit(repository, {"a.txt": "base\n"}))
    shell(worktree, then)
    with pytest.raises(KnownError, match=r"markers are still in a\.txt"):
        await take(worktree, first)


async def test_an_unfinished_rebase_is_left_as_it_is(repository, worktree):
    write_files(worktree, {"a.txt": "task\n"})
    first = await take(worktree)
    commit(repository, {"a.txt": "base\n"})
    shell(worktree, "! git rebase main")
    with pytest.raises(KnownError, match="rebase is unfinished"):
        await take(worktree, first)
    assert run_git(worktree, "rev-parse", "task") == first.head


@pytest.mark.parametrize("then", ["true", "git add -A; git commit -m All", "echo set-up > a.txt"])
async def test_what_set_up_wrote_and_linked_dependencies_are_not_work(repository, worktree, then):
    await expect_by_products(worktree)
    write_files(worktree, {"a.txt": "set-up\n", "b.txt": None, "made": ""})
    await note_by_products(worktree)
    (worktree / "node_modules").symlink_to(repository)
    shell(worktree, f"touch work; {then}")
    first = await take(worktree)
    assert shown(worktree, first) == ["work"]
    write_files(worktree, {"a.txt": "on purpose\n"})
    assert shown(worktree, await take(worktree, first)) == ["a.txt", "work"]


async def test_a_file_that_every_checkout_shows_as_changed_is_not_work(repository, tmp_path):
    commit(repository, {"dos.txt": b"line\r\n"})
    shell(repository, "echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -m Attributes")
    folder = tmp_path / "w"
    await create_worktree(repository, folder, "main", branch="task")
    shell(folder, "touch -t 200101010000 dos.txt; git status --porcelain | grep dos.txt")
    assert shown(folder, await take(folder)) == []


@pytest.mark.parametrize("how", ["git reset --hard main", "git reset --soft main"])
async def test_a_reset_to_a_base_that_went_back_shows_only_the_work(repository, worktree, how):
    commit(repository, {"dropped": ""})
    shell(worktree, "git merge main")
    first = await take(worktree)
    run_git(repository, "reset", "--hard", "HEAD^")
    shell(worktree, f"{how}; touch work")
    assert shown(worktree, await take(worktree, first)) == ["work"]


async def test_a_branch_that_an_earlier_version_left_becomes_a_candidate(repository, worktree):
    start = run_git(repository, "rev-parse", "main")
    tip = commit(repository, {"theirs": ""})
    shell(worktree, "touch work keys; git add -A; git commit -m 'T1: Work'; git merge main -m 'T1: Work'")
    shell(worktree, "git rm keys; git commit -m 'T1: Edits made in the worktree'")
    candidate = await take(worktree, Change(start, run_git(worktree, "rev-parse", "HEAD")))
    assert (candidate.start, shown(worktree, candidate), subjects(worktree, candidate)) == (tip, ["work"], ["Work"])


async def test_the_base_is_taken_in_whole_over_what_set_up_wrote(repository, worktree):
    await expect_by_products(worktree)
    write_files(worktree, {"a.txt": "set-up\n", "b.txt": None})
    await note_by_products(worktree)
    write_files(worktree, {"work": "mine"})
    first = await take(worktree)
    await begin_taking_in(worktree, REFS, first, commit(repository, {"a.txt": "base\n", "b.txt": None}))
    assert shown(worktree, await take(worktree, first)) == ["work"]
