import pytest

from quarterdeck.api.methods.coordinators import ReplaceCoordinator
from quarterdeck.api.methods.tasks import ListTasks
from quarterdeck.engine.core.timings import Timings
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.tasks import TaskRow
from tests.support.command_line import has_ended
from tests.support.engine import until


@pytest.mark.slow
async def test_after_fifty_finished_tasks_no_idle_worker_process_is_left(deck):
    await deck.restart(Timings(flush=0.01, park=1))
    tasks = [{"title": f"Question {number}", "brief": "Answer it"} for number in range(50)]
    deck.agent.script(
        [{"when": "ask fifty", "coordinator": True, "steps": [{"mcp": "start_tasks", "arguments": {"tasks": tasks}}]}]
    )
    await deck.add_project(max_wakes=100)
    await deck.say("ask fifty things")
    await deck.settle()
    assert [task.state for task in await deck.call(ListTasks(project="shop"))] == ["finished"] * 50
    pids = deck.agent.pids()
    assert len(pids) > 50
    await until(lambda: all(map(has_ended, pids)))


@pytest.mark.slow
async def test_the_brief_stays_bounded_after_a_thousand_tasks_and_a_long_chat(deck):
    project = await deck.add_project()
    lead = await deck.say("hello")

    def age(tx):
        workers = [
            ConversationRow(
                project=project.id,
                kind="worker",
                title="长" * 200,
                agent="scripted",
                assignee="tester",
                unread=number % 2 == 0,
            )
            for number in range(1000)
        ]
        tx.add_all(workers)
        tx.flush()
        for number, worker in enumerate(workers, 1):
            where = {"repository": "shop", "branch": f"t{number}", "base": "main"}
            tx.add(
                TaskRow(conversation=worker.id, project=project.id, number=number, brief="b", phase="merged", **where)
            )
            Transcript(tx, lead).add("agent", "A long report. " * 200)

    await deck.engine.store.write(age)
    await deck.call(ReplaceCoordinator(project="shop"))
    brief = deck.agent.prompts()[-1]
    assert "932 more are not shown" in brief and len(brief) < 30_000
