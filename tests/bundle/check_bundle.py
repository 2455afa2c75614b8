"""Tries what `./run package` built. `./run package --check` runs it; the ordinary suite does not."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.support.real_agents import launch_recipe, node_modules, write_rule
from tests.support.receiver import Subscriber, receiver  # noqa: F401
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent
from tests.support.scripted_model import ScriptedModel
from tests.support.web import first_page

ROOT = Path(__file__).parents[2]
GRAB = (
    "import sys; from PySide6.QtGui import QGuiApplication as A; A([]).primaryScreen().grabWindow(0).save(sys.argv[1])"
)


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **({"input": ""} | options))
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def until(look):
    while not (found := look()):  # the test's time limit ends it
        time.sleep(0.2)
    return found


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked") / "我的 应用 folder"
    folder.mkdir()
    output("tar", "-xf", *ROOT.glob("dist/*.tar.gz"), "-C", folder)
    return folder / "quarterdeck/quarterdeck"


class Machine:
    """A person's machine with git, Node and a shell, and no Python."""

    def __init__(self, program, folder):
        self.program = program
        self.tools, self.scratch = folder / "bin", folder / "tmp"
        self.tools.mkdir()
        self.scratch.mkdir()
        for name in ("git", "node", "sh", "bash", "env", "true"):
            (self.tools / name).symlink_to(shutil.which(name))
        self.env = {"PATH": str(self.tools), "HOME": str(folder), "TMPDIR": str(self.scratch), "SHELL": "/bin/true"}
        self.env |= {"QUARTERDECK_HOME": str(folder / "数据 data"), "LANG": "C.UTF-8"}

    def __call__(self, *arguments, **env):
        return json.loads(output(self.program, "--json", *arguments, env=self.env | env))

    def processes(self):
        everyone = psutil.process_iter(["environ"])
        return [each for each in everyone if (each.info["environ"] or {}).get("TMPDIR") == str(self.scratch)]


@pytest.fixture
def machine(program, tmp_path):
    machine = Machine(program, tmp_path)
    yield machine
    machine("engine", "stop")
    until(lambda: not machine.processes())


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1360x860x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.mark.parametrize(("language", "project"), [("en_US", "Harbour Tides"), ("zh_CN", "港湾潮汐")])
def test_the_demo_plays_in_the_window(machine, display, language, project):
    screen = {"DISPLAY": display, "LANG": f"{language}.UTF-8"}
    with subprocess.Popen(
        [machine.program, "demo"], env=machine.env | screen, stderr=subprocess.PIPE, text=True
    ) as window:
        try:
            [socket] = until(lambda: list(machine.scratch.glob("quarterdeck-demo-*/engine.sock")) or window.poll())
            demo = {"QUARTERDECK_HOME": str(socket.parent)}
            [request] = until(lambda: machine("inbox", **demo))
            machine("wait", project, **demo)
            assert output("xdotool", "search", "--onlyvisible", "--pid", str(window.pid), env={"DISPLAY": display})
            picture = ROOT / f"build/demo-{language}.png"
            output(sys.executable, "-c", GRAB, picture, env={"DISPLAY": display, "LANG": "C.UTF-8"})
            machine("answer", request["id"], "allow", **demo)
            machine("wait", project, **demo)
            assert [machine("task", "merge", project, task, **demo)["state"] for task in ("T1", "T2")] == ["merged"] * 2
        finally:
            window.terminate()
        assert "Traceback" not in window.stderr.read()
    assert list(machine.scratch.glob("quarterdeck-demo-*")) == []


def test_the_web_client_pairs_and_serves_a_page(machine):
    url = machine("web", "start", "--port", "0")["url"]
    assert "Nothing needs you" in first_page(url, machine("web", "pair")["code"])


def test_a_notification_reaches_a_service(machine, receiver):  # noqa: F811
    output(machine.program, "notify", "add", env=machine.env, input=f"ntfy://{receiver.host}/topic?mode=private")
    machine("notify", "test")
    assert receiver.received[-1].json()["topic"] == "topic"


def test_a_push_is_encrypted_and_signed(machine, receiver):  # noqa: F811
    def deliver(**order):
        return json.loads(output(machine.program, "deliver", env=machine.env, input=json.dumps([order])))[0]

    phone = Subscriber(receiver, "phone")
    keys = deliver(kind="push_key")
    message = {"title": "shop", "body": "Ready for review", "path": "/"}
    deliver(kind="push", address=json.dumps(phone.subscription), private_key=keys["private_key"], notification=message)
    assert phone.messages(keys["public_key"]) == [message]


def test_a_task_is_checked_in_the_sandbox_and_merged(machine, tmp_path):
    (machine.tools / "bwrap").symlink_to(shutil.which("bwrap"))
    agent = ScriptedAgent(tmp_path / "agent")
    agent.script([{"steps": [{"write": "notes.md", "text": "confined\n"}]}])
    decoy = tmp_path / "decoy"
    decoy.touch()
    repository = make_repository(tmp_path / "shop")
    machine("agent", "add", "scripted", "--", *agent.command())
    machine("project", "add", repository)
    for key, value in ("sandbox", "on"), ("sandbox_write", agent.folder), ("check", f"test ! -e {decoy}"):
        machine("project", "set", "shop", key, value)
    machine("task", "start", "shop", "Notes", "--brief", "Write them", "--agent", "scripted")
    machine("wait", "shop")
    task = machine("task", "merge", "shop", "T1")
    assert (task["state"], task["check"]["passed"]) == ("merged", True)


def test_the_demo_plays_in_a_terminal(machine):
    assert [task["state"] for task in machine("demo", "--headless")["tasks"]] == ["merged", "merged"]


def test_a_real_adapter_does_a_task_and_inherits_nothing_of_the_bundle(machine, tmp_path):
    repository, inherited = tmp_path / "shop", tmp_path / "inherited"
    make_repository(repository, {"README.md": "# Shop\n"})
    with ScriptedModel([write_rule("claude", "write the notes", "notes.md", "from a real adapter")]) as model:
        command, env = launch_recipe("claude", node_modules(), tmp_path / "agent", model.url)
        settings = [f"--env={name}={value}" for name, value in env.items() if name != "PATH"]
        noting = ["sh", "-c", f'env > "{inherited}"; exec "$@"', "sh"]
        assert machine("agent", "add", "real", *settings, "--", *noting, *command)["ready"]
        machine("project", "add", repository)
        machine("task", "start", "shop", "Notes", "--brief", "write the notes", "--agent", "real")
        machine("wait", "shop")
        assert machine("task", "merge", "shop", "T1")["state"] == "merged"
    assert (repository / "notes.md").read_text() == "from a real adapter\n"
    leaks = [line for line in inherited.read_text().splitlines() if "_internal" in line or line.startswith("_PYI")]
    assert leaks == []


async def test_the_bridges_answer(machine):
    async with Client(StdioServerParameters(command=str(machine.program), args=["mcp"], env=machine.env)) as assistant:
        assert json.loads((await assistant.call_tool("list_projects", {})).content[0].text) == {"projects": []}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}
    with subprocess.Popen([machine.program, "acp"], env=machine.env, **pipes) as bridge:
        print(json.dumps(hello), file=bridge.stdin, flush=True)
        assert json.loads(bridge.stdout.readline())["result"]["agentInfo"]["name"] == "quarterdeck"


def test_an_agent_that_takes_only_stdio_gets_its_tools_through_the_relay(machine, tmp_path):
    agent = ScriptedAgent(tmp_path / "agent", without=["http"])
    make_repository(tmp_path / "shop", {"README.md": "# Shop\n"})
    machine("agent", "add", "scripted", "--", *agent.command())
    machine("project", "add", tmp_path / "shop")
    machine("say", "shop", "hello", "--agent", "scripted", "--wait")
    assert "start_tasks" in agent.results("connect")[-1]


def test_a_running_engine_outlives_the_replacement_of_its_program(machine):
    machine("project", "list")
    engine = machine("engine", "status")["pid"]
    moved = machine.program.rename(machine.program.with_name("moved"))
    original, machine.program = machine.program, moved
    try:
        original.write_bytes(b"another release")
        # The engine has yet to import the ACP library, which this probe needs.
        assert machine("agent", "add", "scripted", "--", moved, "demo-agent", machine.scratch / "a", "en", "unpaced")[
            "ready"
        ]
        assert machine("engine", "status")["pid"] == engine
    finally:
        machine.program = moved.replace(original)


def test_the_folder_takes_at_most_200_mb(program):
    assert sum(file.lstat().st_size for file in program.parent.rglob("*")) <= 200e6


def test_the_deb_declares_its_libraries_and_carries_an_icon_an_entry_and_the_notices(tmp_path):
    [package] = ROOT.glob("dist/*.deb")
    output("dpkg-deb", "--extract", package, tmp_path)
    assert {"libegl1", "libfontconfig1", "libxkbcommon-x11-0"} <= set(
        output("dpkg-deb", "--field", package, "Depends").strip().split(", ")
    )
    assert "Inst quarterdeck" in output("apt-get", "install", "--simulate", package)
    assert (tmp_path / "usr/share/applications/quarterdeck.desktop").is_file()
    assert (tmp_path / "usr/share/icons/hicolor/256x256/apps/quarterdeck.png").is_file()
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in (tmp_path / "opt/quarterdeck/NOTICES.txt").read_text()
    assert os.readlink(tmp_path / "usr/bin/quarterdeck") == "/opt/quarterdeck/quarterdeck"
