"""A real adapter as the second reader."""

import pytest

from quarterdeck.api.methods.agents import AddAgent
from tests.support.real_agents import tool_rule, write_rule
from tests.support.tasks import Crew

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]


@pytest.mark.parametrize("adapter", ["claude v2", "codex v2"], indirect=True)
async def test_a_real_adapter_reviews_and_cannot_write(adapter, deck):
    await deck.add_project(check="true", auto_merge=True, permissions="trust")
    await deck.call(AddAgent(name=adapter.name, command=adapter.command, env=adapter.env))
    await deck.set(review=adapter.name)
    verdict = {"ready": True, "text": "Good.", "comments": [{"path": "a.txt", "line": 1, "text": "Fine."}]}
    adapter.model.load(
        [
            tool_rule(adapter.name, "does not count until", "submit_review", verdict, times=1),
            write_rule(adapter.name, "Review the work of task T1", "drift.txt", "no"),
        ]
    )
    task = await Crew(deck).finish("Work", {"a.txt": "hello\n"})
    assert (task.state, task.review.agent, task.review.comments[0].quote) == ("merged", adapter.name, "hello")
    reviewer = await Crew(deck).get("T2")
    assert not any("drift.txt" in each.text for each in await deck.entries(reviewer.conversation, "notice"))
    assert not any("with the Write tool" in each.system for each in adapter.model.requests)
