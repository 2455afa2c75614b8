"""The catalogue's data, applied to an agent that gives an adapter's name. `tests/real` tries the adapters."""

import json
from pathlib import Path

import pytest

from quarterdeck.agents.asks import _input_from_text
from quarterdeck.agents.catalogue import catalogue
from quarterdeck.agents.tool_calls import paths_of
from quarterdeck.domain.updates import BackgroundUpdate, Text, TitleUpdate

CLAUDE = "@agentclientprotocol/claude-agent-acp"
CODEX = "@agentclientprotocol/codex-acp"
FAILED = {
    "update": {"sessionUpdate": "session_info_update", "_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}
}


def test_the_catalogue_installs_the_versions_that_the_tests_run():
    folder = Path(__file__).parents[1] / "adapters"
    pinned = set((folder / "slow" / "requirements.txt").read_text().split())
    for manifest in folder / "package.json", folder / "slow" / "package.json":
        pinned |= {f"{name}@{version}" for name, version in json.loads(manifest.read_text())["dependencies"].items()}
    packages = {package for entry in catalogue() for package in entry.packages}
    assert len(packages) == 8
    assert packages <= pinned


async def test_limits_and_mode_are_applied_on_every_start_and_a_role_cannot_lift_them(both):
    both.agent.configure(name=CLAUDE, modes=["auto", "default", "acceptEdits"])
    connection = await both.ready(access="read_only", options={"mode": "acceptEdits"})
    session = await connection.reopen(both.session.id, both.spec("read_only"))
    for params in both.agent.requests("session/new") + both.agent.requests("session/resume"):
        assert params["_meta"]["claudeCode"]["options"]["tools"] == ["Read", "Grep", "Glob"]
    assert [params["value"] for params in both.agent.requests("session/set_config_option")] == ["default"] * 2
    assert session.limits_applied
    assert (await both.error(connection.set_option("mode", "acceptEdits"))).code == "MODE_FIXED"


@pytest.mark.parametrize("name", ["unknown", CODEX])
async def test_limits_are_not_claimed_for_an_unknown_agent_or_a_missing_mode(bench, name):
    bench.agent.configure(name=name)
    await bench.ready(access="read_only")
    assert not bench.session.limits_applied


async def test_modes_and_models_from_before_config_options_work_alike(bench):
    bench.agent.configure(name="gemini-cli", legacy_options=True, modes=["default", "autoEdit"])
    await bench.ready(access="edit", options={"model": "large"})
    assert [option.value for option in bench.session.options] == ["autoEdit", "large"]
    assert bench.agent.requests("session/set_mode")[0]["modeId"] == "autoEdit"
    assert bench.agent.requests("session/set_model")[0]["modelId"] == "large"


async def test_a_failure_that_ends_like_a_success_is_still_a_failure(bench):
    bench.agent.configure(name=CODEX)
    error = await bench.error(bench.play({"say": "Status: 429 is a usage limit."}, FAILED, {"say": "stream closed"}))
    assert (error.code, error.params["cause"]) == ("AGENT_ERROR", "stream closed")
    assert (await bench.error(bench.play(FAILED, {"say": "last status: 429"}))).code == "USAGE_LIMIT"


async def test_a_usage_limit_says_when_it_ends_and_an_archived_title_loses_its_prefix(bench):
    bench.agent.configure(name=CLAUDE)
    meta = {"_claude/rateLimit": {"status": "rejected", "resetsAt": 1_900_000_000}}
    warning = {"update": {"sessionUpdate": "usage_update", "used": 1, "size": 2, "_meta": meta}}
    error = await bench.error(bench.play({"title": "[archived] Notes"}, warning, {"usage_limit": "Limit reached"}))
    assert error.params["until"] == 1_900_000_000
    assert bench.host.of(TitleUpdate) == [TitleUpdate("Notes")]


async def test_our_own_tools_are_known_by_name_and_never_by_title(both):
    await both.play(
        {"mcp": "start_tasks", "ask": True},
        {"mcp": "start_tasks", "server": "other", "ask": True},
        {"ask": "mcp__quarterdeck__start_tasks"},
    )
    assert [ask.own_tool for ask in both.host.asks] == [True, False, False]


async def test_an_agent_that_can_neither_resume_nor_load_has_lost_the_session(bench):
    bench.agent.configure(without=["resume", "load", "fork"])
    connection = await bench.ready()
    assert (await bench.error(connection.reopen(bench.session.id, bench.spec()))).code == "SESSION_LOST"
    assert (await bench.error(connection.fork(bench.session.id, bench.spec()))).code == "ACP_METHOD_UNSUPPORTED"


async def test_in_v2_an_earlier_idle_state_does_not_end_the_turn_and_a_message_can_be_replaced(bench):
    stale = {"update": {"sessionUpdate": "state_update", "state": "idle", "stopReason": "refusal"}}
    whole = {"sessionUpdate": "agent_message", "messageId": "m", "content": [{"type": "text", "text": "final"}]}
    bench.agent.configure(protocol=2, before={"session/prompt": [stale]})
    assert (await bench.play({"update": whole})).stop_reason == "end_turn"
    assert bench.host.of(Text) == [Text("agent", "final", "m", replace=True)]
    assert bench.host.of(BackgroundUpdate) == []


def test_input_that_comes_as_text_names_its_file_as_the_agent_will_read_it():
    def paths(text):
        return paths_of(_input_from_text({"content": [{"type": "content", "content": {"type": "text", "text": text}}]}))

    assert paths('{"path": "~/notes.md"}') == [str(Path.home() / "notes.md")]
    assert paths('{"path": "notes') == paths('{"path": 7}') == paths("[]") == []
