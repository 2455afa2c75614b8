"""One data folder and repository, and the processes that work on them."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil

from quarterdeck.api.address import dial
from quarterdeck.api.thin import ThinClient
from quarterdeck.domain.errors import KnownError
from quarterdeck.maintenance.backups import DATABASE_NAME
from quarterdeck.system.platforms import own_command
from tests.soak import scripts
from tests.support.repositories import make_repository, write_files
from tests.support.scripted_agent import ScriptedAgent

PATIENCE = 120
_NAMES = ("shared.txt", "staged.txt", "unstaged.txt", "committed.txt", *(f"tests/test_{n}.sh" for n in range(9)))
_FILES = {name: f"{name}\n" for name in _NAMES}


class Violation(Exception):
    """A promise was broken."""


def wait_for(look, what, pause=0.005):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        if time.monotonic() > deadline:
            raise Violation(f"waited in vain for {what}")
        time.sleep(pause)
    return found


def is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    return False


def folder_of(process):
    with suppress(psutil.Error):
        return process.cwd()
    return None


def kill(process):
    """False if it had gone already."""
    if not is_alive(process):
        return False
    with suppress(psutil.NoSuchProcess):
        process.kill()
    wait_for(lambda: not is_alive(process) and not _has_threads(process), "a killed process to end")
    return True


def _has_threads(process):
    """It shows as a zombie once its first thread has gone, but holds its locks until the last one has."""
    with suppress(psutil.Error):
        return process.is_running() and process.num_threads() > 1
    return False


class Stage:
    def __init__(self, folder, fork_server, protocol, steering):
        self.folder = folder
        self.home = folder / "home"
        self.database = self.home / DATABASE_NAME
        self.repository = make_repository(folder / "shop", _FILES)
        self.agent = ScriptedAgent(folder / "agent", scripts.RULES, protocol=protocol, steering=steering)
        self.engine = self.window = self.upgrade = None
        self.fork_server = fork_server
        self.signs = folder / "signs"  # what the scripts and the harness tell each other
        self.moves_judged = 0
        self.released_commits = set()  # those whose evidence the first release made
        scripts.install(folder / "bin")
        write_files(self.signs, {"ledger": "", "checks": ""})
        (folder / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
        self._environment = {
            **{name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_"))},
            "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "SOAK": str(self.signs),
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(self.home),
            "QUARTERDECK_HOME": str(self.home),
            "QT_QPA_PLATFORM": "offscreen",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "SHELL": "/bin/true",
            "LANG": "C.UTF-8",
        }

    def launch_engine(self):
        with suppress(psutil.NoSuchProcess):  # it may have lost the folder to one that the window started
            self.engine = psutil.Process(
                self.fork_server.start_engine(self._environment, self.folder / "output", self.upgrade)
            )

    def await_engine(self):
        def answers():
            with suppress(KnownError), self.connect() as client:
                return psutil.Process(client.welcome["pid"])
            if not is_alive(self.engine):
                if "ALREADY_RUNNING" not in (last := self.output().splitlines()[-1:] or [""])[0] and not self.window:
                    raise Violation(f"the engine does not start: {last[0]}")
                time.sleep(0.2)
                self.launch_engine()
            return None

        self.engine = wait_for(answers, "the engine", 0.02)

    def connect(self):
        return ThinClient.connect(self.home, start=False)

    def open_window(self):
        with (self.folder / "output").open("a") as output:
            self.window = psutil.Popen(
                own_command("open", "shop"), env=self._environment, stdin=subprocess.DEVNULL, stderr=output
            )

    def window_is_up(self):
        if connection := dial(self.home / "window"):
            connection.close()
        return connection is not None

    def kill_window(self):
        window, self.window = self.window, None
        was_running = kill(window)
        window.wait()
        if not was_running:
            raise Violation(f"the window ended by itself, with status {window.returncode}")

    def agents(self):
        with suppress(psutil.Error):
            return [each for each in self.engine.children(recursive=True) if self._is_agent(each)]
        return []

    def _is_agent(self, process):
        """In a sandbox it is not the engine's own child."""
        with suppress(psutil.Error):
            return process.cmdline() == self.agent.command()
        return False

    def processes(self):
        """Everything that the engines and windows of this folder have started, with its environment."""
        found = {}
        for pid in psutil.pids():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if (environment := process.environ()).get("SOAK") == str(self.signs) and is_alive(process):
                    found[process] = environment
        return found

    def rows(self, query, *parameters):
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True, timeout=PATIENCE)) as database:
            return database.execute(query, parameters).fetchall()

    def output(self):
        files = (self.home / "logs" / "engine.log", self.folder / "output")
        return "".join(file.read_text(errors="replace") for file in files if file.exists())

    def close(self):
        if self.window:
            kill(self.window)
            self.window.wait()
        for process in filter(None, [self.engine, *self.processes()]):
            kill(process)
