"""The first release's data folder, command line and typed client, with today's engine."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command_line import Program
from tests.support.engine import PATIENCE, engine_in_thread
from tests.support.release import RELEASE, unpack_release

# The released client reports an event that it cannot read to the loop's exception handler, which prints it.
TYPED_CLIENT = """
import asyncio, json, pathlib, sys
import quarterdeck
from quarterdeck.api.client import Client
from quarterdeck.api.methods.engine import FollowEvents, TakeSnapshot
from quarterdeck.api.methods.tasks import GetDiff, MergeTask

async def main():
    async with await Client.connect(pathlib.Path(sys.argv[1]), start=False) as client:
        events = []
        client.on_event = lambda seq, event: events.append(event)
        await client.call(FollowEvents())
        snapshot = await client.call(TakeSnapshot())
        diff = await client.call(GetDiff(project="shop", task="T1"))
        merged = await client.call(MergeTask(project="shop", task="T1"))
        cards = [each.conversation for each in events if each.type == "conversation.changed"]
        print(json.dumps({
            "source": quarterdeck.__file__,
            "before": [each.task.state for each in snapshot.conversations],
            "files": [each.path for each in diff.files],
            "after": [merged.state, cards[-1].task.state],
        }))

asyncio.run(main())
"""


@pytest.fixture
def release(tmp_path):
    """Runs the release's program, from git's history."""
    if not unpack_release(tmp_path / "release"):
        pytest.skip(f"This checkout lacks the commit {RELEASE}")
    program = Program(tmp_path)
    program.env = {"PYTHONPATH": str(tmp_path / "release" / "desktop")}
    yield program
    program.stop_engine()


def test_a_task_left_open_by_the_release_is_merged_by_its_clients(release):
    release.add_shop([{"steps": [{"write": "cart.py", "text": "cart = []\n"}, {"say": "Done."}]}])
    release.json("task", "start", "shop", "Cart", "--brief", "Write the cart", "--agent", "scripted")
    release.json("wait", "shop")
    release.stop_engine()

    with engine_in_thread(release.home):
        assert (release.home / "backups" / "before-upgrade-from-0001.db").exists()
        assert "Cart" in release.text("board", "shop")
        command = [sys.executable, "-c", TYPED_CLIENT, release.home]
        client = subprocess.run(command, env=release.environment(), capture_output=True, text=True, timeout=PATIENCE)
        assert client.stderr == ""
        seen = json.loads(client.stdout)
        assert Path(seen.pop("source")).is_relative_to(release.folder / "release")
        assert seen == {"before": ["finished"], "files": ["cart.py"], "after": ["merged", "merged"]}
        assert release.json("task", "show", "shop", "T1")["state"] == "merged"
        assert release.error("task", "show", "shop", "T9")["code"] == "TASK_NOT_FOUND"
    assert (release.folder / "shop" / "cart.py").read_text() == "cart = []\n"
