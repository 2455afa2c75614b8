"""A private desktop: an X server, a session bus, and whatever a test starts on them."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

# With no service folders, the bus starts nothing by itself.
BUS = """<busconfig><type>session</type><listen>unix:path={path}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


class Desktop:
    def __init__(self, folder, stack):
        self.folder = folder
        self._stack = stack
        self.runtime = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # short enough for sockets
        self.env = {name: os.environ[name] for name in ("PATH", "SHELL", "LANGUAGE", "PYTHON_KEYRING_BACKEND")}
        self.env |= {"HOME": str(folder), "XDG_RUNTIME_DIR": str(self.runtime), "LANG": "C.UTF-8"}
        screen = ["-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset", "-fbdir", folder]
        self.env["DISPLAY"] = ":" + self._first_line("Xvfb", "-displayfd", "1", *screen)
        (folder / "bus.conf").write_text(BUS.format(path=self.runtime / "bus"))
        bus = ["dbus-daemon", f"--config-file={folder}/bus.conf", "--print-address"]
        self.env["DBUS_SESSION_BUS_ADDRESS"] = self._first_line(*bus)

    def start(self, *command, stdout=None, **variables):
        """It and its children end with the test."""
        if not shutil.which(command[0]):
            pytest.skip(f"needs {command[0]}")
        with (self.folder / f"{Path(command[0]).name}.log").open("ab") as log:
            process = subprocess.Popen(
                command, env=self.env | variables, stdout=stdout or log, stderr=log, start_new_session=True
            )
        self._stack.enter_context(process)
        self._stack.callback(_end, process)
        return process

    def output(self, *command):
        with (self.folder / "commands.log").open("ab") as log:
            return subprocess.run(
                command, env=self.env, stdout=subprocess.PIPE, stderr=log, text=True, timeout=60
            ).stdout

    def pixels(self):
        return (self.folder / "Xvfb_screen0").read_bytes()

    def _first_line(self, *command):
        return self.start(*command, stdout=subprocess.PIPE).stdout.readline().decode().strip()


def _end(process):
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def desktop(tmp_path):
    if not shutil.which("xdotool"):
        pytest.skip("needs xdotool")
    (tmp_path / "desktop").mkdir()
    with ExitStack() as stack:
        yield Desktop(tmp_path / "desktop", stack)
