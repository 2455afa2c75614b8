"""Commands as people really type them."""

import os

from tests.support.forge import github  # noqa: F401
from tests.support.repositories import run_git


def test_an_argument_that_the_locale_cannot_read_arrives_whole_or_is_refused(qd_inline):
    agent = qd_inline.add_shop()
    chat = qd_inline.json("chat", "new", "shop", "--agent", "scripted")["id"]
    qd_inline.json("chat", "send", chat, os.fsdecode("请修复登录问题".encode("gbk")), "--wait")
    assert (
        qd_inline.error("chat", "send", chat, os.fsdecode("请修复登录页面的问题".encode()[:-1]))["code"] == "NOT_TEXT"
    )
    assert agent.prompts() == ["请修复登录问题"]


def test_a_pull_request_is_opened_read_answered_and_pushed(github, qd_inline):  # noqa: F811
    qd = qd_inline
    agent = qd.add_shop([{"steps": [{"write": "note-${unique}.txt", "text": "A note"}]}])
    github.adopt(qd.folder / "shop")
    task = qd.json("task", "start", "shop", "Add a note", "--brief", "Write it", "--agent", "scripted")
    qd.json("wait", "shop")
    assert "/pull/1" in qd.text("pr", "open", "shop", "T1", "--body", "-", stdin=b"Why")
    assert github.pulls[0]["body"] == "Why"

    github.add_line_comment(1, "Say more \x1b[2J")
    shown = qd.text("pr", "show", "shop", "T1")
    assert "Say more" in shown and "\x1b" not in shown
    qd.text("pr", "send", "shop", "T1")
    qd.json("wait", "shop")
    assert "Say more" in agent.prompts()[-1]
    qd.text("pr", "push", "shop", "T1")
    head = qd.json("task", "show", "shop", "T1")["evidence"]["commit"]
    pushed = run_git(github.bare, "rev-parse", task["branch"] + "^{tree}")
    assert pushed == run_git(qd.folder / "shop", "rev-parse", head + "^{tree}")
