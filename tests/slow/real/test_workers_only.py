"""The real agents that can work but cannot coordinate."""

import pytest

from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.tasks import TaskSpec
from tests.real.test_adapters import try_as_worker
from tests.real.test_main_job import BRIEF, add, merge
from tests.support.real_agents import write_rule
from tests.support.tool_server import tool_server

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]

WORKERS_ONLY = ["gemini v1", "opencode v1", "kimi v1"]


@pytest.mark.parametrize("adapter", WORKERS_ONLY, indirect=True)
async def test_an_adapter_that_cannot_coordinate_finishes_a_task(adapter, deck, passed):
    assert not (await add(deck, adapter)).can_coordinate
    adapter.model.load([write_rule(adapter.name, BRIEF, "notes.md", "hello")])
    await deck.call(StartTask(project="shop", spec=TaskSpec(title="Notes", brief=BRIEF)))
    await deck.settle()
    await merge(deck)
    passed("Main job as worker")


@pytest.mark.parametrize("adapter", WORKERS_ONLY, indirect=True)
async def test_a_worker_edits_runs_stops_and_goes_on(adapter, passed):
    with tool_server() as tools:
        await try_as_worker(adapter, tools, passed)
