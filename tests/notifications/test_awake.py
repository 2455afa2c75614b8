"""With a stand-in for the system's inhibitor, which notes how it was called and runs the command that it is given."""

import os
import sys

import psutil
import pytest

from quarterdeck.api.methods.notifications import GetNotifications, KeepAwake
from tests.support.engine import refused, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="stands in for systemd-inhibit")


@pytest.fixture
def inhibitor(tmp_path, monkeypatch):
    program = tmp_path / "bin" / "systemd-inhibit"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$$ $1" >> "$0.calls"\nshift 3\nexec "$@"\n')
    program.chmod(0o755)

    async def environment():
        return {**os.environ, "PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}

    monkeypatch.setattr("quarterdeck.system.launcher.login_environment", environment)
    return program


def holding(inhibitor):
    calls = inhibitor.with_suffix(".calls")
    lines = [line.split() for line in calls.read_text().splitlines()] if calls.exists() else []
    return [what for pid, what in lines if psutil.pid_exists(int(pid))]


async def test_sleep_is_held_off_only_while_work_runs_and_the_setting_is_on(inhibitor, deck, quick):
    await deck.add_project()
    deck.agent.script([{"when": "first", "steps": [{"gate": "go"}]}, {"steps": [{"hang": True}]}])
    await deck.call(KeepAwake(enabled=True))
    assert holding(inhibitor) == []
    chat = await deck.chat()
    await deck.send(chat, "first", wait=False)
    assert await until(lambda: holding(inhibitor)) == ["--what=sleep"]
    assert (await deck.call(GetNotifications())).is_awake
    deck.agent.open_gate("go")
    await until(lambda: not holding(inhibitor))

    await deck.send(chat, "second", wait=False)
    await until(lambda: holding(inhibitor))
    await deck.call(KeepAwake(enabled=False))
    await until(lambda: not holding(inhibitor))
    await deck.call(KeepAwake(enabled=True))
    await until(lambda: holding(inhibitor))
    await deck.restart()
    assert holding(inhibitor) == []
    assert (await deck.call(GetNotifications())).keep_awake


async def test_a_refusal_leaves_the_setting_off_or_is_shown(inhibitor, deck, quick, monkeypatch):
    await deck.add_project()
    await deck.call(KeepAwake(enabled=True))
    inhibitor.write_text("#!/bin/sh\necho 'Failed to inhibit: Access denied' >&2\nexit 1\n")
    deck.agent.script([{"steps": [{"hang": True}]}])
    await deck.send(await deck.chat(), "Work", wait=False)
    assert "Access denied" in str(await until(lambda: deck.engine.notifications.status().awake_problem))

    await deck.call(KeepAwake(enabled=False))
    monkeypatch.setattr("quarterdeck.engine.notifications.service._TRIAL_SECONDS", 60)
    with refused("CANNOT_STAY_AWAKE"):
        await deck.call(KeepAwake(enabled=True))
    assert not (await deck.call(GetNotifications())).keep_awake
