import ast
import asyncio
import errno
import shutil
import sys
from pathlib import Path

import pytest

import quarterdeck
from quarterdeck.repos.commands import read_log, run_command
from quarterdeck.system.launcher import Policy, Scope, environment, launch
from quarterdeck.system.processes import identify, is_running
from tests.support.engine import refused
from tests.support.repositories import make_repository, write_files
from tests.support.tasks import Crew

_STARTS_A_PROGRAM = {
    "subprocess",
    "create_subprocess_exec",
    "create_subprocess_shell",
    "subprocess_exec",
    "subprocess_shell",
    "Popen",
    "popen",
    "posix_spawn",
    "start_detached",
    "tree_options",
}
_CALLS = ("os.system", "os.exec", "processes.spawn", "subprocess.run", "subprocess.call", "subprocess.check")


def starters_in(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            names = {node.module, *(alias.name for alias in node.names)}
            yield from names & (_STARTS_A_PROGRAM | {"spawn"})
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            called = ast.unparse(node.func)
            if node.func.attr in _STARTS_A_PROGRAM or called.startswith(_CALLS):
                yield called


def test_the_engine_starts_programs_only_through_the_launcher():
    assert list(starters_in("subprocess.run('x')\nasyncio.create_subprocess_exec('x')\nfrom p import spawn")) == [
        "spawn",
        "subprocess.run",
        "asyncio.create_subprocess_exec",
    ]
    root = Path(quarterdeck.__file__).parent
    packages = ("engine", "server", "agents", "repos", "store", "maintenance")
    files = [file for package in packages for file in (root / package).rglob("*.py")]
    assert [(file.name, name) for file in files for name in starters_in(file.read_bytes())] == []


async def test_from_a_desktop_icon_the_worker_and_the_check_get_what_the_profile_exports(deck, tmp_path, monkeypatch):
    profile = f"echo Welcome; export PATH={tmp_path}/tools:$PATH ANTHROPIC_BASE_URL=from-profile\n"
    write_files(tmp_path, {".bash_profile": profile, "tools/show": '#!/bin/sh\necho "$ANTHROPIC_BASE_URL"\n'})
    (tmp_path / "tools/show").chmod(0o755)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", shutil.which("bash"))
    monkeypatch.delenv("TERM", raising=False)
    await deck.add_project(check='test "$(show)" = from-profile && test "$(cat seen.txt)" = from-profile')
    crew = Crew(deck)
    task = await crew.start("look", {"run": "show > seen.txt"}, {"say": "Done."})
    await deck.settle()
    assert (await crew.get(task)).check.passed


async def test_nothing_inherited_points_into_the_persons_checkout(tmp_path, monkeypatch):
    checkout = tmp_path / "shop"
    elsewhere = tmp_path / "poetry-env"
    write_files(elsewhere, {"lib/python3.11/site-packages/shop.pth": f"{checkout}/src\n"})
    policy = Policy("command", Scope(tmp_path / "T1", "shop", (checkout,)))
    for prefix in (checkout / ".venv", elsewhere):
        monkeypatch.setenv("VIRTUAL_ENV", str(prefix))
        monkeypatch.setenv("PATH", f"{prefix}/bin:{checkout}-tools:/usr/bin")
        monkeypatch.setenv("PYTHONPATH", f"{checkout}/src")
        monkeypatch.setenv("NODE_OPTIONS", f"--require {checkout}/hook.js")
        monkeypatch.setenv("GIT_DIR", "/somewhere/.git")
        given = await environment(policy)
        assert given["PATH"] == f"{checkout}-tools:/usr/bin"
        assert not {"VIRTUAL_ENV", "PYTHONPATH", "NODE_OPTIONS", "GIT_DIR"} & set(given)


async def test_a_projects_commands_do_not_find_the_checkouts_virtualenv(deck, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(deck.repository / ".venv"))
    await deck.add_project(check='test -z "$VIRTUAL_ENV"')
    assert (await Crew(deck).finish("one", {"a.txt": "1"})).check.passed


async def test_loopback_is_exempt_from_a_proxy(tmp_path, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", "intranet.invalid")
    monkeypatch.delenv("NO_PROXY", raising=False)
    given = await environment(Policy("agent", Scope(tmp_path)))
    assert given["NO_PROXY"] == given["no_proxy"] == "intranet.invalid,localhost,127.0.0.1,::1"


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("perl"), reason="needs Linux and perl")
async def test_a_daemon_that_renames_itself_ends_with_its_command(tmp_path):
    folder = make_repository(tmp_path / "shop")
    daemon = 'use POSIX; exit if fork; setsid; $0 = "cache-server"; open F, ">pid"; print F $$; close F; sleep 60'
    command = f"perl -e '{daemon}'; until test -s pid; do sleep .02; done; cat pid"
    await run_command(command, folder, tmp_path / "log", seconds=60)
    assert not is_running(identify(int(await read_log(tmp_path / "log"))))


async def test_running_out_of_handles_is_not_called_our_fault(monkeypatch):
    async def no_handles(*_, **__):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(asyncio, "create_subprocess_exec", no_handles)
    with refused("TOO_MANY_FILES"):
        await launch(["git"], Policy("tool"))
