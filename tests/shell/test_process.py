"""The real program on a real X server."""

import asyncio
import json
import os
import subprocess
import sys

import pytest

from quarterdeck.api.client import Client
from quarterdeck.api.methods.projects import AddProject
from quarterdeck.domain.errors import KnownError
from quarterdeck.system import preflight
from quarterdeck.system.platforms import own_command
from tests.support.repositories import make_repository
from tests.support.window import until

SIDEBAR_PIXEL = bytes.fromhex("F4F6F6")  # the light sidebar, in the server's blue-green-red order


@pytest.fixture
def screen(tmp_path):
    """The display's name, and the file that holds its pixels."""
    if sys.platform != "linux":
        pytest.skip("Xvfb is for Linux")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x640x24", "-nolisten", "tcp", "-fbdir", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}", tmp_path / "Xvfb_screen0"
        finally:
            server.terminate()


async def test_the_window_starts_takes_a_second_launch_and_leaves_the_engine_running(home, screen, tmp_path):
    display, pixels = screen
    environment = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "QUARTERDECK_HOME": str(home)}
    environment |= {"QT_IM_MODULE": "fcitx", "XDG_RUNTIME_DIR": str(home), "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    settings, output = home / "settings.json", tmp_path / "output"
    settings.write_text('{"theme": ')

    def state():
        return json.loads(settings.read_text())["state"] if settings.exists() else {}

    async with await Client.connect(home, start=False) as client:
        for name in ("first", "second"):
            project = await client.call(AddProject(source=str(make_repository(tmp_path / name))))
        with output.open("w") as log, subprocess.Popen(own_command(), env=environment, stderr=log) as window:
            try:
                await until(lambda: window.poll() is not None or pixels.read_bytes().count(SIDEBAR_PIXEL) > 50_000)
                assert window.poll() is None, output.read_text()
                second = await asyncio.to_thread(subprocess.run, own_command("open", "second"), env=environment)
                assert second.returncode == 0
                await until(lambda: project.id in state().get("place", []))
            finally:
                window.terminate()
        assert window.returncode == 0, output.read_text()
        assert client.connected
    assert "geometry" in state()
    assert [path.read_text() for path in home.glob("settings.damaged-*")] == ['{"theme": ']
    assert "Traceback" not in output.read_text()
    assert not (home / "logs" / "window.log").exists(), (home / "logs" / "window.log").read_text()


def test_the_frame_loads_nothing_heavy():
    heavy = "sqlmodel acp mcp markdown_it pygments psutil PySide6.QtNetwork quarterdeck.ui.chat quarterdeck.ui.review"
    code = f"import sys, quarterdeck.ui.lifetime; print(sorted(set(sys.modules) & set({heavy.split()})))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"


def test_a_missing_library_is_named_with_its_package():
    with pytest.raises(KnownError, match=r"libabsent\.so\.9.*apt-get install libabsent9$"):
        preflight.require_libraries(preflight.needed_libraries({}) | {"libabsent.so.9": "libabsent9"})


@pytest.mark.parametrize(
    ("given", "changed"),
    [
        ({"QT_IM_MODULE": "fcitx"}, {"QT_IM_MODULE": "ibus"}),
        ({"QT_IM_MODULE": "fcitx5"}, {"QT_IM_MODULE": "ibus"}),
        ({"XMODIFIERS": "@im=fcitx"}, {"QT_IM_MODULE": "ibus"}),
        ({"QT_IM_MODULES": "wayland;fcitx;ibus"}, {"QT_IM_MODULES": "wayland;ibus"}),
        ({"XMODIFIERS": "@im=fcitx", "WAYLAND_DISPLAY": "wayland-0"}, {}),
        ({"QT_IM_MODULE": "ibus"}, {}),
        ({}, {}),
    ],
)
def test_fcitx_is_reached_through_its_ibus_interface(given, changed):
    environment = dict(given)
    preflight.choose_input_method(environment)
    assert environment == given | changed | ({"IBUS_USE_PORTAL": "1"} if changed else {})


def test_what_is_loaded_while_a_cold_engine_starts_is_there():
    from quarterdeck.ui.lifetime import _load_ahead

    _load_ahead()
    assert {"quarterdeck.ui.frame.project_page", "quarterdeck.ui.chat.pane"} <= sys.modules.keys()
