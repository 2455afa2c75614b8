"""What the engine adds to a worker's start."""

import itertools
import json
import subprocess
import time

from tests.bench.adapters import with_claude
from tests.bench.figures import Figure, in_turns
from tests.bench.rig import until_quiet
from tests.bench.texts import markdown
from tests.support.repositories import run_git

_FILES = {f"part{number // 25}/file{number}.md": f"{number}\n{markdown(4000)}" for number in range(500)}
_numbers = itertools.count()


def _by_hand(rig, site, command, env):
    """Until the agent could be prompted, with no tool server to connect to."""
    folder = site.folder / f"by-hand-{next(_numbers)}"
    opening = {
        "initialize": {"protocolVersion": 1, "clientCapabilities": {}},
        "session/new": {"cwd": str(folder), "mcpServers": []},
    }
    began = time.time()
    run_git(site.folder / "shop", "worktree", "add", "--quiet", "-b", folder.name, folder)
    agent = rig.start(
        command, env, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    for method, params in opening.items():
        agent.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).encode() + b"\n"
        )
        agent.stdin.flush()
        assert "result" in next(reply for reply in map(json.loads, agent.stdout) if reply.get("id") == method)
    spent = time.time() - began
    agent.stdin.close()
    agent.wait()
    return spent * 1000


def _delegated(site, worker):
    """From just before the coordinator calls the tool, to the engine's writing the prompt to the worker."""
    mark = site.agent.folder / "calling"
    task = {"title": "Part ${unique}", "brief": "Say hello.", "agent": worker}
    steps = [{"write": str(mark)}, {"mcp": "start_tasks", "arguments": {"tasks": [task]}}]
    site.agent.script([{"match": r"Delegate\s*$", "coordinator": True, "steps": steps}])
    with site.connect() as listener:
        listener.query("watch", topic="traffic")
        coordinator = site.call("coordinator.say", project="shop", text="Delegate")["conversation"]
        while True:
            sent = listener.receive()["params"]["data"]
            if sent["conversation"] != coordinator and sent["message"].get("method") == "session/prompt":
                break
    site.call("project.wait", project="shop")
    return (sent["at"] - mark.stat().st_mtime) * 1000


def measure_worker(rig):
    site = rig.site().start()
    site.add_project(files=_FILES)
    site.say("Hello")
    window = site.window()
    _, claude, claude_env = with_claude(rig, site)

    def when_quiet(side, *arguments):
        def measure():
            until_quiet(site.pid, window.pid)
            return side(*arguments)

        return measure

    for name, command, env, most in (("scripted", site.agent.command(), {}, 1.8), ("claude", claude, claude_env, 1.3)):
        sides = when_quiet(_delegated, site, name), when_quiet(_by_hand, rig, site, command, env)
        ours, floor = in_turns(rig.rounds(7), *sides)
        yield Figure(
            f"`start_tasks` to the prompt: {name} worker", "ms", ours, "git and the agent", floor, at_most=most
        )


def measure_sandbox(rig):
    site = rig.site().start()
    site.add_project(files=_FILES)
    site.say("Hello")
    with_claude(rig, site)
    site.call("project.set", project="shop", key="sandbox_write", value=str(site.agent.folder))

    def start(sandbox):
        site.call("project.set", project="shop", key="sandbox", value=sandbox)
        until_quiet(site.pid)
        return _delegated(site, "claude")

    inside, outside = in_turns(rig.rounds(7), lambda: start(True), lambda: start(False))
    yield Figure("`start_tasks` to the prompt: Claude in the sandbox", "ms", inside, "without it", outside, at_most=1.1)
