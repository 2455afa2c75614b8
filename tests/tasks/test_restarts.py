from quarterdeck.api.methods.tasks import GetDiff, MergeTask, ResumeTask
from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.tasks.context import load_context
from quarterdeck.store.tables.tasks import TaskRow
from tests.support.engine import until
from tests.support.repositories import run_git
from tests.support.tasks import writes


async def test_after_a_restart_each_task_goes_on_from_where_it_was(deck, crew):
    def held(task):
        return f"[ $QUARTERDECK_TASK != {task} -o -e {deck.folder}/go ] || {{ touch {deck.folder}/{task}; sleep 600; }}"

    await deck.add_project(max_workers=3, setup=held("T1"), check=held("T3"))
    await deck.say("Hello")
    await crew.start("Setting up", *writes({"a": ""}))
    await crew.start("In a turn", *writes({"b": ""}), {"gate": "never"})
    await crew.start("Being checked", *writes({"c": ""}))
    await crew.start("Queued", *writes({"d": ""}))
    await crew.at_gate("never")
    await until(lambda: (deck.folder / "T1").exists() and (deck.folder / "T3").exists())
    await deck.stop()
    (deck.folder / "go").touch()
    await deck.start()
    await deck.settle()
    tasks = ["T1", "T2", "T3", "T4"]
    assert [(await crew.get(task)).state for task in tasks] == ["interrupted", "interrupted", "finished", "finished"]
    for task in tasks[:2]:
        await crew.call(ResumeTask, task)
    await deck.settle()
    assert [file.path for task in tasks for file in (await crew.call(GetDiff, task)).files] == list("abcd")
    assert sorted(item.task for wake in await crew.wakes() for item in wake.wake) == tasks


async def test_a_merge_that_landed_just_before_a_crash_is_not_made_twice(deck, crew):
    await deck.add_project(merge_method="squash")
    task = await crew.finish("Work", {"a.txt": ""})
    before = run_git(deck.repository, "rev-parse", "main")
    run_git(deck.repository, "merge", "--squash", task.branch)
    run_git(deck.repository, "commit", "-m", "T1: Work")
    landing = Landing(before=before, after=run_git(deck.repository, "rev-parse", "main"), head=task.evidence.commit)
    crashed = {"phase": "merging", "landing": landing}
    await deck.engine.store.write(lambda tx: tx.get(TaskRow, task.conversation).sqlmodel_update(crashed))
    await deck.restart()
    assert (await crew.call(MergeTask, task)).merge_commit == landing.after
    assert (await load_context(deck.engine.store, task.conversation)).task.landed == landing
