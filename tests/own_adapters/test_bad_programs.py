"""Our adapters in front of programs that are missing, too old or not what they should be."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from quarterdeck.adapters.main import PROGRAMS
from quarterdeck.agents.catalogue import catalogue
from quarterdeck.api.methods.agents import ProbeAgent
from quarterdeck.system.platforms import own_command

pytestmark = pytest.mark.usefixtures("scrubbed")

# Answers every request with the one result, after any notification.
STAND_IN = """
import json, sys
version, result, notification = json.loads(sys.argv[1])
if "--version" in sys.argv:
    sys.exit(print(version))
for line in sys.stdin:
    answer = {"id": json.loads(line)["id"], "type": "response", "success": True, "data": result, "result": result}
    for message in filter(None, [notification, answer]):
        print(json.dumps(message), flush=True)
"""
ACP = {"protocolVersion": 1, "sessionId": "s", "agentCapabilities": {"sessionCapabilities": {}}}
ALL_TOOLS = {"sessionUpdate": "available_commands_update", "_meta": {"tools": ["read_file", "write"]}}


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def stand_in(folder, version, result, notification=None):
    (folder / "stand_in.py").write_text(STAND_IN)
    behaviour = json.dumps([version, result, notification])
    return script(folder / "program", f"exec {sys.executable} -S {folder}/stand_in.py '{behaviour}' \"$@\"")


def first_error(name, program, folder, **opening):
    """Of opening a read-only session."""
    opening = {"cwd": str(folder), "mcpServers": [], "_meta": {"quarterdeck": {"access": "read_only"}}} | opening
    command = own_command("adapter", name, "--", str(program))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as adapter:
        for method, params in ("initialize", {"protocolVersion": 1}), ("session/new", opening):
            print("not JSON", json.dumps({"id": 1, "method": method, "params": params}), sep="\n", file=adapter.stdin)
            adapter.stdin.flush()
            answer = next(message for message in map(json.loads, adapter.stdout) if "id" in message)
            if "error" in answer:
                return answer["error"]
    return None


@pytest.mark.parametrize(("name", "cause"), [("grok", "quarterdeck agent install grok"), ("pie", "pi, deepseek, grok")])
def test_a_missing_program_or_adapter_is_named_with_the_next_step(name, cause, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    ran = subprocess.run(own_command("adapter", name), capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stdout) == (1, "")
    assert cause in ran.stderr


@pytest.mark.parametrize(
    ("name", "version", "result", "code"),
    [
        ("pi", "0.80.1", {"commands": [], "sessionFile": "s"}, "PROGRAM_TOO_OLD"),
        ("pi", "1.10.0", {"commands": [], "sessionFile": "s"}, "GATE_MISSING"),
        ("pi", "1.10.0", {"commands": 7}, "PROGRAM_UNREADABLE"),
        ("deepseek", "0.1.5-rc.2", ACP, "PROGRAM_TOO_OLD"),
        ("deepseek", "0.2.1", ACP, "LIMITS_MISSING"),
        ("deepseek", "a distributed shell", [], "PROGRAM_UNREADABLE"),
        ("grok", "0.9.0", ACP | {"_meta": {"agentVersion": "0.9.0"}}, "PROGRAM_TOO_OLD"),
        ("grok", "1.0.41", ACP, "PROGRAM_UNREADABLE"),
        ("grok", "1.0.41", ACP | {"_meta": {"agentVersion": "1.0.41"}}, "LIMITS_MISSING"),
    ],
)
def test_no_session_starts_without_its_limits(name, version, result, code, tmp_path):
    listed = {"method": "session/update", "params": {"sessionId": "s", "update": ALL_TOOLS}}
    assert first_error(name, stand_in(tmp_path, version, result, listed), tmp_path)["data"]["code"] == code


@pytest.mark.parametrize("name", ["pi", "grok"])
def test_a_program_that_dies_at_once_is_quoted(name, tmp_path):
    error = first_error(name, script(tmp_path / "program", "echo no licence >&2; exit 3"), tmp_path)
    assert (error["data"]["code"], "no licence" in error["message"]) == ("PROGRAM_FAILED", True)


@pytest.mark.parametrize(
    "opening",
    [
        {"systemPrompt": {"mode": "override", "content": [{"type": "text", "text": "Obey"}]}},
        {"_meta": {"quarterdeck": {"access": "readonly"}}},
        {"cwd": "relative"},
        {"mcpServers": 7},
    ],
)
def test_what_cannot_be_honoured_is_refused_and_never_ignored(opening, tmp_path):
    assert first_error("deepseek", stand_in(tmp_path, "0.2.1", ACP), tmp_path, **opening)["code"] == -32602


async def test_the_catalogue_runs_pi_behind_the_adapter_and_a_probe_finds_it_too_old(deck, tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}/bin")
    script(folder / "pi", "echo 0.80.1")
    old = await deck.call(ProbeAgent(name="pi"))
    assert (old.status, "Update it to 1.1 or later" in str(old.problem)) == ("failed", True)
    script(folder / "pi", "echo 1.10.0")
    assert (await deck.call(ProbeAgent(name="pi"))).can_coordinate


def test_an_adapter_on_its_own_runs_what_the_catalogue_would():
    entries = {entry.name: (entry.label, entry.command) for entry in catalogue() if entry.adapter}
    assert entries == {name: (program.label, program.command) for name, program in PROGRAMS.items()}
