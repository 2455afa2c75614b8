"""Ten tasks, approved with one command, through the real program."""

import os
import signal

from tests.support.command_line import eventually, has_ended, qd  # noqa: F401
from tests.support.repositories import commit, run_git
from tests.support.tasks import rule, writes

NAMES = [f"part-{number}" for number in range(10)]
CONFLICT = "conflicts with what has landed"
KEEP_BOTH = {"run": "sed -i.old -E '/^(<{7}|={7}|>{7})/d' CHANGELOG.md && rm CHANGELOG.md.old"}


def finish_ten(program, files_of, *rules):
    agent = program.add_shop([*rules, *(rule(f"<{name}>", *writes(files_of(name))) for name in NAMES)])
    commit(program.folder / "shop", {"CHANGELOG.md": "# Changes\n"})
    for key in ("setup", "check"):
        program.json("project", "set", "shop", key, f"echo {key} part-* >> {program.folder}/runs")
    for name in NAMES:
        program.json("task", "start", "shop", name, "--brief", f"Write <{name}>.", "--agent", "scripted")
    program.json("wait", "shop")
    return agent


def merged(program):
    return [task["title"] for task in program.json("task", "list", "shop") if task["state"] == "merged"]


def kill_engine(program):
    pid = program.json("engine", "status")["pid"]
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: has_ended(pid))


def test_independent_tasks_that_were_checked_together_land_with_no_further_run(qd):  # noqa: F811
    finish_ten(qd, lambda name: {name: name})
    runs = (qd.folder / "runs").read_text().splitlines()
    assert " ".join(["check", *NAMES]) in runs
    qd.json("task", "approve", "shop", "--ready")
    qd.json("wait", "shop")
    assert merged(qd) == NAMES
    assert (qd.folder / "runs").read_text().splitlines() == runs


def test_tasks_that_share_a_changelog_land_at_two_turns_each_though_the_engine_is_killed(qd):  # noqa: F811
    agent = finish_ten(
        qd,
        lambda name: {name: name, "CHANGELOG.md": f"# Changes\n- {name}\n"},
        rule(CONFLICT, KEEP_BOTH),
        rule("cut short", KEEP_BOTH),
    )
    shop = qd.folder / "shop"
    qd.json("task", "approve", "shop", "--ready")
    eventually((shop / NAMES[3]).exists)  # about as the base moves
    kill_engine(qd)
    qd.json("engine", "start")
    eventually((shop / NAMES[6]).exists)
    kill_engine(qd)
    qd.json("wait", "shop")
    assert merged(qd) == NAMES
    assert sorted((shop / "CHANGELOG.md").read_text().splitlines()[1:]) == [f"- {name}" for name in NAMES]
    assert run_git(shop, "status", "--porcelain") == ""
    assert len(agent.prompts()) <= 2 * len(NAMES)
