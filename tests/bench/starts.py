"""How soon the window and a command are of use."""

import subprocess
import sys

from tests.bench.figures import Figure, in_turns
from tests.bench.rig import elapsed_ms, until_quiet
from tests.bench.texts import delegation


def _at_work(rig):
    site = rig.site().start()
    site.add_project()
    site.agent.script(delegation(4))
    site.say("Delegate")
    until_quiet(site.pid)
    return site


def measure_launch(rig):
    site = _at_work(rig)

    def launch(start):
        with start() as window:
            return window.launch_ms

    def cold():
        site.stop()
        return launch(site.window)

    for what, ours, target in (("engine running", lambda: launch(site.window), 3.2), ("engine cold", cold, 4)):
        moments, bare = in_turns(rig.rounds(9), ours, lambda: launch(rig.bare_window))
        floor = [each["usable"] for each in bare]
        usable, shown = ([each[moment] for each in moments] for moment in ("usable", "shown"))
        yield Figure(f"Launch to a usable window, {what}", "ms", usable, "bare window", floor, at_most=target)
        yield Figure("… of which, to its first paint", "ms", shown, "bare window", floor)
    sides = in_turns(rig.rounds(9), lambda: launch(rig.stocked_window), lambda: launch(rig.bare_window))
    stocked, floor = ([each["usable"] for each in side] for side in sides)
    yield Figure("Launch of the libraries alone", "ms", stocked, "bare window", floor)


def measure_tray(rig):
    site = _at_work(rig)
    window = site.window()

    def reopen():
        window.ask("close_to_tray")
        until_quiet(site.pid, window.pid)
        return window.ask("reopen")

    def bare():
        with rig.bare_window() as other:
            return other.launch_ms["usable"]

    ours, floor = in_turns(rig.rounds(9), reopen, bare)
    yield Figure("Opening again from the tray", "ms", ours, "launch of a bare window", floor, at_most=1)


def measure_command(rig):
    site = _at_work(rig)
    ours, floor = in_turns(
        rig.rounds(21),
        lambda: elapsed_ms(lambda: site.run("board", "shop", "--json")),
        lambda: elapsed_ms(
            lambda: subprocess.run([sys.executable, "-c", "import asyncio, json"], env=rig.env, check=True)
        ),
    )
    yield Figure("`quarterdeck board --json`", "ms", ours, "`import asyncio, json`", floor, at_most=2)
