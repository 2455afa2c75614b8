"""Clients that we did not write, against the real commands."""

import asyncio
import json
import os
import shlex
import sys

import pytest
from mcp import Client, StdioServerParameters

from quarterdeck.api.methods.requests import Inbox
from quarterdeck.system.platforms import own_command
from tests.support.real_agents import node_modules


def environment(deck):
    names = {"QUARTERDECK_HOME": str(deck.home), "QUARTERDECK_ACCOUNT": "tester", "HOME": str(deck.folder)}
    return names | {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}


async def output_of(deck, *command):
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=deck.repository,
        env=environment(deck),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
    )
    output, _ = await process.communicate()
    return process.returncode, output.decode()


@pytest.mark.slow
async def test_acpx_holds_a_conversation_with_a_coordinator(deck):
    acpx = [node_modules() / ".bin/acpx", "--agent", shlex.join(own_command("acp")), "--format", "quiet", "exec"]
    await deck.add_project()
    deck.agent.script([{"match": r"I am (?P<name>\w+)", "steps": [{"say": "Hello, ${name}."}]}])

    assert await output_of(deck, *acpx, "I am Ada") == (0, "Hello, Ada.\n")
    assert await output_of(deck, *acpx, "Now I am 小林") == (0, "Hello, 小林.\n")

    said = await deck.entries((await deck.project()).coordinator, "user")
    assert [entry.text for entry in said] == ["I am Ada", "Now I am 小林"]


async def test_requests_from_a_file_are_answered_and_bad_ones_refused(deck):
    calls = [("session/list", {}), ("initialize", {"protocolVersion": 1}), ("session/new", []), ("session/list", {})]
    lines = [json.dumps({"jsonrpc": "2.0", "id": n, "method": m, "params": p}) for n, (m, p) in enumerate(calls)]
    (deck.folder / "requests").write_text("\n".join(["not json", *lines]))
    deck.repository.mkdir()

    status, output = await output_of(deck, "sh", "-c", '"$@" < ../requests', "sh", *own_command("acp"))

    codes = {answer["id"]: answer.get("error", {}).get("code") for answer in map(json.loads, output.splitlines())}
    assert (status, codes) == (0, {None: -32700, 0: -32600, 1: None, 2: -32602, 3: None})


async def test_acplint_faults_only_the_version_that_it_wants_as_a_string(deck):
    """Its other categories send prompts that the protocol does not allow: docs/bridges.md."""
    await deck.add_project()
    program, *arguments = own_command("acp")
    categories = ["initialization", "authentication", "session_lifecycle", "schema_validation"]
    lint = [sys.executable, "-c", "from acplint.cli import main; raise SystemExit(main())", "--output", "json"]
    agent = ["--agent", program, f"--agent-args={' '.join(arguments)}", "--cwd", str(deck.repository)]

    _, output = await output_of(deck, *lint, *agent, "--categories", *categories)

    results = json.loads(output)["results"]
    faults = {result["name"]: result["message"] for result in results if result["status"] != "PASS"}
    assert faults.keys() == {"initialize_v1", "protocol_version_returned", "schema_initialize"}
    assert all("protocolVersion" in message and ";" not in message for message in faults.values())
    assert len(results) > 15


async def test_the_official_mcp_client_talks_and_delegates_but_cannot_answer_or_merge(deck):
    await deck.add_project(worker_agent="scripted")
    deck.agent.script(
        [{"when": "tidy up", "steps": [{"ask": "make clean"}]}, {"when": "slow", "steps": [{"hang": True}]}]
    )
    program, *arguments = own_command("mcp")

    async with Client(StdioServerParameters(command=program, args=arguments, env=environment(deck))) as assistant:

        async def call(tool, **arguments):
            result = await assistant.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return json.loads(result.content[0].text)

        tools = {tool.name for tool in (await assistant.list_tools()).tools}
        assert tools == {
            "list_projects",
            "read_board",
            "read_task",
            "read_conversation",
            "ask_coordinator",
            "start_task",
        }
        assert [project["name"] for project in (await call("list_projects"))["projects"]] == ["shop"]

        reply = await call("ask_coordinator", project="shop", text="hello", wait_seconds=90)
        assert reply["answer"] == "OK"
        entries = (await call("read_conversation", conversation=reply["conversation"]))["entries"]
        assert [entry["text"] for entry in entries] == ["hello", "OK"]

        assert (await call("start_task", project="shop", title="Tidy", brief="tidy up"))["id"] == "T1"
        await deck.settle()
        assert [card["task"] for card in (await call("read_board", project="shop"))["needs_you"]] == ["T1"]
        assert (await call("read_task", project="shop", task="T1"))["state"] == "blocked"
        assert len(await deck.call(Inbox())) == 1

        assert not (await call("ask_coordinator", project="shop", text="slow", wait_seconds=0))["finished"]
        refusal = await assistant.call_tool("read_board", {"project": "nowhere"})
        assert refusal.is_error and "PROJECT_NOT_FOUND" in refusal.content[0].text
