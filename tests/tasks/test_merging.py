import asyncio
from pathlib import Path

import pytest

from quarterdeck.api.methods.projects import AddRepository
from quarterdeck.api.methods.tasks import CancelTask, GetDiff, MergeTask, RecheckTask, RevertTask
from quarterdeck.domain.errors import KnownError
from tests.support.engine import refused, until
from tests.support.repositories import commit, make_repository, run_git, write_files
from tests.support.tasks import rule, writes


def history(deck):
    return run_git(deck.repository, "log", "--first-parent", "--reverse", "--format=%s").splitlines()[1:]


def holding_check(deck):
    """Passes at once in a task's own work, and together with the file `c` only once `go` exists."""
    return f"[ ! -e c ] || {{ cd {deck.folder}; touch began; until [ -e go ]; do sleep 0.05; done; }}"


async def test_two_merges_at_once_that_fail_together_never_both_land(deck, crew):
    await deck.add_project(check="! { test -e a && test -e b; }", check_retries=0)
    tasks = [await crew.start(name, *writes({name: ""})) for name in "ab"]
    await deck.settle()
    results = await asyncio.gather(*(crew.call(MergeTask, task) for task in tasks), return_exceptions=True)
    assert [each.code for each in results if isinstance(each, KnownError)] == ["MERGED_CHECK_FAILED"]
    assert len(history(deck)) == 1
    assert [card.reason.code for card in (await deck.settle()).needs_you] == ["MERGED_CHECK_FAILED"]


@pytest.mark.slow
async def test_a_chain_lands_by_rule_in_order_and_only_with_a_passed_check(deck, crew):
    await deck.add_project(auto_merge=True, merge_method="squash")
    unchecked = await crew.finish("First", {"a.txt": "first\n"})
    assert unchecked.state == "finished"
    await deck.set(check="true")
    await crew.finish("Second", {"a.txt": "second\n"}, after=["T1"])
    assert history(deck) == []
    await crew.call(MergeTask, unchecked)
    await crew.finish("Third", {"a.txt": "third\n"}, after=["T2"])
    assert history(deck) == ["First", "Second", "Third"]
    assert (deck.repository / "a.txt").read_text() == "third\n"


async def test_a_refused_merge_names_the_files_and_can_be_tried_again_then_reverted_and_redone(deck, crew):
    await deck.add_project()
    task = await crew.finish("Retitle", {"README.md": "# Market\n"})
    readme = deck.repository / "README.md"
    readme.write_text("mine")
    with refused("LOCAL_CHANGES_IN_THE_WAY") as caught:
        await crew.call(MergeTask, task)
    assert (caught.value.params["files"], readme.read_text()) == ("README.md", "mine")
    run_git(deck.repository, "restore", ".")
    with refused("NOT_MERGED"):
        await crew.call(RevertTask, task)
    merged = await crew.call(MergeTask, task)
    assert (await crew.call(MergeTask, task)).merge_commit == merged.merge_commit
    reverted = await crew.call(RevertTask, task)
    assert (reverted.warnings[0].code, readme.read_text()) == ("reverted", "# Shop\n")
    await crew.call(RecheckTask, task)
    await deck.settle()
    await crew.call(MergeTask, task)
    assert readme.read_text() == "# Market\n"


@pytest.mark.slow
async def test_a_merged_task_can_be_asked_about_and_can_do_more(deck, crew):
    await deck.add_project(merge_method="squash")
    task = await crew.finish("Work", {"a.txt": "one\n"})
    await crew.call(MergeTask, task)
    await deck.send(task.conversation, "Why so?")
    await deck.settle()
    assert ((await crew.get(task)).state, Path(task.worktree).exists()) == ("merged", False)
    crew.script(rule("More", *writes({"a.txt": "two\n"})))
    await deck.send(task.conversation, "More please")
    await deck.settle()
    assert "-one\n+two" in (await crew.call(GetDiff, task)).files[0].patch
    await crew.call(MergeTask, task)
    assert (deck.repository / "a.txt").read_text() == "two\n"


async def test_only_the_reviewed_commit_is_merged_and_the_persons_edits_are_checked(deck, crew):
    await deck.add_project(check="! grep -q broken a.txt", check_retries=0)
    task = await crew.finish("Work", {"a.txt": "fine\n"})
    write_files(task.worktree, {"a.txt": "broken\n"})
    with refused("MOVED_ON"):
        await crew.call(MergeTask, task, commit=task.evidence.commit)
    await deck.settle()
    assert not (await crew.get(task)).check.passed
    with refused("MERGED_CHECK_FAILED"):
        await crew.call(MergeTask, task)
    write_files(task.worktree, {"a.txt": "mended\n"})
    diff = await crew.call(GetDiff, task)
    assert (diff.uncommitted, run_git(task.worktree, "status", "--porcelain")) == (["a.txt"], " M a.txt")
    check = (await crew.call(MergeTask, task, commit=diff.commit)).check
    assert (check.passed, run_git(deck.repository, "show", f"{check.commit}:a.txt")) == (True, "mended")
    assert (deck.repository / "a.txt").read_text() == "mended\n"


async def test_a_merge_survives_a_restart_and_a_base_that_moves_and_can_be_cancelled(deck, crew):
    await deck.add_project(check=holding_check(deck))
    first, second = [await crew.start(name, *writes({name: ""})) for name in "ab"]
    await deck.settle()
    commit(deck.repository, {"c": ""}, "Mine")
    began = deck.folder / "began"

    merging = asyncio.create_task(crew.call(MergeTask, first))
    await until(began.exists)
    await crew.call(CancelTask, first)
    with refused("MERGE_WITHDRAWN"):
        await merging
    began.unlink()
    merging = asyncio.create_task(crew.call(MergeTask, second))
    await until(began.exists)
    merging.cancel()
    await deck.stop()
    began.unlink()
    await deck.start()
    await until(began.exists)
    commit(deck.repository, {"d": ""}, "Mine too")
    (deck.folder / "go").touch()
    await deck.settle()
    assert history(deck) == ["Mine", "Mine too", 'Merge "b"']


async def test_each_task_works_in_the_repository_that_it_names(deck, crew):
    await deck.add_project()
    site = make_repository(deck.folder / "site", branch="trunk")
    await deck.call(AddRepository(project="shop", source=str(site)))
    await crew.start("Shop", *writes({"a.txt": "shop"}))
    task = await crew.finish("Site", {"a.txt": "site"}, repository="site", after=["T1"])
    assert task.warnings == []
    await crew.call(MergeTask, task)
    assert ((site / "a.txt").read_text(), history(deck)) == ("site", [])


async def test_an_included_file_that_the_worker_committed_stays_out_of_the_bases_history(deck, crew):
    await deck.add_project({".worktreeinclude": ".env\n", ".gitignore": ".env\n"})
    (deck.repository / ".env").write_text("KEY=a-secret-value\n")
    own_commit = "git add --force .env a.txt && git -c user.name=W -c user.email=w@example.com commit -m Mine"
    task = await crew.start("Careless", {"write": "a.txt", "text": "a"}, {"run": own_commit})
    await deck.settle()
    assert "a-secret-value" in run_git(deck.repository, "log", "--patch", "--all")
    await crew.call(MergeTask, task)
    assert (deck.repository / "a.txt").exists()
    assert "a-secret-value" not in run_git(deck.repository, "log", "--patch", "main")
