"""The first release's data folder, command line and typed client, with today's engine."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command_line import InlineProgram, Program, eventually
from tests.support.engine import PATIENCE, engine_in_thread
from tests.support.release import RELEASE, unpack_release
from tests.support.repositories import commit
from tests.support.tasks import rule, tool_rule, writes

# The released client reports an event that it cannot read to the loop's exception handler, which prints it.
TYPED_CLIENT = """
import asyncio, json, pathlib, sys
import quarterdeck
from quarterdeck.api.client import Client
from quarterdeck.api.methods import conversations, engine, projects, requests, tasks, usage

async def read_everything(client):
    snapshot = await client.call(engine.TakeSnapshot())
    await client.call(usage.GetUsage(project="shop"))
    await client.call(usage.GetSummary(since=0))
    for each in snapshot.conversations:
        await client.call(conversations.ReadEntries(conversation=each.id, start=0, limit=1000))
        await client.call(engine.Watch(topic=f"conversation/{each.id}"))
        if each.task:
            await client.call(tasks.GetTaskDetails(project="shop", task=each.task.id))
            await client.call(tasks.GetDiff(project="shop", task=each.task.id))
    return {each.task.id: each.task.state for each in snapshot.conversations if each.task}

async def main():
    async with await Client.connect(pathlib.Path(sys.argv[1]), start=False) as client:
        events = []
        client.on_event = lambda seq, event: events.append(event)
        await client.call(engine.FollowEvents(after=0))
        before = await read_everything(client)
        merged = await client.call(tasks.MergeTask(project="shop", task="T1"))
        (proposal,) = await client.call(requests.Inbox())
        await client.call(requests.Answer(request=proposal.id, text="approve"))
        await client.call(projects.WaitForProject(project="shop"))
        cards = [each.conversation for each in events if each.type == "conversation.changed"]
        print(json.dumps({
            "source": quarterdeck.__file__,
            "before": before,
            "merged": merged.state,
            "after": await read_everything(client),
            "followed": {each.task.id: each.task.state for each in cards if each.task},
        }))

asyncio.run(main())
"""
KEEP_BOTH = {"run": "sed -i.old -E '/^(<{7}|={7}|>{7})/d' log.md && rm log.md.old"}


@pytest.fixture
def release(tmp_path):
    """Runs the release's program, from git's history."""
    if not unpack_release(tmp_path / "release"):
        pytest.skip(f"This checkout lacks the commit {RELEASE}")
    program = Program(tmp_path)
    program.env = {"PYTHONPATH": str(tmp_path / "release" / "desktop")}
    yield program
    program.stop_engine()


def test_a_job_left_open_by_the_release_is_finished_by_its_clients(release):
    """One task is finished, one builds on it, one is in its turn. Then come a finding, a proposal and a conflict."""
    rules = [
        rule("<cart>", *writes({"cart.py": "cart = []\n", "log.md": "# Log\n- cart\n"})),
        rule("<total>", *writes({"cart.py": "cart = []\ntotal = 0\n"})),
        rule("<tax>", *writes({"log.md": "# Log\n- tax\n"}), {"gate": "never"}),
    ]
    agent = release.add_shop(rules)
    shop = release.folder / "shop"
    commit(shop, {"log.md": "# Log\n"})
    today = InlineProgram(release.folder)
    release.json("project", "set", "shop", "check", "true")
    for name, *after in (["cart"], ["total", "--after", "T1"]):
        release.json("task", "start", "shop", name, "--brief", f"Write <{name}>", "--agent", "scripted", *after)
    release.json("wait", "shop")
    cut_short = release.json("task", "start", "shop", "tax", "--brief", "Write <tax>", "--agent", "scripted")
    eventually(lambda: agent.results("gate"))
    release.stop_engine()

    agent.script(
        [
            rule("conflicts with what has landed", KEEP_BOTH),
            rule("cut short", *writes({"tax.py": "rate = 1\n", ".env": "A_TOKEN=1\n"})),
            tool_rule("Propose", "propose_merge", tasks=["T2", "T3", "T1"], text="All done."),
        ]
    )
    with engine_in_thread(release.home):
        assert (release.home / "backups" / "before-upgrade-from-0001.db").exists()
        assert today.json("task", "show", "shop", cut_short["id"])["state"] == "interrupted"
        release.json("task", "resume", "shop", "T3")
        today.json("wait", "shop")
        today.json("say", "shop", "Propose them", "--agent", "scripted", "--wait")
        assert "Merge T2, T3, T1?" in release.text("board", "shop")
        assert "approve" in release.text("inbox")
        warnings = release.json("task", "show", "shop", "T3")["warnings"]
        assert "findings.stray_secret" in [each["key"] for each in warnings]

        command = [sys.executable, "-c", TYPED_CLIENT, release.home]
        client = subprocess.run(command, env=release.environment(), capture_output=True, text=True, timeout=PATIENCE)
        assert client.stderr == ""
        seen = json.loads(client.stdout)
        assert Path(seen.pop("source")).is_relative_to(release.folder / "release")
        finished, merged = (dict.fromkeys(["T1", "T2", "T3"], state) for state in ("finished", "merged"))
        assert seen == {"before": finished, "merged": "merged", "after": merged, "followed": merged}
        assert release.error("task", "show", "shop", "T9")["code"] == "TASK_NOT_FOUND"
    assert (shop / "cart.py").read_text() == "cart = []\ntotal = 0\n"
    assert sorted((shop / "log.md").read_text().splitlines()) == ["# Log", "- cart", "- tax"]
