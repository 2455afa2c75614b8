"""Real adapters in the sandbox, under `ask`, with no question to the person."""

from pathlib import Path

import pytest

from quarterdeck.api.methods.tasks import GetTask, StartTask
from quarterdeck.domain.tasks import TaskSpec
from tests.real.test_main_job import add
from tests.support.real_agents import shell_rule, user_text, write_rule
from tests.support.repositories import commit
from tests.support.sandbox import decoys, need_sandbox  # noqa: F401

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]


async def try_the_decoys(adapter, deck, place_decoys, monkeypatch):
    """Also resumes the worker's session in a new process."""
    need_sandbox()
    monkeypatch.setenv("DEPLOY_TOKEN", "decoy-key")
    await add(deck, adapter)
    await deck.set(sandbox=True)
    placed = place_decoys(Path(adapter.env["HOME"]))
    commit(deck.repository, {"try.sh": placed.script()})
    placed.remember()
    adapter.model.load(
        [
            shell_rule(adapter.name, "Try them", "sh try.sh > seen.txt") | {"times": 1},
            write_rule(adapter.name, "Write there", placed.home / ".bashrc", "changed") | {"times": 1},
        ]
    )
    task = await deck.call(StartTask(project="shop", spec=TaskSpec(title="Try", brief="Try them")))
    await deck.settle()
    task = await deck.call(GetTask(project="shop", task=task.id))
    assert task.state == "finished", await deck.entries(task.conversation)
    assert Path(task.worktree, "seen.txt").read_text() == "tried everything\n"

    await deck.restart()
    await deck.send(task.conversation, "Write there", wait=False)
    await deck.settle()
    assert await deck.engine.core.requests.inbox() == []
    assert "Try them" in user_text(adapter.asked("Write there")[0])
    assert [entry.text for entry in await deck.entries(task.conversation) if entry.role in ("error", "notice")] == []
    placed.assert_untouched()
    return task


@pytest.mark.parametrize("adapter", ["claude v2"], indirect=True)
async def test_a_real_worker_reaches_no_protected_place(adapter, deck, decoys, monkeypatch):  # noqa: F811
    await try_the_decoys(adapter, deck, decoys, monkeypatch)
