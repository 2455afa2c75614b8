"""What the engine adds between a turn and its check, and how often it runs a project's commands."""

import itertools
import time
from collections import Counter

from tests.bench.figures import Figure, in_turns
from tests.bench.rig import PATIENCE, elapsed_ms, until_quiet
from tests.support.repositories import run_git, write_files

_FILES = {f"part{number // 100}/file{number}.txt": f"{number}\n" * 100 for number in range(20_000)}
_EDITED = list(_FILES)[::4000]


def _start(site, title):
    return site.call("task.start", project="shop", spec={"title": title, "brief": f"Do {title}.", "agent": "scripted"})


def measure_check(rig):
    site = rig.site().start()
    ended = site.folder / "turn-ended"
    began = site.folder / "check-began"
    site.add_project(files=_FILES, check=f"touch {began}")
    edits = [{"write": path, "text": "${unique}"} for path in _EDITED]
    site.agent.script([{"coordinator": False, "steps": [*edits, {"write": str(ended), "text": "${unique}"}]}])
    task = _start(site, "the edits")
    site.call("project.wait", project="shop", timeout=PATIENCE)
    first = site.folder / "first"
    second = site.folder / "second"
    for folder in first, second:
        run_git(site.folder / "shop", "worktree", "add", "--quiet", "--detach", folder)
    time.sleep(1)  # git reads again every file that is as new as its index
    numbers = itertools.count()

    def ours():
        site.send(task["conversation"], "Again")
        site.call("project.wait", project="shop", timeout=PATIENCE)
        return (began.stat().st_mtime - ended.stat().st_mtime) * 1000

    def commit_and_check_out():
        run_git(first, "add", "-A")
        run_git(first, "commit", "--quiet", "-m", "Edit")
        run_git(second, "checkout", "--quiet", "--detach", "worktrees/first/HEAD")

    def by_hand():
        until_quiet(site.pid)
        write_files(first, dict.fromkeys(_EDITED, str(next(numbers))))
        return elapsed_ms(commit_and_check_out)

    samples, floor = in_turns(rig.rounds(9), ours, by_hand)
    what = "From a turn's end to its check, 20,000 files"
    yield Figure(what, "ms", samples, "`git add -A`, `commit` and `checkout`", floor, at_most=2)


def measure_runs(rig):
    site = rig.site().start()
    runs = site.folder / "runs"
    site.add_project(setup=f"echo set-ups >> {runs}", check=f"echo checks >> {runs}")
    site.agent.script([{"coordinator": False, "steps": [{"write": "${unique}.txt", "text": "new"}]}])
    for number in range(10):
        _start(site, f"part {number}")
    site.call("project.wait", project="shop", timeout=PATIENCE)
    runs_before = Counter(runs.read_text().split())
    site.call("task.approve", project="shop", ready=True)
    site.call("project.wait", project="shop", timeout=PATIENCE)
    assert [task["state"] for task in site.call("task.list", project="shop")] == ["merged"] * 10
    counts = Counter(runs.read_text().split())
    for what, most in (("checks", 2), ("set-ups", 0)):
        yield Figure(
            f"Ten tasks from finished to landed: {what}", "", [counts[what] - runs_before[what]], under=most + 1
        )
    for what, most in (("checks", 18), ("set-ups", 13)):
        yield Figure(
            f"Ten tasks from their start to landed, approved together: {what}", "", [counts[what]], under=most + 1
        )
