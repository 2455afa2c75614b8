import json
import os
import signal
import subprocess
import sys

from tests.support.command_line import eventually, has_ended
from tests.support.engine import PATIENCE
from tests.support.repositories import make_repository, run_git
from tests.support.scripted_agent import ScriptedAgent

TASKS = [{"title": "Add a cart", "brief": "write the cart"}, {"title": "添加结账", "brief": "write the till"}]
SCRIPT = [
    {
        "coordinator": True,
        "when": "build it",
        "times": 1,
        "steps": [{"mcp": "start_tasks", "arguments": {"tasks": TASKS}}],
    },
    {"coordinator": True, "steps": [{"say": "Noted."}]},
    {"when": "write the cart", "steps": [{"write": "cart.py", "text": "cart = []\n"}, {"say": "Cart done."}]},
    {
        "when": "write the till",
        "steps": [{"ask": "Install", "command": "make deps", "allowed": [{"write": "till.py", "text": "till = 0\n"}]}],
    },
    {"when": "hang", "times": 1, "steps": [{"hang": True}]},
]


def test_the_main_job_and_a_crash_through_the_real_program(qd):
    agent, shop = ScriptedAgent(qd.folder / "agent", SCRIPT), make_repository(qd.folder / "shop")
    added = qd.json("agent", "add", "scripted", "--env", "API_KEY=sk-not-for-output", "--", *agent.command())
    assert added["ready"]
    assert added["capabilities"].items() >= {"systemPrompt": True, "title": True, "fork": True}.items()
    assert "sk-not-for-output" not in json.dumps(added)
    project = qd.json("project", "add", "'./shop/'")
    assert (project["name"], project["path"], project["coordinator"]) == ("shop", str(shop), None)
    qd.json("project", "set", "./shop", "check", "test -f README.md")

    coordinator = qd.json("say", "shop", "-", "--agent", "scripted", "--wait", stdin=b"build it")["conversation"]
    board = qd.json("wait", "shop", "--timeout", "80")
    assert [(card["task"], card["title"], card["manual"]) for card in board["needs_you"]] == [("T2", "添加结账", False)]
    (request,) = qd.json("inbox")
    qd.json("answer", request["id"], request["options"][0]["id"])
    assert {card["task"] for card in qd.json("wait", "shop")["unread"]} == {"T1", "T2"}

    task = qd.json("task", "show", "shop", "T1")
    assert (task["state"], task["check"]["passed"]) == ("finished", True)
    assert task["check"]["commit"] == run_git(shop, "rev-parse", task["branch"])
    diff = qd.json("task", "diff", "shop", "T1")
    assert [file["path"] for file in diff["files"]] == ["cart.py"]
    subprocess.run(["git", "apply", "--check"], input=diff["patch"].encode(), cwd=shop, check=True)
    assert [qd.json("task", "merge", "shop", id)["state"] for id in ("T1", "T2")] == ["merged", "merged"]
    assert (shop / "till.py").read_text() == "till = 0\n"

    chat = qd.json("chat", "new", "shop", "--agent", "scripted")["id"]
    qd.json("chat", "send", chat[:8], "hang")
    eventually(lambda: agent.results("hang"))
    engine = qd.json("engine", "status")
    assert "coordinatorSessions" in engine["capabilities"]
    os.kill(engine["pid"], signal.SIGKILL)
    eventually(lambda: has_ended(engine["pid"]))

    board = qd.json("board", "shop")
    assert [(card["conversation"], card["manual"]) for card in board["needs_you"]] == [(chat, True)]
    assert len(board["done"]) == 2
    assert qd.text("say", "shop", "still there?", "--wait") == "Noted.\n"
    shown = qd.json("chat", "show", coordinator)
    assert shown["coordinator"] == {"version": 1}
    assert [entry["text"] for entry in shown["entries"] if entry["role"] == "user"] == ["build it", "still there?"]

    events = qd.json("events")
    with qd.start("events", "--follow", "--after", events[-2]["seq"], "--json") as follower:
        assert json.loads(follower.stdout.readline()) == events[-1]
        follower.send_signal(signal.SIGINT)
        try:
            assert (follower.communicate(timeout=PATIENCE)[1], follower.returncode) == (b"", 0)
        finally:
            follower.kill()

    script = "import sys; from quarterdeck.__main__ import main; main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, "board", "shop", "--json"]
    loaded = set(subprocess.run(command, env=qd.environment(), capture_output=True, text=True).stderr.split())
    assert "quarterdeck.cli.commands.board" in loaded
    assert not loaded & {"pydantic", "asyncio", "PySide6", "psutil", "wcwidth", "quarterdeck.cli.commands.task"}

    assert not qd.json("engine", "stop")["running"]
    assert not qd.json("engine", "status")["running"]
