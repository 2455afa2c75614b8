"""What each of our own adapters adds to the program behind it. Needs the agents that `./run slow` installs."""

import json
import subprocess
import time
from functools import partial

from quarterdeck.adapters.main import PROGRAMS
from tests.bench.figures import Figure, in_turns
from tests.bench.rig import pss_mb
from tests.support.real_agents import launch_recipe, node_modules
from tests.support.scripted_model import ScriptedModel


def _open_session(command, env, cwd, requests):
    """Milliseconds from the launch to the last answer, and the first process's own memory then."""
    began = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, cwd=cwd, text=True, **pipes) as process:
        for request in requests:
            print(json.dumps({"jsonrpc": "2.0", "id": "1", **request}), file=process.stdin, flush=True)
            answer = next(message for message in map(json.loads, process.stdout) if message.get("id") == "1")
            assert "error" not in answer, answer
        measured = (time.perf_counter() - began) * 1000, pss_mb(process.pid)
        process.communicate()
    return measured


def measure_adapter(rig):
    cwd = rig.folder / "work"
    cwd.mkdir()
    acp = [
        {"method": "initialize", "params": {"protocolVersion": 1, "clientCapabilities": {}}},
        {"method": "session/new", "params": {"cwd": str(cwd), "mcpServers": []}},
    ]
    with ScriptedModel() as model:
        for name, program in PROGRAMS.items():
            command, env = launch_recipe(name, node_modules(), rig.folder / name, model.url)
            env["DSH_HOME"] = str(rig.folder / name / ".dsh")
            alone = ([*program.command, "--mode", "rpc"], [{"type": "get_state"}]) if name == "pi" else None
            bare_command, bare_requests = alone or (program.command, acp)
            ours, bare = in_turns(
                rig.rounds(9),
                partial(_open_session, command, env, cwd, acp),
                partial(_open_session, bare_command, env, cwd, bare_requests),
            )
            times, memory = zip(*ours, strict=True)
            floor = [milliseconds for milliseconds, _ in bare]
            yield Figure(f"To an open session, {program.label}", "ms", list(times), "alone", floor, at_most=1.2)
            yield Figure("… our adapter's memory", "MB", list(memory), under=60)
