import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from quarterdeck import __version__
from quarterdeck.api import address, wire
from quarterdeck.api.client import Client
from quarterdeck.api.thin import ThinClient
from quarterdeck.system.platforms import own_command
from tests.support.command_line import Program, eventually, has_ended
from tests.support.engine import refused, until


def test_racing_clients_start_one_engine_which_leaves_when_nobody_needs_it(qd):
    qd.home = qd.folder / ("数据 folder " * 10)
    assert qd.json("engine", "status") == {"running": False, "pid": None, "capabilities": []}
    assert not qd.home.exists()
    racers = [qd.start("engine", "pipe", QUARTERDECK_IDLE_SECONDS="1") for _ in range(3)]
    for racer in racers:
        racer.stdin.write(b'{"id":1,"method":"hello","params":{"api":1,"account":"a"}}\n')
        racer.stdin.flush()
    (pid,) = {json.loads(racer.stdout.readline())["result"]["pid"] for racer in racers}
    assert qd.error("engine", "run")["code"] == "ALREADY_RUNNING"
    for racer in racers:
        assert racer.communicate() == (b"", b"")
    eventually(lambda: has_ended(pid))
    assert [path.name for path in (qd.home / "logs").glob("*.log")] == ["engine.log"]


def test_a_failed_start_names_its_cause_in_the_clients_language(qd):
    qd.home.mkdir()
    (qd.home / "quarterdeck.db").write_text("not a database " * 100)
    error = qd.error("project", "list", QUARTERDECK_LANG="zh_CN")
    assert error["code"] == "STORE_DAMAGED"
    assert not error["message"].isascii()

    (qd.folder / "broken").mkdir()
    (qd.folder / "broken" / "sqlmodel.py").write_text("raise ImportError('half an install')")
    error = qd.error("project", "list", PYTHONPATH=str(qd.folder / "broken"))
    assert (error["code"], "half an install" in error["message"]) == ("START_FAILED", True)

    assert qd.error("project", "list", QUARTERDECK_HOME=str(qd.home / "quarterdeck.db"))["code"] == "HOME_UNUSABLE"


@pytest.mark.slow
async def test_an_idle_engine_of_an_earlier_release_gives_way_and_a_signal_ends_the_next_for_good(qd):
    script = "import quarterdeck as q; q.__version__ = '0.0.1'; from quarterdeck.__main__ import main; exit(main())"
    with subprocess.Popen([sys.executable, "-c", script, "engine", "run", "--json"], env=qd.environment()) as old:
        try:
            await until((qd.home / "engine.sock").exists)
            assert qd.json("engine", "status")["version"] == "0.0.1"
            client = await Client.connect(qd.home)
            assert old.wait() == 0
        finally:
            old.kill()
    async with client:
        assert client.welcome.version == __version__
        endings = []
        client.on_disconnect = endings.append
        os.kill(client.welcome.pid, signal.SIGTERM)
        await client.wait_closed()
    assert [each.code for each in endings] == ["ENGINE_STOPPED"]
    await until(lambda: has_ended(client.welcome.pid))
    with refused("NOT_RUNNING"):
        ThinClient.connect(qd.home, start=False)


def test_a_worker_cannot_answer_its_own_request_but_may_run_an_engine_of_its_own(qd):
    qd.env = {"QUARTERDECK_AGENT": "1"}  # this whole test, and its engine, could be an agent's
    answer = shlex.join(own_command("answer", "mine", "allow", "--json"))
    bare = f"env -i QUARTERDECK_HOME={shlex.quote(str(qd.home))} {answer}"
    agent = qd.add_shop([{"steps": [{"run": answer}, {"run": bare}]}])
    qd.json("chat", "send", qd.json("chat", "new", "shop", "--agent", "scripted")["id"], "go", "--wait")
    assert ["REFUSED_TO_AGENT" in result for result in agent.results("run")] == [True, True]


def test_another_engines_agent_may_read_but_not_change(qd_inline):
    qd = Program(qd_inline.folder)
    assert qd.error("role", "save", "mine", QUARTERDECK_AGENT="1")["code"] == "REFUSED_TO_AGENT"
    assert qd.json("project", "list", QUARTERDECK_AGENT="1") == []


async def test_an_engine_that_never_answers_is_named_and_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "HELLO_SECONDS", 0.05)
    with address.listen(tmp_path)[0]:
        with refused("NOT_ANSWERING"):
            ThinClient.connect(tmp_path)
        with refused("NOT_ANSWERING"):
            await Client.connect(tmp_path)
