"""Opening, searching and the board, as the store grows."""

import shutil
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path

from tests.bench.figures import Figure, in_turns
from tests.bench.rig import ROOT, elapsed_ms, until_quiet
from tests.bench.texts import WORDS

SEARCHES = {
    "a common word": WORDS[2],
    "two rare words": f"{WORDS[700]} {WORDS[900]}",
    "one entry's id": "QZ-00123",
    "two Chinese characters": "登录",
    "a word that is nowhere": WORDS[-1] + WORDS[-2],
}


def with_history(rig, tasks, *sizes):
    folder = rig.fixtures / "-".join(map(str, ("history", tasks, *sizes)))
    if not (folder / "whole").exists():
        shutil.rmtree(folder, ignore_errors=True)
        site = rig.site(folder).start()
        site.add_project()
        site.say("Hello")
        site.stop()
        command = [sys.executable, "-m", "tests.bench.history", site.home, str(tasks), *map(str, sizes)]
        subprocess.run(command, cwd=ROOT, env=rig.env, check=True)
        (folder / "whole").touch()
    return rig.site(folder).start()


def measure_open(rig):
    sizes = 100, 10_000, 100_000
    site = with_history(rig, 0, *sizes)
    window = site.window()
    by_title = {each["title"]: each for each in site.call("conversation.list")}

    def opening(size):
        conversation = by_title[f"{size} entries"]
        until_quiet(site.pid, window.pid)
        return window.ask("open", conversation["project"], conversation["id"])

    short, *longer = in_turns(rig.rounds(15), *(partial(opening, size) for size in sizes))
    for size, samples in zip(sizes[1:], longer, strict=True):
        yield Figure(f"Opening a conversation of {size:,} entries", "ms", samples, "100 entries", short, at_most=1.5)


def measure_file(rig):
    """Real Python, with its long lines: the standard library's."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    lines = [line for module in modules for line in module.read_text(errors="replace").splitlines()]
    site = rig.site().start()
    site.add_project(files={f"{size}.py": "\n".join(lines[:size]) + "\n" for size in (200, 20_000)})
    site.say("Hello")
    task = site.call("task.start", project="shop", spec={"title": "Look", "brief": "Look", "agent": "scripted"})
    site.call("project.wait", project="shop")
    window = site.window()
    window.ask("open", task["project"], task["conversation"])

    def opening(size):
        until_quiet(site.pid, window.pid)
        return window.ask("open_file", f"{size}.py")

    short, long = in_turns(rig.rounds(15), partial(opening, 200), partial(opening, 20_000))
    for index, what in enumerate(("to its first paint", "until all of it is there")):
        samples, beside = ([each[index] for each in side] for side in (long, short))
        yield Figure(f"Opening a file of 20,000 lines, {what}", "ms", samples, "200 lines", beside, at_most=2)


def measure_search(rig):
    sites = with_history(rig, 2000), with_history(rig, 200)
    for site in sites:
        assert len(site.call("search", text=SEARCHES["one entry's id"])) == 1
        until_quiet(site.pid, site.window().pid)
    calls = {f"Search in 1,000,000 entries: {name}": ("search", {"text": text}) for name, text in SEARCHES.items()}
    calls["The board with 2,000 tasks"] = "board", {"project": "shop"}
    for what, (method, params) in calls.items():
        sides = (partial(elapsed_ms, partial(site.call, method, **params)) for site in sites)
        large, tenth = in_turns(rig.rounds(15), *sides)
        yield Figure(what, "ms", large, "a tenth", tenth, at_most=3, under=100)
