import pytest

from quarterdeck.api.methods.tasks import AcceptTask, GetDiff, MergeTask
from tests.support.engine import refused
from tests.support.repositories import run_git
from tests.support.tasks import rule, writes

# Every name that a `*.uses` file lists must be defined in names.txt.
CHECK = (
    'for name in $(cat *.uses); do grep -qx "$name" names.txt || { echo "ERROR: $name is undefined"; exit 1; }; done'
)


@pytest.mark.slow
async def test_six_tasks_each_end_in_the_right_state_with_the_right_explanation(deck, crew):
    files = {"names.txt": "total\n", "till.uses": "total\n", "title.txt": "Shop\n"}
    await deck.add_project(files, check=CHECK, check_retries=1, max_workers=6)
    await deck.say("Hello")
    rename = {"names.txt": "sum\n", "till.uses": "sum\n", "title.txt": "Market\n"}
    clean = await crew.start("Rename total", *writes(rename))
    failing = await crew.start("Use tax", *writes({"tax.uses": "tax\n"}), {"say": "All tests pass."})
    conflicting = await crew.start("Retitle", *writes({"title.txt": "Store\n"}))
    clashing = await crew.start("Add a receipt", *writes({"receipt.uses": "total\n"}))
    dependent = await crew.start("Add a report", *writes({"report.uses": "sum\n"}), after=[clean.id])
    idle = await crew.start("Fix the bug", {"say": "Fixed!"})
    board = await deck.settle()

    assert [(card.task.id, card.reason.code) for card in board.needs_you] == [(failing.id, "CHECK_FAILED")]
    assert not (await crew.get(failing)).check.passed
    _, retry = await crew.told(failing)
    assert "ERROR: tax is undefined" in retry
    assert (await crew.card(idle)).reason.code == "no_changes"
    assert str((await crew.get(conflicting)).warnings[0]) == "T1 also changes title.txt"
    for task in (clean, conflicting, clashing, dependent):
        task = await crew.get(task)
        assert (task.state, task.check.passed) == ("finished", True)
        assert task.check.commit == run_git(deck.repository, "rev-parse", task.branch)
    assert [file.path for file in (await crew.call(GetDiff, dependent)).files] == ["report.uses"]
    results = {
        item.task: item.summary.code for wake in await crew.wakes() for item in wake.wake if item.kind == "result"
    }
    assert results == dict.fromkeys(["T3", "T5"], "result_finished") | {
        "T1": "result",  # each of these two names the other in a clash
        "T4": "result",
        "T2": "result_not_mergeable",
        "T6": "result_unchanged",
    }

    with refused("MERGE_PREDECESSOR_FIRST"):
        await crew.call(MergeTask, dependent)
    with refused("NOTHING_TO_MERGE"):
        await crew.call(MergeTask, idle)
    assert (await crew.call(AcceptTask, idle)).state == "accepted"
    await crew.call(MergeTask, clean)
    landed = (await crew.call(MergeTask, dependent)).merge_commit
    assert (await crew.get(clashing)).evidence.stale

    crew.script(
        rule("with conflicts in: title.txt", {"gate": "fix"}, *writes({"title.txt": "Market store\n"})),
        rule("ERROR: total is undefined", {"gate": "fix"}, *writes({"receipt.uses": "sum\n"})),
    )
    with refused("MERGE_CONFLICT") as conflict:
        await crew.call(MergeTask, conflicting)
    assert conflict.value.params["files"] == "title.txt"
    with refused("MERGED_CHECK_FAILED"):
        await crew.call(MergeTask, clashing)
    assert run_git(deck.repository, "rev-parse", "main") == landed
    assert [(await crew.get(task)).warnings[-1].code for task in (conflicting, clashing)] == [
        "returned_conflict",
        "returned_merged_check",
    ]

    deck.agent.open_gate("fix")
    await deck.settle()
    for task in (conflicting, clashing):
        assert ((await crew.get(task)).evidence.files, (await crew.get(task)).warnings) == (1, [])
        await crew.call(MergeTask, task)
    assert [(deck.repository / name).read_text() for name in ("title.txt", "receipt.uses")] == [
        "Market store\n",
        "sum\n",
    ]
    assert not (deck.repository / "tax.uses").exists()
    board = await deck.settle()
    assert ([card.task.id for card in board.needs_you], len(board.done)) == ([failing.id], 5)
    on_branches = [line for line in run_git(deck.repository, "worktree", "list").splitlines() if line.endswith("]")]
    assert len(on_branches) == 2  # the person's and T2's; check folders and the coordinator's are detached
