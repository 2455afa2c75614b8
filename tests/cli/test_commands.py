import json
import re
import zipfile
from pathlib import Path

import pytest

from quarterdeck.cli.terminal import width
from tests.support.command_line import eventually
from tests.support.receiver import receiving
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent

NASTY = "\x1b]0;pwned\x07\x1b[2J\x9b31m\r\u202e"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def qd(qd_inline):
    return qd_inline


def new_chat(qd):
    return qd.json("chat", "new", "shop", "--agent", "scripted")["id"]


def test_a_task_is_reviewed_and_merged_readably_in_both_languages(qd):
    steps = [{"plan": ["Write it"]}, {"think": "hm"}, {"tool": "Edit"}, {"write": "a.txt", "text": "${unique}\n"}]
    agent = qd.add_shop([{"steps": [*steps, {"say": "Done."}]}])
    qd.text("project", "set", "shop", "check", "-", stdin=b"echo all is well\n")
    assert "T1" in qd.text("task", "start", "shop", "修复登录", "--brief", "- do it", "--agent", "scripted")
    qd.text("wait", "shop")
    qd.text("task", "start", "shop", "Second", "--brief=more", "--agent", "scripted", "--after", "T1")
    qd.text("wait", "shop")
    qd.text("task", "review", "shop", "T2", "Nearly", "--comment", "a.txt:1: shorter: please")
    qd.text("wait", "shop")
    assert "shorter: please" in agent.prompts()[-1]
    qd.text("task", "viewed", "shop", "T1", "a.txt")
    assert qd.json("task", "diff", "shop", "T1")["files"][0]["viewed"]
    chat = qd.json("task", "show", "shop", "T1")["conversation"]
    views = {
        ("board", "shop"): "修复登录",
        ("task", "show", "shop", "T1"): "- do it",
        ("task", "diff", "shop", "T1"): "+++ b/a.txt",
        ("task", "log", "shop", "T1"): "all is well",
        ("task", "recheck", "shop", "T2"): "Second",
        ("chat", "show", chat): "Done.",
        ("chat", "list"): chat[:8],
        ("chat", "export", chat): "Done.",
        ("search", "Done", "--project", "shop"): chat[:8],
        ("project", "show", "shop"): "max_workers",
        ("project", "list"): str(qd.folder / "shop"),
        ("agent", "list"): "scripted",
        ("agent", "probe", "scripted"): "ACP v1",
        ("role", "list"): "reviewer",
        ("coordinator", "prompt"): "start_tasks",
        ("events",): "conversation.changed",
        ("api", "project.get", '{"project": "shop"}'): '"name": "shop"',
    }
    for language in ("en", "zh_CN"):
        for arguments, expected in views.items():
            assert expected in qd.text(*arguments, QUARTERDECK_LANG=language), arguments
    qd.text("wait", "shop")
    rows = qd.text("task", "list", "shop", QUARTERDECK_LANG="zh_CN").splitlines()
    assert len({width(re.split("状态|已完成", row)[0]) for row in rows}) == 1
    for action in ("archive", "unarchive", "merge", "revert"):
        assert "T1" in qd.text("task", action, "shop", "T1")
    assert not (qd.folder / "shop" / "a.txt").exists()


def test_a_conversation_can_be_managed_whole(qd):
    agent = qd.add_shop([{"when": "hang", "times": 1, "steps": [{"hang": True}]}])
    chat = new_chat(qd)
    (qd.folder / "notes.txt").write_text("attached")
    assert qd.text("chat", "send", chat, "first", "--attach", "notes.txt", "--wait") == "OK\n"
    attachment = qd.json("chat", "show", chat)["entries"][0]["attachments"][0]["id"]
    qd.text("chat", "attachment", chat, attachment, "copy.txt")
    assert (qd.folder / "copy.txt").read_text() == "attached"
    assert qd.error("chat", "attachment", chat, attachment, "copy.txt")["code"] == "FILE_UNWRITABLE"
    assert qd.json("chat", "rename", chat, " 新的  标题 ")["title"] == "新的 标题"
    assert "large" in qd.text("chat", "options", chat)
    assert re.search(r"model +large", qd.text("chat", "set", chat, "model", "large"))
    assert "/review" in qd.text("chat", "commands", chat)
    assert chat in qd.text("chat", "sessions", "shop", "--agent", "scripted")
    fork = qd.json("chat", "fork", chat)
    assert (fork["forked_from"], fork["coordinator"]) == (chat, None)
    assert qd.json("chat", "edit", fork["id"], "0", "second", "--summary", "--wait")["id"] != fork["id"]

    qd.text("chat", "send", chat, "hang")
    eventually(lambda: agent.results("hang"))
    queued = qd.json("chat", "send", chat, "never mind")["message"]
    assert queued in qd.text("chat", "show", chat, "--last", "1")
    assert qd.text("chat", "unqueue", queued) == "never mind\n"
    assert qd.error("wait", "shop", "--timeout", "0.05")["code"] == "TIMEOUT"
    qd.text("chat", "stop", chat)
    qd.text("wait", "shop")
    qd.text("chat", "assign", chat, "colleague")
    assert chat not in qd.text("board", "shop", "--json")
    assert chat in qd.text("board", "shop", "--all", "--json")
    qd.text("chat", "archive", chat)
    assert [each["id"] for each in qd.json("chat", "list", "shop", "--archived")] == [chat]
    qd.text("chat", "unarchive", chat)
    qd.text("chat", "delete", chat)
    assert qd.error("chat", "show", chat)["code"] == "CONVERSATION_NOT_FOUND"


@pytest.mark.slow
def test_a_coordinator_is_replaced_and_a_task_cancelled_resumed_and_accepted(qd):
    agent = qd.add_shop([{"coordinator": False, "times": 1, "steps": [{"hang": True}]}])
    first = qd.json("say", "shop", "hello", "--agent", "scripted", "--wait")["conversation"]
    second = qd.json("coordinator", "replace", "shop")["conversation"]
    assert first != second == qd.json("project", "list")[0]["coordinator"]
    fork = qd.json("chat", "fork", second)["id"]
    qd.text("coordinator", "promote", fork)
    assert qd.json("project", "continue", "shop")["coordinator"] == fork
    qd.text("task", "start", "shop", "Look around", "--brief", "research")
    eventually(lambda: agent.results("hang"))
    assert qd.json("task", "cancel", "shop", "T1")["state"] == "cancelled"
    qd.text("task", "resume", "shop", "T1")
    qd.text("wait", "shop")
    assert qd.json("task", "accept", "shop", "T1")["state"] == "accepted"
    assert qd.text("chat", "resume-all") == "Resumed 0 conversations.\n"
    qd.text("wait", "shop")
    qd.text("project", "remove", "shop")
    assert qd.json("project", "list") == []


def test_forms_and_questions_are_answered_from_the_inbox(qd):
    schema = {"type": "object", "properties": {"colour": {"type": "string"}}}
    steps = [{"mcp": "ask_person", "arguments": {"text": "Which size?"}}, {"elicit": "Pick", "schema": schema}]
    agent = qd.add_shop([{"times": 1, "steps": steps}])
    qd.json("say", "shop", "go", "--agent", "scripted")
    eventually(lambda: len(qd.json("inbox")) == 2)
    question, form = qd.json("inbox")
    assert f"answer {question['id']}" in qd.text("wait", "shop")
    assert all(
        each in qd.text("inbox") for each in ("Which size?", "shop · Coordinator", "colour", f"answer {form['id']}")
    )
    assert qd.error("answer", form["id"], "{blue")["code"] == "NOT_AN_OBJECT"
    qd.text("answer", form["id"], '{"colour": "blue"}')
    qd.text("answer", question["id"], "-", stdin="大号".encode("gbk"))
    eventually(lambda: any("大号" in prompt for prompt in agent.prompts()))
    assert "blue" in agent.results("elicit")[0]


def test_a_service_is_added_from_standard_input_and_a_failed_test_fails(qd):
    with receiving() as receiver:
        address = f"bark://{receiver.host}/devicekey"
        assert qd.error("notify", "add", address)["code"] == "ADDRESS_AS_ARGUMENT"
        qd.text("notify", "add", "phone", stdin=f"\ufeff{address}\r\n".encode())
        receiver.statuses = [500]
        status, output, _ = qd.run("notify", "test")
    assert (status, receiver.received[0].json()["device_key"]) == (1, "devicekey")
    assert "HTTP 500" in output and "devicekey" not in output + qd.text("notify", "list", "--json")
    assert "phone" in qd.text("notify", "list") and "phone" in qd.text("notify", "remove", "phone")


def test_roles_and_tool_servers_are_kept_without_showing_secrets(qd):
    qd.text("role", "save", "terse", "--prefix", "Be brief.", "--model", "small")
    role = qd.json("role", "save", "terse", "--model", "", "--description", "Few words")
    assert (role["prompt_prefix"], role["model"], role["description"]) == ("Be brief.", None, "Few words")
    qd.text("role", "remove", "terse")
    assert "terse" not in qd.text("role", "list")
    (qd.folder / "server.py").touch()
    added = qd.json(
        "tools", "add", "docs", "--secret", "TOKEN", "--", "python", "server.py", "--json", TOKEN="hush-hush"
    )
    assert (added["command"], added["secret_names"]) == (["python", str(qd.folder / "server.py"), "--json"], ["TOKEN"])
    assert "hush-hush" not in qd.text("tools", "list") + qd.text("tools", "list", "--json")


def test_an_agents_text_cannot_drive_the_terminal_and_json_keeps_it_exact(qd):
    long = "x" * 300_000
    steps = [{"write": "a\x1b[1m.txt", "text": NASTY}, {"say": NASTY + long}, {"ask": NASTY, "command": NASTY}]
    qd.add_shop([{"steps": steps}])
    task = qd.json("task", "start", "shop", NASTY, "--brief", NASTY, "--agent", "scripted")
    outputs = [qd.text("wait", "shop"), qd.text("inbox"), qd.text("chat", "show", task["conversation"])]
    qd.text("answer", qd.json("inbox")[0]["id"], "allow")
    qd.text("wait", "shop")
    outputs += [qd.text("task", each, "shop", "T1") for each in ("show", "diff")]
    outputs += [qd.text("events"), qd.text("search", "pwned"), qd.run("board", NASTY)[2]]
    outputs.append(exact := qd.text("chat", "show", task["conversation"], "--json"))
    assert all("pwned" in output and not CONTROLS.search(output) for output in outputs)
    assert NASTY + long in [entry["text"] for entry in json.loads(exact)["entries"]]


def test_failures_name_their_cause_and_hand_the_text_back(qd, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(qd.folder))
    qd.add_shop([{"steps": [{"crash": "out of cheese"}]}], without=["systemPrompt"])
    error = qd.error("say", "shop", "my long thought", "--agent", "scripted")
    assert (error["code"], error["text"]) == ("ACP_SYSTEM_PROMPT_UNSUPPORTED", "my long thought")
    assert "my long thought" in qd.run("say", "nowhere", "-", stdin=b"my long thought")[2]
    status, output, errors = qd.run("chat", "send", "nobody", "-", stdin="长".encode() * 3000)
    assert (status, output) == (1, "")
    assert Path(errors.split()[-1]).read_text() == "长" * 3000
    assert qd.error("say", "shop", "-", stdin=b"x" * 9_000_000)["code"] == "INPUT_TOO_LARGE"
    assert qd.error("say", "shop", "look", "--attach", "absent.png")["text"] == "look"
    assert "text" not in qd.error("chat", "send", new_chat(qd), "in the transcript", "--wait")

    status, output, _ = qd.run("agent", "add", "ghost", "--json", "--", "./no-such-program")
    assert (status, json.loads(output)["ready"]) == (1, False)
    assert str(qd.folder / "no-such-program") in json.loads(output)["error"]["message"]
    assert qd.error("agent", "install", "claude")["code"] == "CONSENT_NEEDED"
    assert "T9" in qd.error("task", "merge", "shop", "T9")["message"]
    (qd.folder / "plain").mkdir()
    assert "--init" in qd.error("project", "add", "plain")["message"]
    assert qd.json("project", "add", "plain", "--init")["name"] == "plain"


def test_a_signed_out_agent_can_be_signed_in(qd):
    agent = ScriptedAgent(qd.folder / "agent", signed_out=True)
    qd.run("agent", "add", "scripted", "--", *agent.command())
    assert qd.error("agent", "sign-in", "scripted", "telepathy")["code"] == "SIGN_IN_METHOD_NEEDED"
    assert qd.json("agent", "sign-in", "scripted", "scripted")["ready"]
    assert len(agent.requests("authenticate")) == 1


def test_a_projects_name_wins_over_a_folder_and_paths_may_be_pasted(qd):
    qd.json("project", "add", make_repository(qd.folder / "one"), "--name", "two")
    qd.json("project", "add", f'"{make_repository(qd.folder / "two")}/"', "--name", "other")
    names = [
        qd.json("project", "show", each, HOME=str(qd.folder))["name"] for each in ("two", "./two", "one", "~/two/")
    ]
    assert names == ["two", "other", "two", "other"]
    assert qd.text("complete", "--", "task", "show", "").split() == ["two", "other"]


def test_doctor_gives_remedies_and_its_export_holds_no_secret(qd):
    secrets = ["plain-value-of-ours", "sk-ant-0123456789abcdef", "hunter2hunter2", "abc.def.ghijkl", "me:swordfish"]
    log = "saw {} and {}, password={} Authorization: Bearer {} at https://{}@example.com/x\n".format(*secrets)
    (qd.home / "logs" / "engine.log").write_text(log)
    variables = {"PATH": str(qd.folder), "QT_IM_MODULE": "fcitx", "MY_TOKEN": secrets[0]}
    status, output, _ = qd.run("doctor", "--json", "--export", "report.zip", **variables)
    report = json.loads(output)
    checks = {each["name"]: each for each in report["checks"]}
    assert (status, report["error"]["code"], checks["git"]["status"]) == (1, "PROBLEMS_FOUND", "failed")
    assert all(each["remedy"] for each in report["checks"] if each["status"] in ("warning", "failed"))
    assert "IBus" in checks["input"]["summary"]
    with zipfile.ZipFile(qd.folder / "report.zip") as archive:
        exported = archive.read("logs/engine.log").decode()
    assert "example.com/x" in exported
    assert not [secret for secret in secrets if secret in exported]
    assert "输入法" in qd.run("doctor", QUARTERDECK_LANG="zh_CN", **variables)[1]
