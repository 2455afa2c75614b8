"""What a real adapter costs, in tokens and in memory. It is Claude's, and talks to the scripted model."""

import json
import sys
from unittest.mock import patch

from quarterdeck.agents.session import OWN_TOOLS
from tests.bench.figures import Figure
from tests.bench.rig import descendants, pss_mb, until_quiet, wait_for
from tests.bench.texts import markdown
from tests.support import scripted_model
from tests.support.real_agents import launch_recipe, node_modules, tool_rule, write_rule

_CHARACTERS_A_TOKEN = 4  # as the scripted model counts them; it has no vendor's tokenizer
_BRIEF = "Put a greeting in notes.md."
_NEVER_PARKS = (
    "import functools, quarterdeck.engine.engine as e, quarterdeck.server.main as m;"
    "e.Timings = functools.partial(e.Timings, park=1e6, idle_processes=1000); m.run(detached=False)"
)


def with_claude(rig, site):
    model = rig.stack.enter_context(scripted_model.ScriptedModel())
    command, env = launch_recipe("claude", node_modules(), site.folder / "claude-home", model.url)
    assert site.call("agent.add", name="claude", command=command, env=env)["status"] == "ready"
    return model, command, env


def _tasks(count):
    return [{"title": f"Part {number}", "brief": _BRIEF, "agent": "scripted"} for number in range(count)]


def _judging(count):
    """What its prompt asks of a coordinator after each result: read the change, then give a verdict."""
    for number in range(count):
        task = f"T{number + 1}"
        yield tool_rule("claude", f"{task} (Part {number})", "read_task", {"task": task}, times=1)
        verdict = {"tool": "judge_task", "input": {"task": task, "ready": True, "text": "It does what was asked."}}
        yield {"when": {"after_tool": "read_task", "tool_result": f"{task} [finished]"}, "calls": [verdict]}


def _tokens(value):
    return len(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)) / _CHARACTERS_A_TOKEN


def _coordinate(rig, *, judges):
    """Five tasks that finish one by one, so each has a wake to itself. Every request counts in full: no cache."""
    bodies, count = [], 5

    def noting(body, request):
        bodies.append(body)
        scripted_model.parse_anthropic(body, request)

    apis = {path: (api, noting, render) for path, (api, _, render) in scripted_model.APIS.items() if api == "anthropic"}
    rig.stack.enter_context(patch.dict(scripted_model.APIS, apis))
    site = rig.site().start()
    site.add_project(max_workers=1)
    model, _, _ = with_claude(rig, site)
    judging = _judging(count) if judges else []
    model.load([tool_rule("claude", "Delegate", "start_tasks", {"tasks": _tasks(count)}, times=1), *judging])
    site.agent.script(
        [{"steps": [{"sleep": 5}, {"write": "${unique}.md", "text": "hello\n"}, {"say": markdown(1500)}]}]
    )
    coordinator = site.say("Delegate", agent="claude")
    tasks = site.call("task.list", project="shop")
    assert [(task["state"], bool(task["verdict"])) for task in tasks] == [("finished", judges)] * count
    return site, coordinator, list(bodies), sum(map(_tokens, bodies)) / count


def measure_tokens(rig):
    site, coordinator, bodies, for_each_task = _coordinate(rig, judges=False)
    turns = [body for body in bodies if body.get("tools")]
    schemas = _tokens([tool for tool in turns[0]["tools"] if OWN_TOOLS in tool["name"]])
    wakes = [
        _tokens(each["text"])
        for each in site.call("conversation.entries", conversation=coordinator)["entries"]
        if each["role"] == "wake"
    ]
    yield Figure("Coordinator's input for each finished task", "tokens", [for_each_task], under=14_000)
    yield Figure(f"… each of its {len(turns)} requests", "tokens", list(map(_tokens, turns)))
    yield Figure("… our prompt, in each request", "tokens", [_tokens(site.call("coordinator.prompt"))])
    yield Figure("… our tool schemas, in each request", "tokens", [schemas])
    yield Figure("… each wake", "tokens", wakes)
    yield Figure("… for each task, when it also reads and judges each", "tokens", [_coordinate(rig, judges=True)[-1]])


def measure_parking(rig):
    """Window, engine and agents together."""
    at_once, parked, kept = [], [], []

    def finished(command):
        site = rig.site().start(command)
        site.add_project()
        model, _, _ = with_claude(rig, site)
        tasks = [task | {"agent": "claude"} for task in _tasks(20)]
        start = tool_rule("claude", "Delegate", "start_tasks", {"tasks": tasks}, times=1)
        model.load([start, write_rule("claude", _BRIEF, "notes.md", "hello")])
        site.say("Delegate", agent="claude")
        assert [task["evidence"]["files"] for task in site.call("task.list", project="shop")] == [1] * 20
        return site

    def total(site, window):
        until_quiet(site.pid, window.pid)
        return pss_mb(site.pid, window.pid, *descendants(site.pid))

    for _ in range(rig.rounds(3)):
        site = finished(None)
        with site.window() as window:
            at_once.append(total(site, window))
            wait_for(lambda pid=site.pid: not descendants(pid), 1)
            parked.append(total(site, window))
        site.stop()
        site = finished([sys.executable, "-c", _NEVER_PARKS])
        with site.window() as window:
            kept.append(total(site, window))
        site.stop()
    yield Figure("All memory after 20 tasks by Claude's adapter, without parking", "MB", kept)
    yield Figure("… with parking, as the last task ends", "MB", at_once)
    yield Figure("… with parking, 90 s later", "MB", parked)
