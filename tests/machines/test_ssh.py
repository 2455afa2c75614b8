import json
import shlex
import sys

import psutil
import pytest

from quarterdeck.api import ssh
from quarterdeck.api.machines import Machine
from quarterdeck.api.methods.projects import ListProjects
from tests.support.command_line import InlineProgram
from tests.support.engine import refused
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent


@pytest.fixture
def qd(tmp_path):
    return InlineProgram(tmp_path)


async def test_a_task_is_done_on_another_machine_which_loads_no_qt(qd, far, sshd):
    (sshd.folder / ".local").mkdir()
    (sshd.folder / ".local" / "bin").symlink_to(far.write_launcher().parent)  # where pipx puts it, off ssh's PATH
    assert "coordinatorSessions" in qd.json("machine", "add", "far")["capabilities"]
    assert qd.json("machine", "list") == [{"name": "far", "program": None}]

    def remote(*arguments):
        return qd.json("--machine", "far", *arguments)

    agent = ScriptedAgent(far.folder / "agent", [{"steps": [{"write": "远.txt", "text": "far\n"}]}])
    remote("agent", "add", "scripted", "--", *agent.command())
    remote("project", "add", make_repository(far.folder / "shop"))
    remote("task", "start", "shop", "Afar", "--brief", "go", "--agent", "scripted")
    remote("wait", "shop")
    assert (
        qd.error("--machine", "far", "task", "merge", "shop", "T1", QUARTERDECK_AGENT="1")["code"] == "REFUSED_TO_AGENT"
    )
    assert remote("task", "merge", "shop", "T1")["state"] == "merged"
    assert (far.folder / "shop" / "远.txt").read_text() == "far\n"
    assert not qd.json("engine", "status")["running"]

    async with await ssh.connect(Machine("far")) as client:
        assert [project.name for project in await client.call(ListProjects())] == ["shop"]
        pipes = [
            each for each in psutil.Process().children(recursive=True) if each.cmdline()[-2:] == ["engine", "pipe"]
        ]
        assert pipes
        for process in [*pipes, psutil.Process(client.welcome.pid)]:
            assert not [each.path for each in process.memory_maps() if "PySide6" in each.path]
    assert "ssh" not in [each.name() for each in psutil.Process().children()]

    assert not remote("engine", "stop")["running"]
    assert not remote("engine", "status")["running"]
    qd.text("machine", "remove", "far")
    assert qd.json("machine", "list") == []


def answering(welcome):
    """A program that greets as a shell profile might, and then answers the handshake as another release would."""
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"pid": 1, "capabilities": [], **welcome}})
    return shlex.join([sys.executable, "-S", "-c", f"print('Welcome!'); input(); print({line!r})"])


async def test_each_way_that_a_link_fails_has_its_own_message(qd, sshd):
    failures = {
        Machine("stranger"): "HOST_KEY_UNKNOWN",
        Machine("impostor"): "HOST_KEY_CHANGED",
        Machine("keyless"): "SIGN_IN_REFUSED",
        Machine("nowhere"): "UNREACHABLE",
        Machine("far", "/no/such/quarterdeck"): "NOT_INSTALLED",
        Machine("far", "false"): "REMOTE_FAILED",
        Machine("far", answering({"api": 0, "version": "0.0.1"})): "ENGINE_TOO_OLD",
        Machine("far", answering({"api": 2, "version": "9.0"})): "ENGINE_TOO_NEW",
    }
    for machine, code in failures.items():
        program = ["--program", machine.program] if machine.program else []
        assert qd.error("machine", "add", machine.name, *program)["code"] == code
        with refused(code):
            await ssh.connect(machine)
    assert qd.error("machine", "add", "far", PATH=str(qd.folder))["code"] == "NO_SSH"
    assert qd.json("machine", "list") == []


def test_the_list_reads_as_people_save_it_and_a_damaged_one_is_left_alone(qd):
    qd.home.mkdir()
    path = qd.home / "machines.json"
    path.write_text('[\r\n{"name": "far"}]', encoding="utf-16")
    assert "far" in qd.text("machine", "list")
    for unnamed in ('[{"name": null}]', '[{"name": " "}]'):
        path.write_text(unnamed)
        assert "has no name" in qd.error("machine", "list")["message"]
    path.write_text('[{"name": "far"')
    assert qd.error("machine", "remove", "far")["code"] == "LIST_DAMAGED"
    assert path.read_text() == '[{"name": "far"'
