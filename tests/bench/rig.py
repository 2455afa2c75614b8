"""The real processes that a row measures, in a scratch folder, and the gauges on them."""

import json
import os
import select
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

from quarterdeck.api.address import dial
from quarterdeck.api.thin import ThinClient
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import own_command
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent

ROOT = Path(__file__).parents[2]
ACCOUNT = "bench"
PATIENCE = 600
_QUIET_SECONDS, _QUIET_MS = 0.3, 1.5


def wait_for(look, pause=0.02):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause)
    return found


def elapsed_ms(work):
    began = time.monotonic()
    work()
    return (time.monotonic() - began) * 1000


def cpu_ms(*pids):
    """Of all their threads, from each process's own CPU clock."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids) * 1000


def pss_mb(*pids):
    total = 0
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            total += psutil.Process(pid).memory_full_info().pss
    return total / 1e6


def descendants(*pids):
    return [child.pid for pid in pids for child in psutil.Process(pid).children(recursive=True)]


def until_quiet(*pids):
    def is_quiet():
        before = cpu_ms(*pids)
        time.sleep(_QUIET_SECONDS)
        return cpu_ms(*pids) - before < _QUIET_MS

    wait_for(is_quiet, 0)


def _has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


class Rig:
    def __init__(self, folder, stack, rounds, fixtures, repository=None):
        self.repository = repository
        self.folder, self.stack = folder, stack
        self.fixtures = fixtures or folder
        self._rounds = rounds
        self._sites = 0
        (folder / "user").mkdir()
        node = shutil.which("node")
        # No agent of the developer's may be found, and none of their settings or keys.
        self.env = {
            "HOME": str(folder / "user"),
            "PATH": os.pathsep.join([*([os.path.dirname(node)] if node else []), os.defpath]),
            "SHELL": "/bin/true",
            "LANG": "C.UTF-8",
            "QUARTERDECK_ACCOUNT": ACCOUNT,
        } | {name: value for name, value in os.environ.items() if name == "PYTHONPYCACHEPREFIX"}

    def rounds(self, usual):
        return self._rounds or usual

    def start(self, command, env=None, **options):
        process = self.stack.enter_context(subprocess.Popen(command, env=self.env | (env or {}), **options))
        self.stack.callback(process.terminate)
        return process

    @cached_property
    def display(self):
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"]
        return (
            ":" + self.start(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout.readline().decode()[:-1]
        )

    def site(self, folder=None):
        self._sites += 1
        site = Site(self, folder or self.folder / str(self._sites))
        self.stack.callback(site.stop)
        return site

    def bare_window(self):
        return Window(self, "bare_window", {})

    def stocked_window(self):
        return Window(self, "stocked_window", {})


class Site:
    """One data folder, with its engine and a scripted agent."""

    def __init__(self, rig, folder):
        self._rig, self.folder, self.home = rig, folder, folder / "home"
        self.env = rig.env | {"QUARTERDECK_HOME": str(self.home)}
        self.agent = ScriptedAgent(folder / "agent")
        self.client = None

    def start(self, command=None):
        engine = self._rig.start(command or own_command("engine", "run"), self.env, stdout=subprocess.DEVNULL)
        wait_for(lambda: engine.poll() is not None or dial(self.home))
        self.client = self.connect()
        self.pid = self.client.welcome["pid"]
        return self

    def connect(self):
        return self._rig.stack.enter_context(ThinClient.connect(self.home, account=ACCOUNT, start=False))

    def stop(self):
        with suppress(KnownError), self.connect() as client:
            client.command("engine.stop")
            wait_for(lambda: _has_ended(client.welcome["pid"]))

    def call(self, method, /, **params):
        return self.client.query(method, **params)

    def run(self, *arguments):
        return subprocess.run(own_command(*arguments), env=self.env, stdout=subprocess.PIPE, check=True).stdout

    def add_project(self, name="shop", files=None, **rules):
        if not self.call("project.list"):
            self.call("agent.add", name="scripted", command=self.agent.command())
        project = self.call("project.add", source=str(make_repository(self.folder / name, files)))
        for key, value in rules.items():
            self.call("project.set", project=name, key=key, value=value)
        return project

    def say(self, text, project="shop", agent="scripted"):
        """Returns once nothing can go on without the person."""
        first = self.call("project.get", project=project)["coordinator"] is None
        sent = self.call("coordinator.say", project=project, text=text, agent=agent if first else None)
        self.call("conversation.wait", message=sent["message"])
        self.call("project.wait", project=project, timeout=PATIENCE)
        return sent["conversation"]

    def chat(self):
        """A new conversation whose agent is already running."""
        conversation = self.call("conversation.new", project="shop", agent="scripted")["id"]
        self.send(conversation, "Hello")
        return conversation

    def send(self, conversation, text):
        self.call(
            "conversation.wait", message=self.call("conversation.send", conversation=conversation, text=text)["message"]
        )

    def last_entry(self, conversation):
        return self.call("conversation.entries", conversation=conversation, limit=1)["entries"][0]

    def window(self):
        return Window(self._rig, "probe", self.env)


class Window:
    """Returns once it is usable. `observer.py` lists what it can be asked."""

    def __init__(self, rig, program, env):
        env = env | {"DISPLAY": rig.display, "QT_QPA_PLATFORM": "xcb"}
        command, pipe = [sys.executable, "-m", f"tests.bench.{program}"], subprocess.PIPE
        began = time.monotonic()
        self._process = rig.start(command, env, cwd=ROOT, stdin=pipe, stdout=pipe)
        self.pid = self._process.pid
        self.launch_ms = {moment: (at - began) * 1000 for moment, at in self._answer().items()}

    def ask(self, question, *arguments):
        self._process.stdin.write(json.dumps([question, *arguments]).encode() + b"\n")
        self._process.stdin.flush()
        return self._answer()

    def _answer(self):
        assert select.select([self._process.stdout], [], [], PATIENCE)[0], "the window does not answer"
        return json.loads(self._process.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()
