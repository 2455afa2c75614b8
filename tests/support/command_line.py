"""The `quarterdeck` program, run as a person or a script would run it.

    def test_something(qd):                  # a process for each command, and a real engine that they start
        assert qd.json("project", "list") == []
        assert qd.error("board", "nowhere")["code"] == "PROJECT_NOT_FOUND"

`qd_inline` is the same at a tenth of the cost: the commands and the engine run inside the test's process.
"""

import io
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress

import psutil
import pytest

from quarterdeck import programs  # noqa: F401 - registers its commands
from quarterdeck.api.thin import ThinClient
from quarterdeck.cli.main import run
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import own_command
from tests.support.engine import PATIENCE, engine_in_thread
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent


def eventually(look):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return found


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def _interruptible_children():
    """A suite that runs in the background ignores SIGINT. Children inherit that, but not a handler."""
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN or threading.current_thread() != threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


class Program:
    def __init__(self, folder, home=None):
        self.folder = folder
        self.home = home or folder / "home"
        self.env = {}

    def environment(self, **more):
        return {**os.environ, "QUARTERDECK_HOME": str(self.home), **self.env, **more}

    def write_launcher(self):
        """A `quarterdeck` for scripts to find, alone in its folder, that always uses this data folder."""
        program = self.folder / "bin" / "quarterdeck"
        program.parent.mkdir(parents=True, exist_ok=True)
        home = shlex.quote(str(self.home))
        program.write_text(
            f'#!/bin/sh\nQUARTERDECK_HOME={home} SHELL=/bin/true exec {shlex.join(own_command())} "$@"\n'
        )
        program.chmod(0o755)
        return program

    def start(self, *arguments, **variables):
        pipe, command = subprocess.PIPE, own_command(*map(str, arguments))
        environment = self.environment(**variables)
        with _interruptible_children():
            return subprocess.Popen(command, cwd=self.folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe)

    def run(self, *arguments, stdin=b"", **variables):
        """The exit status, standard output and standard error."""
        with self.start(*arguments, **variables) as process:
            try:
                output, errors = process.communicate(stdin, timeout=PATIENCE)
            finally:
                process.kill()
        return process.returncode, output.decode(), errors.decode()

    def text(self, *arguments, **options):
        status, output, errors = self.run(*arguments, **options)
        assert (status, errors) == (0, ""), output + errors
        return output

    def json(self, *arguments, **options):
        return json.loads(self.text("--json", *arguments, **options))

    def error(self, *arguments, **options):
        status, output, errors = self.run("--json", *arguments, **options)
        assert (status, errors) == (1, ""), output + errors
        return json.loads(output)["error"]

    def add_shop(self, rules=(), **settings):
        """Adds the project "shop" and the agent "scripted", and returns that agent."""
        agent = ScriptedAgent(self.folder / "agent", rules, **settings)
        self.json("agent", "add", "scripted", "--", *agent.command())
        self.json("project", "add", make_repository(self.folder / "shop"))
        return agent

    def stop_engine(self):
        with suppress(KnownError), ThinClient.connect(self.home, start=False) as client:
            client.command("engine.stop")
            eventually(lambda: has_ended(client.welcome["pid"]))


class InlineProgram(Program):
    def run(self, *arguments, stdin=b"", **variables):
        output, errors = io.StringIO(), io.StringIO()
        with pytest.MonkeyPatch.context() as patch, chdir(self.folder):
            for name, value in {"QUARTERDECK_HOME": str(self.home), **self.env, **variables}.items():
                patch.setenv(name, value)
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            with redirect_stdout(output), redirect_stderr(errors):
                status = run([str(each) for each in arguments])
        return status, output.getvalue(), errors.getvalue()


@pytest.fixture
def qd(tmp_path):
    program = Program(tmp_path)
    yield program
    program.stop_engine()


@pytest.fixture
def qd_inline(tmp_path):
    program = InlineProgram(tmp_path)
    with engine_in_thread(program.home):
        yield program
