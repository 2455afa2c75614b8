import asyncio
import os
import shlex
import subprocess
import sys

import pytest

from quarterdeck.system.login_shell import search_path
from quarterdeck.system.processes import identify, is_running
from tests.support.agent_host import until


def program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """The environment of an app started from an icon."""
    for name, value in {"HOME": str(tmp_path), "SHELL": "/bin/bash", "PATH": "/only/ours:/usr/bin:/bin"}.items():
        monkeypatch.setenv(name, value)
    return tmp_path


async def test_an_interpreter_that_only_the_profile_knows_is_found(bench, desktop):
    program(desktop / "tools" / "interpreter", f"#!/bin/sh\nexec {shlex.join(bench.agent.command())}\n")
    program(desktop / "agents" / "my-agent", "#!/usr/bin/env interpreter\n")
    (desktop / ".bash_profile").write_text('printf "Welcome"; PATH=$HOME/tools:$HOME/agents:/usr/bin:/bin\n')
    await search_path(seconds=60)
    assert (await bench.start(["my-agent"])).handshake.program == "scripted-agent"
    assert await search_path() == f"/only/ours:{desktop}/tools:{desktop}/agents:/usr/bin:/bin"


async def test_a_profile_that_hangs_is_ended_and_the_other_still_counts(desktop):
    hang = "case $- in *i*) echo $$ > ~/hung; sleep 600;; esac"
    (desktop / ".bash_profile").write_text(f"PATH=$HOME/tools:$PATH\n{hang}\n")
    for seconds in (0.5, 3, 20):  # on a busy machine the healthy shell may need longer
        path = await search_path(refresh=True, seconds=seconds)
        if f"{desktop}/tools" in path.split(os.pathsep) and (desktop / "hung").exists():
            break
    else:
        pytest.fail(path)
    assert path.startswith("/only/ours:")
    assert not is_running(identify(int((desktop / "hung").read_text())))


async def test_a_missing_program_and_a_missing_folder_are_named(bench):
    error = await bench.error(bench.start(["no-such-agent", "--acp"]))
    assert (error.code, error.params["program"]) == ("AGENT_NOT_FOUND", "no-such-agent")
    bench.cwd.rmdir()
    assert (await bench.error(bench.start())).code == "FOLDER_MISSING"


async def test_a_failed_start_shows_the_command_and_the_end_of_stderr_without_secrets(bench):
    command = ["sh", "-c", 'echo "bad key $MY_API_KEY" >&2; exit 1']
    error = await bench.error(bench.start(command, {"MY_API_KEY": "sk-very-secret"}))
    assert (error.code, error.params["command"]) == ("AGENT_START_FAILED", shlex.join(command))
    assert error.params["stderr"] == "bad key ••••••" == bench.log.read_text().strip()
    assert bench.host.exits == []


async def test_a_file_that_cannot_be_run_fails_the_start(bench, tmp_path):
    broken = program(tmp_path / "bin" / "agent", "#!/no/such/interpreter\n")
    assert (await bench.error(bench.start([str(broken)]))).code == "AGENT_START_FAILED"


async def test_a_program_that_never_answers_is_ended_at_the_time_limit(bench):
    spawned = []

    async def on_spawn(process):
        spawned.append(process)

    error = await bench.error(bench.start(["sleep", "600"], on_spawn=on_spawn, seconds=0.05))
    assert error.code == "AGENT_START_FAILED"
    assert not is_running(spawned[0])


async def test_a_start_that_is_cancelled_leaves_no_process(bench):
    bench.agent.configure(before={"initialize": [{"hang": True}]})
    start = asyncio.create_task(bench.start())
    agent = identify((await until(bench.agent.pids))[0])
    start.cancel()
    await asyncio.wait([start])
    assert not is_running(agent)


async def test_the_version_can_be_held_at_1_and_agents_know_that_they_are_agents(bench):
    bench.agent.configure(protocol=2)
    bench.agent.script([{"steps": [{"run": "echo $QUARTERDECK_AGENT"}]}])
    connection = await bench.start(env={"QUARTERDECK_ACP_PROTOCOL": "1"})
    await connection.new_session(bench.spec())
    await connection.prompt("go")
    assert (connection.handshake.protocol, bench.agent.results("run")) == (1, ["1\n"])


async def test_a_version_that_we_do_not_speak_is_named(bench):
    answer = '{"id": 0, "result": {"protocolVersion": 3}}'
    error = await bench.error(bench.start(["sh", "-c", f"read line; echo '{answer}'; read line"]))
    assert (error.code, error.params["version"]) == ("ACP_VERSION_UNSUPPORTED", 3)


def test_the_schema_of_the_sdk_is_never_loaded():
    code = "import sys, quarterdeck.agents.connection, quarterdeck.agents.sdk; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in modules if "acp" in name and name.endswith(("schema", ".connection"))] == [
        "_acp_rpc.connection"
    ]
