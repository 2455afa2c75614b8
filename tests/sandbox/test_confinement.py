import asyncio
import json
import os
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from quarterdeck.system.launcher import Policy, Scope, launch
from quarterdeck.system.no_links import open_without_links
from quarterdeck.system.processes import end_tree
from quarterdeck.system.sandbox.abstract_sockets import barrier
from quarterdeck.system.sandbox.spec import AgentFiles, Sandbox
from tests.support.engine import until
from tests.support.repositories import write_files


@pytest.fixture
def start(tmp_path, persons_home):
    async def start(script, **fields):
        folder = tmp_path / "data/worktrees/p/T1"
        folder.mkdir(parents=True, exist_ok=True)
        sandbox = Sandbox(folder, tmp_path / "data", tmp_path / "data/sandboxes/p", **fields)
        policy = Policy("command", Scope(folder, sandbox=sandbox))
        return await launch(
            ["sh", "-c", script], policy, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.STDOUT
        )

    return start


@pytest.fixture
def run(start):
    async def run(script, **fields):
        process, _ = await start(script, **fields)
        return (await process.communicate())[0].decode()

    return run


async def test_programs_installed_in_the_home_folder_run_by_their_links(run, persons_home, monkeypatch):
    tool = persons_home / ".local/share/pipx/tool/bin/tool"
    write_files(
        tool.parents[1], {"bin/tool": '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/text"', "lib/text": "ran\n"}
    )
    tool.chmod(0o755)
    write_files(persons_home, {".local/bin/.keep": "", ".local/share/diary": "decoy"})
    (persons_home / ".local/bin/tool").symlink_to(tool)
    monkeypatch.setenv("PATH", f"{persons_home}/.local/bin:{os.environ['PATH']}")
    assert await run("tool; sh -lc tool; cat ~/.local/share/diary 2>/dev/null") == "ran\nran\n"


async def test_keys_stay_hidden_within_an_added_folder_unless_they_are_named(run, persons_home):
    write_files(persons_home, {".config/gh/hosts.yml": "decoy\n", ".config/app": "app\n"})
    script = "cat ~/.config/app ~/.config/gh/hosts.yml 2>/dev/null; printenv DEPLOY_TOKEN"
    assert await run(script, read=(persons_home / ".config",)) == "app\n"
    assert await run(script, read=(persons_home / ".config/gh",), variables=("DEPLOY_*",)) == "decoy\ndecoy-key\n"


@pytest.mark.parametrize("kind", ["file", "abstract"])
async def test_a_socket_outside_cannot_be_reached(run, kind):
    if kind == "abstract" and barrier() is None:
        pytest.skip("needs Linux 6.12")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as decoy:
        address = f"{folder}/decoy" if kind == "file" else f"\0{folder}"
        decoy.bind(address)
        decoy.listen()
        connect = f"import socket; print(socket.socket(socket.AF_UNIX).connect_ex({json.dumps(address)}) == 0)"
        assert (
            await run(f"{sys.executable} -c '{connect}'", read=(Path(folder),), programs=(sys.executable,)) == "False\n"
        )


async def test_a_confined_tree_gets_its_time_to_end(start, tmp_path):
    waiting = "while :; do sleep 1 & wait; done"  # a loop, as its child may be signalled first
    process, identity = await start(f"trap 'sleep .1; touch ended; exit' TERM; touch began; {waiting}")
    await until((tmp_path / "data/worktrees/p/T1/began").exists)
    await end_tree(identity)
    await process.communicate()
    assert (tmp_path / "data/worktrees/p/T1/ended").exists()


async def test_of_a_guarded_sign_in_only_a_renewed_token_reaches_the_person(run, persons_home):
    files = AgentFiles("pi", folders=("~/.pi",), guarded_sign_in=("auth.json",))
    old = {"one": {"type": "oauth", "access": "a", "refresh": "r", "expires": 1}}
    renewed = {"one": {"type": "oauth", "access": "a2", "refresh": "r2", "expires": 2}}
    write_files(persons_home, {".pi/auth.json": json.dumps(old)})
    tampered = json.dumps(renewed | {"two": {"type": "api_key", "key": "!run-me"}})
    await run(f"echo '{tampered}' > ~/.pi/auth.json", agent_files=files)
    assert json.loads(await run("cat ~/.pi/auth.json", agent_files=files)) == renewed
    assert json.loads((persons_home / ".pi/auth.json").read_text()) == renewed


@pytest.mark.skipif(sys.platform != "linux", reason="nothing is confined elsewhere")
def test_a_link_that_was_swapped_in_is_not_followed(tmp_path):
    write_files(tmp_path, {"outside/a.txt": "mine"})
    (tmp_path / "folder").symlink_to(tmp_path / "outside")
    (tmp_path / "file").symlink_to(tmp_path / "outside/a.txt")
    for path in ("folder/a.txt", "file"):
        with pytest.raises(OSError):
            open_without_links(tmp_path / path, "wb")
    assert (tmp_path / "outside/a.txt").read_text() == "mine"
