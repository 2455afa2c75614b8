"""The engine's list of agents, through the API."""

import asyncio
import os
import shlex
import shutil

import pytest

from quarterdeck.api.methods.agents import (
    AddAgent,
    DetectAgents,
    InstallAgent,
    ListAgents,
    ProbeAgent,
    RemoveAgent,
    SignIn,
)
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.projects import AddProject
from quarterdeck.engine.core.agents import find_agent
from quarterdeck.store.tables.log import ProcessRow
from tests.support.engine import refused, until
from tests.support.repositories import make_repository


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The whole PATH, so that no agent that the developer has installed is ever started."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "sh", "mkdir", "cp"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def launcher(path, agent, note=""):
    return script(path, f'{note}\nexec {shlex.join(agent.command())} "$@"')


async def listed(deck):
    return {agent.name: agent for agent in await deck.call(ListAgents())}


async def stored_status(deck, name):
    return (await deck.engine.store.read(lambda tx: find_agent(tx, name))).status


async def test_adding_probes_without_a_session_and_keeps_values_to_itself(deck):
    agent = await deck.call(AddAgent(name="mine", command=deck.agent.command(), env={"MY_KEY": "sk-a-secret"}))
    assert (agent.status, agent.can_coordinate, agent.env_names) == ("ready", True, ["MY_KEY"])
    assert deck.agent.requests("session/new") == []
    assert "sk-a-secret" not in repr([await listed(deck), await deck.engine.store.events(0, 100)])
    await deck.restart()
    assert (await listed(deck))["mine"] == agent
    assert len(deck.agent.pids()) == 1


async def test_a_broken_agent_is_kept_with_its_problem_and_can_be_corrected(deck):
    broken = await deck.call(AddAgent(name="mine", command=["sh", "-c", "echo no licence >&2"]))
    assert (broken.status, "no licence" in str(broken.problem)) == ("failed", True)
    assert [row.pid for row in await deck.engine.store.read(lambda tx: tx.all(ProcessRow))] == [os.getpid()]
    assert (await deck.call(AddAgent(name="MINE", command=["nothing-here"]))).status == "missing"
    fixed = await deck.call(AddAgent(name="mine", command=deck.agent.command()))
    assert (fixed.status, fixed.problem, "MINE" in await listed(deck)) == ("ready", None, False)


async def test_bad_input_is_refused(deck):
    for code, call in [
        ("NAME_INVALID", AddAgent(name="-x", command=["a"])),
        ("NAME_INVALID", AddAgent(name=" ", command=["a"])),
        ("COMMAND_EMPTY", AddAgent(name="a", command=[])),
        ("VARIABLE_INVALID", AddAgent(name="a", command=["a"], env={"A=B": "c"})),
        ("AGENT_UNKNOWN", ProbeAgent(name="a")),
        ("NOT_REMOVABLE", RemoveAgent(name="claude")),
        ("INSTALL_BY_HAND", InstallAgent(name="devin")),
        ("NPM_MISSING", InstallAgent(name="codex")),
    ]:
        with refused(code):
            await deck.call(call)


async def test_detection_follows_a_program_as_it_comes_changes_and_goes(deck, programs):
    assert {agent.status for agent in (await listed(deck)).values()} == {"missing"}
    program = launcher(programs / "codex-acp", deck.agent)
    assert (await listed(deck))["codex"].status == "unprobed"
    assert deck.agent.pids() == []

    async def detected():
        await deck.call(DetectAgents())

        async def ready():
            return await stored_status(deck, "codex") == "ready"

        await until(ready)
        return (await listed(deck))["codex"]

    assert (await detected()).can_coordinate
    deck.agent.configure(version="2.0.0", without=["systemPrompt"])
    launcher(program, deck.agent, "# upgraded")
    assert (await listed(deck))["codex"].status == "stale"
    upgraded = await detected()
    assert (upgraded.handshake.version, upgraded.can_coordinate) == ("2.0.0", False)
    program.unlink()
    assert (await listed(deck))["codex"].status == "missing"


async def test_a_first_message_finds_an_installed_agent_by_itself(deck, programs):
    launcher(programs / "claude-agent-acp", deck.agent)
    await deck.call(AddProject(source=str(make_repository(deck.repository, {"a": "b"}))))
    sent = await deck.call(Say(project="shop", text="hello"))
    assert (await deck.conversation(sent.conversation)).agent == "claude"


async def test_an_install_that_fails_leaves_nothing_and_one_that_works_ends_ready(deck, programs):
    script(programs / "npm", 'mkdir "$3/node_modules"; echo "npm error ENOTFOUND"; exit 1')
    before = (await listed(deck))["codex"]
    with refused("INSTALL_FAILED") as caught:
        await deck.call(InstallAgent(name="codex"))
    assert "ENOTFOUND" in str(caught.value)
    assert ((await listed(deck))["codex"], list((deck.home / "agents").iterdir())) == (before, [])

    package, record = launcher(deck.folder / "codex-acp", deck.agent), deck.folder / "npm.txt"
    script(programs / "npm", f'echo npm "$@" > {record}; mkdir -p node_modules/.bin; cp {package} node_modules/.bin')
    assert (await deck.call(InstallAgent(name="codex"))).status == "ready"
    assert record.read_text().split() == before.install_command


async def test_signed_out_is_found_by_a_probe_and_ended_by_signing_in(deck):
    deck.agent.configure(signed_out=True)
    assert (await deck.call(AddAgent(name="mine", command=deck.agent.command()))).status == "signed_out"
    for code, method in ("SIGN_IN_IN_TERMINAL", "terminal"), ("SIGN_IN_UNKNOWN", "telepathy"):
        with refused(code):
            await deck.call(SignIn(name="mine", sign_in_method=method))
    assert (await deck.call(ProbeAgent(name="mine"))).status == "signed_out"

    by_code = [{"elicit": "Enter AB-12", "url": "https://example.com/device"}, {"gate": "entered"}]
    deck.agent.configure(before={"authenticate": by_code})
    signing_in = asyncio.create_task(deck.call(SignIn(name="mine", sign_in_method="scripted")))
    await until(lambda: deck.agent.results("gate"))
    assert (await listed(deck))["mine"].problem.params == {
        "url": "https://example.com/device",
        "message": "Enter AB-12",
    }
    deck.agent.open_gate("entered")
    assert (await signing_in).status == "ready"


async def test_after_a_refusal_it_takes_an_answered_turn_and_not_a_handshake_to_be_ready(deck):
    await deck.add_project()
    refuse = {"times": 1, "steps": [{"error": "Sign in", "code": -32000}]}
    deck.agent.script([refuse, {"steps": [{"gate": "answer"}]}])
    chat = await deck.chat()
    with refused("AGENT_SIGNED_OUT"):
        await deck.send(chat, "hello")
    retry = asyncio.create_task(deck.send(chat, "again"))
    await until(lambda: deck.agent.results("gate"))
    assert await stored_status(deck, "scripted") == "signed_out"
    with refused("AGENT_IN_USE"):
        await deck.call(RemoveAgent(name="scripted"))
    deck.agent.open_gate("answer")
    await retry

    async def ready():
        return await stored_status(deck, "scripted") == "ready"

    await until(ready)


async def test_removing_forgets_an_agent_or_brings_back_the_catalogues(deck):
    for name in ("mine", "claude"):
        assert not (await deck.call(AddAgent(name=name, command=deck.agent.command()))).from_catalogue
        await deck.call(RemoveAgent(name=name))
    agents = await listed(deck)
    assert ("mine" in agents, agents["claude"].command, agents["claude"].handshake) == (
        False,
        ["claude-agent-acp"],
        None,
    )


async def test_the_inspector_sees_traffic_from_the_moment_that_it_watches(deck):
    await deck.add_project()
    chat = await deck.chat()
    await deck.send(chat, "unseen")
    seen = []
    deck.engine.store.bus.watch("traffic", seen.append)
    await deck.send(chat, "seen")
    (prompt,) = (signal for signal in seen if signal.message.get("method") == "session/prompt")
    assert (prompt.agent, prompt.conversation, prompt.direction) == ("scripted", chat, "out")
