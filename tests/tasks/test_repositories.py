"""Repositories as people have them, and what people do to them outside the app."""

import shutil
from pathlib import Path

import pytest

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.projects import AddProject, GetProject, UpdateBase
from quarterdeck.api.methods.tasks import GetDiff, MergeTask, RevertTask
from tests.support.engine import refused, until
from tests.support.repositories import commit, make_repository, run_git, write_files


async def card_becomes(deck, task, holds):
    """Reading a conversation makes the engine look at nothing, so the change must have been heard."""

    async def look():
        return holds(await deck.conversation(task.conversation))

    await until(look)


async def test_two_projects_work_in_their_own_folders_of_one_repository(deck, crew):
    make_repository(deck.repository, {"apps/web/index.js": "1\n", "apps/api/main.py": "1\n"})
    await deck.call(AddAgent(name="scripted", command=deck.agent.command()))
    await deck.call(AddProject(source=str(deck.repository / "apps/web"), name="shop"))
    other = await deck.call(AddProject(source=str(deck.repository / "apps/api")))
    assert (other.name, other.repositories[0].folder) == ("api", "apps/api")
    assert (await deck.call(GetProject(project=str(deck.repository / "apps/api")))).id == other.id
    with refused("PROJECT_EXISTS"):
        await deck.set(folder="apps/api")
    with refused("FOLDER_NOT_INSIDE"):
        await deck.set(folder="..")
    for outside in ("/tmp/junit.xml", "../../../junit.xml"):
        with refused("TEST_REPORT_OUTSIDE"):
            await deck.set(test_report=outside)
    await deck.set(check="test -f index.js", test_report="../junit.xml")
    assert (await deck.project()).repositories[0].test_report == "../junit.xml"

    task = await crew.finish("Both", {"new.js": "2\n", "../api/main.py": "2\n"})
    assert task.check.passed
    assert [file.path for file in (await crew.call(GetDiff, task)).files] == ["apps/api/main.py", "apps/web/new.js"]


async def test_a_merge_by_hand_closes_the_task_but_part_of_one_does_not(deck, crew):
    await deck.add_project()
    merged, squashed, picked = [await crew.finish(name, {name: "1\n", f"{name}2": "2\n"}) for name in "abc"]
    commit(deck.repository, {"c": "1\n"}, "Half of it")
    run_git(deck.repository, "merge", "--no-edit", merged.branch)
    merge_commit = run_git(deck.repository, "rev-parse", "HEAD")
    run_git(deck.repository, "merge", "--squash", squashed.branch)
    commit(deck.repository, {}, "Squashed")
    commit(deck.repository, {"b": "edited since\n"})
    await card_becomes(deck, squashed, lambda card: card.lane == "done")
    assert (await crew.get(merged)).merge_commit == merge_commit
    assert (await crew.get(picked)).state == "finished"

    run_git(deck.repository, "cherry-pick", picked.branch)
    assert (await crew.get(picked)).state == "merged"
    await deck.settle()
    await crew.call(RevertTask, merged)
    assert not (deck.repository / "a").exists()
    assert (await crew.get(merged)).state == "cancelled"


async def test_work_outlives_a_repository_that_is_deleted_and_cloned_again(deck, crew):
    await deck.add_project(check="test -f kept.txt")
    task = await crew.finish("Keep", {"kept.txt": "precious\n"})
    origin = deck.folder / "origin.git"
    run_git(deck.folder, "clone", "--bare", "--single-branch", "--no-local", deck.repository, origin)
    shutil.rmtree(deck.repository)
    await card_becomes(deck, task, lambda card: card.reason.code == "REPOSITORY_MISSING")
    assert [notice.kind for notice in (await deck.project()).notices] == ["missing"]

    run_git(deck.folder, "clone", origin, deck.repository)
    await card_becomes(deck, task, lambda card: card.trouble is None)
    await deck.settle()
    await crew.call(MergeTask, task)
    assert (deck.repository / "kept.txt").read_text() == "precious\n"
    assert (await deck.project()).notices == []


async def test_a_base_behind_its_remote_is_pointed_out_and_brought_up_to_date(deck, crew):
    await deck.add_project()
    origin = deck.folder / "origin"
    run_git(deck.folder, "clone", deck.repository, origin)
    run_git(deck.repository, "remote", "add", "origin", origin)
    commit(origin, {"theirs.txt": "1\n"})
    run_git(deck.repository, "fetch", "origin")
    task = await crew.finish("Early", {"mine.txt": "1\n"})
    [notice] = (await deck.project()).notices
    assert notice.text.in_english().startswith("main is 1 commit behind origin/main")
    assert notice.text in [entry.phrase for entry in await deck.entries(task.conversation)]

    write_files(deck.repository, {"theirs.txt": "unsaved\n"})
    with refused("LOCAL_CHANGES_IN_THE_WAY"):
        await deck.call(UpdateBase(project="shop"))
    write_files(deck.repository, {"theirs.txt": None})
    await crew.call(MergeTask, task)
    run_git(deck.repository, "config", "pull.rebase", "true")
    with refused("BASE_DIVERGED"):
        await deck.call(UpdateBase(project="shop"))
    run_git(deck.repository, "config", "pull.rebase", "false")
    assert (await deck.call(UpdateBase(project="shop"))).notices == []
    assert {"mine.txt", "theirs.txt"} <= {path.name for path in deck.repository.iterdir()}


@pytest.mark.parametrize("set_up", [("crypt", "init"), ("lfs", "install", "--local", "--skip-repo")])
async def test_a_filtered_file_is_checked_as_it_reads_and_lands_as_it_is_stored(deck, crew, set_up):
    await deck.add_project(check="grep -q 'new words' a.vault")
    run_git(deck.repository, *set_up)
    name = "lfs" if "lfs" in set_up else "git-crypt"
    commit(deck.repository, {".gitattributes": f"*.vault filter={name}\n", "a.vault": "old words\n"})
    task = await crew.finish("Edit", {"a.vault": "new words\n"})
    commit(deck.repository, {"other.txt": "1\n"})
    await crew.call(MergeTask, task)
    await deck.settle()
    assert (deck.repository / "a.vault").read_text() == "new words\n"
    assert "new words" not in run_git(deck.repository, "cat-file", "blob", "main:a.vault")
    assert not Path(task.worktree).exists()
