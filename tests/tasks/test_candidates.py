from pathlib import Path

import pytest

from quarterdeck.api.methods.tasks import ArchiveTask, GetDiff, MergeTask, RecheckTask
from tests.support.engine import until
from tests.support.repositories import run_git, write_files
from tests.support.tasks import rule, writes

GIT = "git -c user.name=W -c user.email=w@example.com"


async def follow_up(deck, crew, task, *steps):
    text = f"Follow-up {len(crew.rules)}."
    crew.script(rule(text, *steps))
    await deck.send(task.conversation, text)
    await deck.settle()
    return await crew.get(task)


def left_out(task):
    return {each.text.key.removeprefix("left_out."): each.text.params for each in task.findings if each.holds}


async def test_a_secret_removed_in_review_stays_in_its_checkpoint_alone(deck, crew):
    await deck.add_project()
    task = await crew.finish("Work", {"a.txt": "a", "keys": "made-up-token"})
    task = await follow_up(deck, crew, task, {"run": "rm keys"})
    await crew.call(MergeTask, task)
    assert "made-up-token" not in run_git(deck.repository, "log", "--patch", "main")
    checkpoint = f"refs/quarterdeck/tasks/T1-{task.conversation}/turns/1"
    assert run_git(deck.repository, "show", f"{checkpoint}:keys") == "made-up-token"


async def test_the_card_says_where_work_is_that_the_candidate_lacks(deck, crew):
    await deck.add_project({"README.md": "", ".gitignore": "lib/\ndist/\n"})
    side = f"git switch -qc side; echo s > side.txt; git add side.txt; {GIT} commit -qm Side; git switch -q -"
    stash = f"echo stashed > README.md; {GIT} stash -q"
    task = await crew.start(
        "Work", {"run": f"{side}; {stash}"}, *writes({"a.txt": "a", "lib/helper.py": "", "dist/app.js": ""})
    )
    await deck.settle()
    found = left_out(await crew.get(task))
    assert (sorted(found), found["ignored"]["files"]) == (["aside", "ignored", "stash"], "lib/helper.py")
    assert run_git(deck.repository, "show", found["aside"]["commit"] + ":side.txt") == "s"
    assert run_git(deck.repository, "show", found["stash"]["commit"] + ":README.md") == "stashed"

    mend = "git stash pop -q; git checkout side side.txt; git add -f lib"
    assert left_out(await follow_up(deck, crew, task, {"run": mend})) == {}
    found = left_out(await follow_up(deck, crew, task, {"run": "git reset -q --hard main"}))
    assert run_git(deck.repository, "show", found["undone"]["commit"] + ":a.txt") == "a"


async def test_the_persons_stash_is_put_back_when_a_worker_pops_it(deck, crew):
    await deck.add_project()
    write_files(deck.repository, {"README.md": "half an idea\n"})
    run_git(deck.repository, "stash")
    before = run_git(deck.repository, "stash", "list")
    task = await crew.start("Work", {"run": f"{GIT} stash; git stash pop"})
    await deck.settle()
    assert (list(left_out(await crew.get(task))), run_git(deck.repository, "stash", "list")) == (["popped"], before)


async def test_work_survives_a_new_repository_in_the_worktree_and_an_archive(deck, crew):
    await deck.add_project()
    again = f"rm -rf .git; git init -q; echo precious > app.py; git add -A; {GIT} commit -qm First"
    task = await crew.start("Work", {"run": again})
    await deck.settle()
    (warning,) = (await crew.get(task)).warnings
    await crew.call(ArchiveTask, task)
    assert run_git(deck.repository, "show", f"{task.branch}:app.py") == "precious"
    assert run_git(warning.params["folder"], "log", "--format=%s") == "First"


async def test_a_file_saved_during_the_check_shows_as_uncommitted_and_is_merged(deck, crew):
    began = deck.folder / "began"
    go = deck.folder / "go"
    await deck.add_project(check=f"touch '{began}'; until test -e '{go}'; do sleep .05; done")
    task = await crew.start("Work", *writes({"a.txt": ""}))
    await until(began.exists)
    write_files(Path((await crew.get(task)).worktree), {"mine.py": "precious"})
    go.touch()
    await deck.settle()
    diff = await crew.call(GetDiff, task)
    assert (diff.uncommitted, diff.commit) == (["mine.py"], (await crew.get(task)).evidence.commit)
    await crew.call(MergeTask, task, commit=diff.commit)
    assert (deck.repository / "mine.py").read_text() == "precious"


@pytest.mark.slow
async def test_a_task_follows_its_revised_predecessor(deck, crew):
    await deck.add_project(check="true")
    first = await crew.finish("First", {"a.txt": "draft", "scratch": "x"})
    second = await crew.finish("Second", {"b.txt": "b"}, after=["T1"])
    await follow_up(deck, crew, first, {"run": "rm scratch; echo revised > a.txt"})
    second = await crew.get(second)
    assert run_git(deck.repository, "show", f"{second.check.commit}:a.txt") == "revised"
    assert [file.path for file in (await crew.call(GetDiff, second)).files] == ["b.txt"]
    await crew.call(RecheckTask, second)
    await deck.settle()
    assert (await crew.get(second)).evidence.commit == second.evidence.commit
    for task in (first, second):
        await crew.call(MergeTask, task)
    assert "scratch" not in run_git(deck.repository, "log", "--stat", "main")
