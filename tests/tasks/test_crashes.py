"""States that only a killed engine, or a fault of ours, can leave."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from quarterdeck.api.methods.conversations import Delete
from quarterdeck.api.methods.tasks import ArchiveTask, GetDiff, MergeTask, ResumeTask
from quarterdeck.maintenance.backups import DATABASE_NAME
from quarterdeck.repos.by_products import expect_by_products
from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.snapshots import snapshot
from quarterdeck.store.tables.tasks import TaskRow
from tests.support.engine import refused, until
from tests.support.repositories import commit, run_git, write_files
from tests.support.tasks import writes

UNFINISHED = "Quarterdeck is making this worktree"


async def change(deck, task, **fields):
    await deck.engine.store.write(lambda tx: tx.get(TaskRow, task.conversation).sqlmodel_update(fields))


async def test_what_a_killed_check_left_behind_is_not_committed(deck, crew):
    await deck.add_project(check="true")
    task = await crew.finish("Work", {"a.txt": ""})
    await expect_by_products(Path(task.worktree))
    write_files(task.worktree, {"coverage.xml": ""})
    await change(deck, task, phase="checking")
    await deck.restart()
    await deck.settle()
    assert [file.path for file in (await crew.call(GetDiff, task)).files] == ["a.txt"]


async def test_a_half_removed_worktree_is_cleared_and_its_saved_work_comes_back(deck, crew):
    await deck.add_project()
    task = await crew.finish("Work", {"a.txt": ""})
    folder = Path(task.worktree)
    write_files(folder, {"mine.txt": "mine"})
    await change(deck, task, phase="cancelled", saved=await snapshot(folder, "refs/quarterdeck/saved", "Saved"))
    (await git_folder(folder) / "locked").write_text(UNFINISHED)
    write_files(folder, {"mine.txt": None})
    await deck.restart()
    await deck.settle()
    assert (await crew.get(task)).worktree is None and not folder.exists()
    await crew.call(ResumeTask, task)
    await deck.settle()
    assert (folder / "mine.txt").read_text() == "mine"


async def test_a_half_made_checkout_of_the_coordinator_is_cleared(deck):
    await deck.add_project()
    checkout = Path((await deck.conversation(await deck.say("Hello"))).folder, "shop")
    (await git_folder(checkout) / "locked").write_text(UNFINISHED)
    await deck.restart()
    await deck.settle()
    assert len(run_git(deck.repository, "worktree", "list").splitlines()) == 1


async def test_a_refresh_that_was_cut_short_is_not_blamed_on_the_coordinator(deck):
    await deck.add_project()
    coordinator = await deck.say("Hello")
    checkout = Path((await deck.conversation(coordinator)).folder, "shop")
    commit(deck.repository, {"new.txt": ""})
    lock = await git_folder(checkout) / "refs/worktree/quarterdeck/expected.lock"
    lock.touch()  # fails the last step
    with refused("GIT_FAILED"):
        await deck.say("Look")
    lock.unlink()
    await deck.say("Look again")
    assert (checkout / "new.txt").exists()
    assert run_git(deck.repository, "for-each-ref", "refs/quarterdeck/drift") == ""


@pytest.mark.parametrize("phase", ["finished", "merged"])
async def test_a_fault_in_recording_a_check_or_a_merge_reaches_the_card(deck, crew, caplog, phase):
    await deck.add_project()
    slip = f"BEFORE UPDATE ON tasks WHEN new.phase = '{phase}' BEGIN SELECT raise(ABORT, 'a slip'); END"
    with closing(sqlite3.connect(deck.home / DATABASE_NAME, isolation_level=None, timeout=60)) as database:
        database.execute(f"CREATE TRIGGER slip {slip}")
    task = await crew.start("Work", *writes({"a.txt": ""}))
    if phase == "merged":
        await deck.settle()
        with refused("INTERNAL"):
            await asyncio.wait_for(crew.call(MergeTask, task), 60)
    await until(lambda: "a slip" in caplog.text)
    assert [card.reason.code for card in (await deck.settle()).needs_you] == ["INTERNAL"]
    caplog.clear()


@pytest.mark.slow
async def test_the_coordinator_never_meets_a_number_twice_or_an_archived_task_as_open(deck, crew):
    await deck.add_project()
    await crew.call(ArchiveTask, await crew.finish("Shelved", {"a.txt": ""}))
    await deck.call(Delete(conversation=(await crew.finish("Deleted", {})).conversation))
    assert (await crew.finish("Next", {})).id == "T3"
    await deck.say("Hello")
    assert "T1 [finished, archived] Shelved\n" in deck.agent.prompts()[-1]
