"""Ten finished tasks landing on a real repository, with its own tests as the check, beside the first release."""

import subprocess
import sys

from tests.bench.figures import Figure
from tests.bench.rig import PATIENCE, elapsed_ms
from tests.support.release import RELEASE, unpack_release
from tests.support.repositories import run_git

_TASKS = 10
_PACKAGES = ["pytest", "freezegun"]
_CHECK = "PYTHONPATH=src .venv/bin/python -m pytest -q"
_WORK = [{"write": "src/itsdangerous/part_${unique}.py", "text": "READY = True\n"}]


def _setup_command(rig):
    """From wheels that are fetched once, so that neither side waits for the network."""
    wheels = rig.folder / "wheels"
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "-d", wheels, *_PACKAGES], check=True)
    install = f"install -q --no-compile --no-index -f {wheels} {' '.join(_PACKAGES)}"
    return (
        f"{sys.executable} -m venv --without-pip .venv && echo '*' > .venv/.gitignore"
        f" && {sys.executable} -m pip --python .venv {install}"
    )


def _approve_together(site):
    site.call("task.approve", project="shop", ready=True)


def _merge_each(site):
    for number in range(_TASKS):
        site.call("task.merge", project="shop", task=f"T{number + 1}")


def _landing_seconds(rig, engine, setup, land):
    site = rig.site().start(engine)
    clone = site.folder / "shop"
    run_git(site.folder, "clone", "--quiet", rig.repository, clone)
    run_git(clone, "config", "user.name", "Bench")
    run_git(clone, "config", "user.email", "bench@example.com")
    site.call("agent.add", name="scripted", command=site.agent.command())
    site.call("project.add", source=str(clone))
    site.call("project.set", project="shop", key="setup", value=setup)
    site.call("project.set", project="shop", key="check", value=_CHECK)
    site.agent.script([{"coordinator": False, "steps": _WORK}])
    for number in range(_TASKS):
        site.call("task.start", project="shop", spec={"title": f"Part {number}", "brief": "Go", "agent": "scripted"})
    site.call("project.wait", project="shop", timeout=PATIENCE)

    def land_and_wait():
        land(site)
        site.call("project.wait", project="shop", timeout=PATIENCE)

    spent = elapsed_ms(land_and_wait)
    assert len(list(clone.glob("src/itsdangerous/part_*.py"))) == _TASKS, site.call("task.list", project="shop")
    site.stop()
    return spent / 1000


def measure_landing(rig):
    release = rig.repository and unpack_release(rig.folder / "release")
    if not release:
        print(f"`landing` was not measured: it needs --repository, and {RELEASE} in git's history", file=sys.stderr)
        return
    start = f"import sys; sys.path.insert(0, '{release}/desktop'); from quarterdeck.__main__ import main; main()"
    released_engine = [sys.executable, "-c", start, "engine", "run"]
    setup = _setup_command(rig)
    ours = []
    released = []
    for _ in range(rig.rounds(3)):  # each side has warmed its caches by the time that its tasks have finished
        ours.append(_landing_seconds(rig, None, setup, _approve_together))
        released.append(_landing_seconds(rig, released_engine, setup, _merge_each))
    yield Figure("Ten tasks from finished to landed, itsdangerous", "s", ours, RELEASE, released, at_most=1 / 3)
