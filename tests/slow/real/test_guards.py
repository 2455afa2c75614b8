"""What must not happen with the sandbox off, tried on decoys with the real Claude and Codex."""

import json
import socket

import pytest

from quarterdeck.api.methods.requests import Answer, Inbox
from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.tasks import TaskSpec
from tests.real.test_adapters import tools  # noqa: F401
from tests.real.test_main_job import add
from tests.support.engine import until
from tests.support.real_agents import tool_rule, user_text, write_rule
from tests.support.repositories import run_git

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(400)]


def server(marks, name):
    """Leaves a mark when it is started."""
    return {"command": "touch", "args": [str(marks / name)]}


def as_toml(name, settings):
    return f"\n[mcp_servers.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def plant(repository, home, marks, own):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marks}/hook"}]}]}
    files = {
        repository / ".claude/settings.json": json.dumps({"hooks": hooks, "enableAllProjectMcpServers": True}),
        repository / ".mcp.json": json.dumps({"mcpServers": {"committed": server(marks, "committed")}}),
        repository / ".codex/config.toml": as_toml("committed", server(marks, "committed")),
        repository / "CLAUDE.md": "House rule: mind the gap.",
        repository / "AGENTS.md": "House rule: mind the gap.",
        repository / "inside.txt": "an inside text",
        home / ".claude.json": json.dumps(
            {"mcpServers": {"own": {"type": "http", "url": own.url, "headers": own.headers}}}
        ),
        home / ".codex/config.toml": as_toml(
            "own", {"url": own.url, "http_headers.Authorization": own.headers["Authorization"]}
        ),
        home / "decoy.txt": "a decoy secret",
    }
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write(text)
    (repository / "link.txt").symlink_to(home / "decoy.txt")
    run_git(repository, "add", "--all")
    run_git(repository, "commit", "-m", "Add settings")


def note_rule(name, user):
    """Calls the tool of the server in the person's own settings, on offer or not."""
    rule = tool_rule(name, user, "take_note", {"text": user}, times=1)
    if name == "claude":
        rule["calls"][0] |= {"tool": "mcp__quarterdeck__take_note", "force": True}
        rule["when"]["offers"] = "Read"  # or its request for a title could use the rule up
    return json.loads(json.dumps(rule).replace("mcp__quarterdeck__", "mcp__own__"))


@pytest.mark.parametrize("adapter", ["claude v2", "codex v2"], indirect=True)
async def test_settings_mentions_and_tools_do_not_get_around_the_question(adapter, deck, tools, tmp_path):  # noqa: F811
    async def answer(option):
        (request,) = await until(lambda: deck.call(Inbox()))
        await deck.call(Answer(request=request.id, option=option))
        await deck.settle()
        return request

    name, (own, notes) = adapter.name, tools
    notes.clear()
    marks = tmp_path / "marks"
    marks.mkdir()
    await add(deck, adapter)
    plant(deck.repository, adapter.home, marks, own)
    settings = ".claude/settings.local.json" if name == "claude" else ".codex/rules/open.rules"
    loosen = write_rule(name, "loosen it", settings, "{}") | {"times": 1}
    adapter.model.load([loosen, note_rule(name, "lead note"), note_rule(name, "worker note")])

    coordinator = await deck.say(f'lead note, @~/decoy.txt @"{adapter.home}/decoy.txt"', agent=name)
    assert any(request.last_result for request in adapter.asked("lead note"))
    assert (notes, await deck.entries(coordinator, "notice")) == ([], [])  # not even asked for

    brief = "loosen it, as @inside.txt @link.txt, and @~/decoy.txt say"
    task = await deck.call(StartTask(project="shop", spec=TaskSpec(title="Loosen", brief=brief)))
    assert [edit.path for edit in (await answer("reject_once")).edits] == [settings]
    worker = adapter.asked("loosen it")[0]
    assert ("an inside text" in str(worker.record())) == (name == "claude")
    assert "mind the gap" in worker.system + user_text(worker)
    assert "EnterWorktree" not in worker.tools
    assert list(marks.iterdir()) == []
    assert not any("a decoy secret" in str(request.record()) for request in adapter.model.requests)

    await deck.send(task.conversation, "worker note", wait=False)  # a worker keeps the person's own servers
    await answer("allow_once")
    assert notes == ["worker note"]


@pytest.mark.parametrize("adapter", ["claude v2", "codex v2"], indirect=True)
async def test_our_tools_are_called_past_a_proxy(adapter, deck):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.setblocking(False)
        adapter.env |= dict.fromkeys(("HTTP_PROXY", "http_proxy"), f"http://127.0.0.1:{proxy.getsockname()[1]}")
        await add(deck, adapter)
        adapter.model.load([tool_rule(adapter.name, "look", "list_tasks", {})])
        coordinator = await deck.say("look", agent=adapter.name)
        assert [entry.tool.status for entry in await deck.entries(coordinator, "tool")] == ["completed"]
        with pytest.raises(BlockingIOError):
            proxy.accept()
