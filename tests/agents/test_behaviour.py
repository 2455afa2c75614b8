"""One suite over both versions of the protocol."""

import asyncio
import json

import pytest
from jsonschema import ValidationError

from quarterdeck.agents.session import McpServer, PromptFile
from quarterdeck.domain.updates import (
    BackgroundUpdate,
    CommandsUpdate,
    ForkPoint,
    Notice,
    PlanUpdate,
    Text,
    TitleUpdate,
    TurnEnd,
    UsageUpdate,
)
from tests.support.acp_schema import check_params, check_traffic
from tests.support.agent_host import until

PROMPT = {"mode": "append", "content": [{"type": "text", "text": "You coordinate."}]}


async def test_a_turn_arrives_whole_and_in_order_before_the_prompt_returns(both):
    end = await both.play(
        {"think": "hm"},
        {"plan": ["look", ["write", "completed"]]},
        {"run": "echo 你好"},
        {"write": "a.txt", "text": "one\n"},
        {"title": " A\ntitle "},
        {"usage": 10, "size": 100, "cost": 0.5, "tokens": 42},
        {"say": "done"},
    )
    host = both.host
    assert end == TurnEnd("end_turn", 42)
    assert [(text.role, text.text) for text in host.of(Text)] == [("thought", "hm"), ("agent", "done")]
    assert isinstance(host.updates[-1], Text)
    assert [(step.text, step.status) for step in host.of(PlanUpdate)[0].steps] == [
        ("look", "pending"),
        ("write", "completed"),
    ]
    run, write = host.calls()
    assert (run.kind, run.status, run.input, run.output) == ("execute", "completed", "echo 你好", "你好\n")
    assert write.paths == [edit.path for edit in write.edits] == [str(both.cwd / "a.txt")]
    assert "one" in (write.edits[0].patch or write.edits[0].new)
    assert host.of(TitleUpdate) == [TitleUpdate("A title")]
    assert host.of(UsageUpdate) == [UsageUpdate(10, 100, 0.5, "USD")]
    assert [command.name for command in host.of(CommandsUpdate)[0].commands] == ["review"]
    assert host.of(BackgroundUpdate) == []


async def test_every_message_follows_the_published_schema(both):
    both.agent.configure(connect_mcp=False)
    both.host.values = {"answer": "blue"}
    servers = [
        McpServer("web", url="http://127.0.0.1:9/mcp", headers={"Authorization": "Bearer abc"}),
        McpServer("local", command=["sh", "-c", "true"], env={"A": "b"}),
    ]
    spec = {"system_prompt": "You coordinate.", "mcp_servers": servers, "options": {"model": "large"}}
    steps = [{"ask": "ls"}, {"elicit": "Colour?"}, {"write": "a", "text": "b"}, {"run": "true"}, {"plan": ["x"]}]
    if both.protocol == 1:
        steps += [{"client_write": "a", "text": "c"}, {"client_read": "a"}]
    connection = await both.ready(*steps, **spec)
    session = both.session.id
    files = [PromptFile("a.png", "image/png", b"\x89"), PromptFile("说 明.md", "text/markdown", b"# hi")]
    await connection.prompt("go", [*files, PromptFile("a.pdf", "application/pdf", b"%PDF")])
    await connection.cancel()
    await connection.says_signed_out()
    await connection.sign_in("scripted")
    await connection.set_title(session, "Title")
    await connection.list_sessions(both.cwd)
    await connection.reopen(session, both.spec(**spec))
    await connection.history(session, both.spec(**spec))
    await connection.fork(session, both.spec(**spec), "0")
    await connection.delete_session(session)

    assert check_traffic(both.protocol, both.host.traffic) > 40
    with pytest.raises(ValidationError):
        check_params(both.protocol, "session/new", {"cwd": "/", "mcpServers": [], "systemPrompt": "text"})


async def test_the_system_prompt_goes_with_every_way_of_opening_a_session_and_only_when_asked(both):
    coordinator = both.spec("read_only", system_prompt="You coordinate.")
    first = await both.start()
    session = await first.new_session(coordinator)
    await first.prompt("one")
    second = await both.start()
    await second.reopen(session.id, coordinator)
    await second.history(session.id, coordinator)
    await second.fork(session.id, coordinator)
    await second.fork(session.id, coordinator, "0")
    await second.new_session(both.spec())

    *ours, ordinary = [m["params"] for m in both.agent.messages() if "mcpServers" in m.get("params", {})]
    assert [params["systemPrompt"] for params in ours] == [PROMPT] * 5
    assert "systemPrompt" not in ordinary
    assert both.agent.prompts() == ["one"]


async def test_an_agent_without_system_prompts_is_refused_before_any_session_exists(both):
    both.agent.configure(without=["systemPrompt"])
    connection = await both.start()
    error = await both.error(connection.new_session(both.spec(system_prompt="You coordinate.")))
    assert error.code == "ACP_SYSTEM_PROMPT_UNSUPPORTED"
    assert both.agent.requests("session/new") == []


async def test_the_handshake_has_one_shape(both):
    both.agent.configure(without=["title", "image"])
    handshake = (await both.start()).handshake
    assert (handshake.protocol, handshake.program, handshake.version) == (both.protocol, "scripted-agent", "1.0.0")
    assert {name for name, value in handshake.capabilities if not value} == {"title", "images", "audio", "steering"}
    own, terminal = handshake.sign_in
    assert (own.command, terminal.command[-1]) == (None, "--sign-in")


async def test_a_permission_request_carries_what_was_said_of_its_call(both):
    both.host.answer = "reject_once"
    await both.play({"ask": "Clean up", "command": "rm -r out", "path": "out", "rejected": [{"say": "${result}"}]})
    (ask,) = both.host.asks
    assert (ask.title, ask.kind, ask.command, ask.own_tool) == ("Clean up", "execute", "rm -r out", False)
    assert ask.paths == [str(both.cwd / "out")]
    assert both.host.said == "reject"


async def test_cancel_answers_the_open_request_and_ends_the_turn(both):
    both.host.answer = None
    connection = await both.ready({"ask": "ls"}, {"hang": True})
    turn = asyncio.create_task(connection.prompt("go"))
    await until(lambda: both.host.asks)
    await connection.cancel()
    assert (await turn).stop_reason == "cancelled"
    assert both.agent.results("ask") == ["cancelled"]


async def test_closing_ends_a_turn_that_ignores_cancel_and_the_session_can_go_on(both):
    connection = await both.ready({"ignore_cancel": True}, {"say": "almost"}, {"hang": True})
    turn = asyncio.create_task(connection.prompt("go"))
    await until(lambda: both.host.said)
    await connection.cancel()
    await until(lambda: both.agent.requests("session/cancel"))
    assert not turn.done()
    await connection.close()
    assert (await turn).stop_reason == "cancelled"
    assert (connection.alive, both.host.exits) == (False, [])

    both.agent.script([])
    again = await both.start()
    await again.reopen(both.session.id, both.spec())
    assert (await again.prompt("go on")).stop_reason == "end_turn"


async def test_forms_are_answered_or_declined(both):
    connection = await both.ready({"elicit": "Colour?"})
    await connection.prompt("go")
    both.host.values = {"answer": "蓝"}
    await connection.prompt("go")
    assert list(map(json.loads, both.agent.results("elicit"))) == [
        {"action": "decline"},
        {"action": "accept", "content": {"answer": "蓝"}},
    ]


async def test_failures_are_told_apart_and_talk_of_limits_is_none(both):
    connection = await both.ready()
    for step, code in [
        ({"usage_limit": "Out of credit"}, "USAGE_LIMIT"),
        ({"error": "Sign in", "code": -32000}, "AGENT_SIGNED_OUT"),
        ({"error": "The rate limit code has a bug"}, "AGENT_ERROR"),
    ]:
        both.agent.script([{"steps": [step]}])
        assert (await both.error(connection.prompt("go"))).code == code
    both.agent.script([{"steps": [{"say": "status: 429 Too Many Requests means a usage limit"}]}])
    assert (await connection.prompt("go")).stop_reason == "end_turn"


async def test_a_crash_keeps_what_was_said_and_the_end_of_stderr(both):
    error = await both.error(both.play({"say": "so far"}, {"crash": "\x1b[31mout of memory\x1b[0m", "status": 7}))
    assert (error.code, error.params["status"]) == ("AGENT_CRASHED", 7)
    assert both.host.said == "so far"
    assert both.host.exits == [("AGENT_CRASHED", "out of memory")]


async def test_history_is_not_sent_on_again_but_can_be_imported(both):
    both.agent.configure(without=["resume"] if both.protocol == 1 else [])
    await both.play({"say": "first"})
    connection = await both.start()
    await connection.reopen(both.session.id, both.spec())
    await connection.prompt("again")
    history = await (await both.start()).history(both.session.id, both.spec())
    assert both.host.said == "firstfirst"
    assert [(text.role, text.text) for text in history] == [
        ("user", "go"),
        ("agent", "first"),
        ("user", "again"),
        ("agent", "first"),
    ]


async def test_a_fork_point_gives_the_session_as_it_was_before_that_turn(both):
    connection = await both.ready({"say": "yes"})
    for text in ("one", "two"):
        await connection.prompt(text)
    fork = await connection.fork(both.session.id, both.spec(), both.host.of(ForkPoint)[1].id)
    await connection.prompt("two, edited")
    said = {session["sessionId"]: [turn["user"] for turn in session["turns"]] for session in both.agent.sessions()}
    assert said == {both.session.id: ["one", "two"], fork.id: ["one", "two, edited"]}


async def test_sessions_are_renamed_listed_and_deleted_without_being_opened(both):
    first = await both.start()
    ids = [(await first.new_session(both.spec())).id for _ in range(21)]  # more than a page
    connection = await both.start()
    assert await connection.set_title(ids[0], " 新  名字 ") == "新 名字"
    await connection.delete_session(ids[1])
    await connection.new_session(both.spec())
    listed = {session.id: session.title for session in await connection.list_sessions(both.cwd)}
    assert (len(listed), listed[ids[0]], ids[1] in listed) == (21, "新 名字", False)
    assert (await both.error(connection.set_title(ids[1], "Gone"))).code == "SESSION_LOST"
    assert (await both.error(connection.reopen(ids[1], both.spec()))).code == "SESSION_LOST"


async def test_options_are_applied_at_the_start_and_can_be_changed(both):
    connection = await both.ready(options={"model": "large", "mode": "plan", "effort": "high"})
    assert {option.id: option.value for option in both.session.options} == {"mode": "plan", "model": "large"}
    assert "effort" in str(both.host.of(Notice)[0].phrase)
    assert [option.value for option in await connection.set_option("model", "small")] == ["plan", "small"]
    assert (await both.error(connection.set_option("model", "huge"))).code == "OPTION_UNKNOWN"


async def test_updates_after_the_turn_are_kept(both):
    await both.play({"late": [{"gate": "built"}, {"say": "the build passed"}], "background": True})
    both.agent.open_gate("built")
    await until(lambda: both.host.said == "the build passed")
    if both.protocol == 2:
        await until(lambda: both.host.of(BackgroundUpdate) == [BackgroundUpdate(True), BackgroundUpdate(False)])


async def test_signing_in_lets_a_session_start(both):
    both.agent.configure(signed_out=True)
    connection = await both.start()
    assert (await both.error(connection.new_session(both.spec()))).code == "AGENT_SIGNED_OUT"
    assert await connection.says_signed_out()
    await connection.sign_in("scripted")
    assert not await connection.says_signed_out()
    assert (await connection.new_session(both.spec())).id


async def test_a_file_that_the_agent_does_not_take_is_refused_before_sending(both):
    both.agent.configure(without=["image", "embeddedContext"])
    connection = await both.ready()
    for file in PromptFile("a.png", "image/png", b"\x89"), PromptFile("a.zip", "application/zip", b"PK\3\4\0\0\xff"):
        assert (await both.error(connection.prompt("look", [file]))).code == "ATTACHMENT_UNSUPPORTED"
    await connection.prompt("read", [PromptFile("a.txt", "text/plain", "你好，世界".encode("gbk"))])
    (prompt,) = both.agent.prompts()
    assert "你好，世界" in prompt
