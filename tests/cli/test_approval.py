import json

from tests.support.repositories import run_git
from tests.support.tasks import rule, writes


def test_one_refusal_fails_the_command_which_still_says_what_became_of_the_others(qd_inline):
    qd = qd_inline
    qd.add_shop([rule(f"<{name}>", *writes({name: ""})) for name in "ab"])
    for name in "ab":
        qd.json("task", "start", "shop", name, "--brief", f"Write <{name}>.", "--agent", "scripted")
    qd.json("wait", "shop")
    assert "Left out: No check has run on T2" in qd.text("task", "approve", "shop", "--ready")
    seen = qd.json("task", "diff", "shop", "T1")["commit"][:8]

    status, output, _ = qd.run("--json", "task", "approve", "shop", f"T2@{seen}", "T7")
    answer = json.loads(output)
    assert (status, answer["error"]["code"], answer["tasks"]) == (1, "MOVED_ON", [])
    assert [each["task"] for each in answer["refused"]] == ["T2", "T7"]
    status, output, errors = qd.run("task", "approve", "shop", f"T1@{seen}", "T7")
    assert (status, "Approved, number 1 in line" in output, "T7" in errors) == (1, True, True)
    qd.json("wait", "shop")
    assert qd.error("task", "unapprove", "shop", "T1")["code"] == "ALREADY_LANDED"

    qd.json("task", "merge", "shop", "T2", "--message", "-", stdin=b"Add b\r\n")
    assert run_git(qd.folder / "shop", "log", "--first-parent", "-2", "--format=%s").splitlines() == [
        "Add b",
        'Merge "a"',
    ]


def test_the_board_states_a_conflict_once_with_its_files(qd_inline):
    qd = qd_inline
    qd.add_shop([rule("<a>", *writes({"a.txt": "the worker's\n"}))])
    qd.json("task", "start", "shop", "a", "--brief", "Write <a>.", "--agent", "scripted")
    qd.json("wait", "shop")
    (qd.folder / "shop" / "a.txt").write_text("the person's\n")
    run_git(qd.folder / "shop", "add", "a.txt")
    run_git(qd.folder / "shop", "commit", "-m", "Add a")
    qd.json("task", "recheck", "shop", "T1")
    board = qd.text("wait", "shop", COLUMNS="200")
    assert "It conflicts with main in a.txt" in board
    assert board.lower().count("conflicts") == 1
