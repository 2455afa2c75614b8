"""What Windows and macOS need, as far as any system can show it."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import psutil
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from quarterdeck.api import address
from quarterdeck.cli import checks
from quarterdeck.cli.commands import doctor
from quarterdeck.repos.commands import read_log, run_command
from quarterdeck.repos.worktrees import is_ready
from quarterdeck.system import atomic, command_lines, launcher
from quarterdeck.system.command_lines import join_command, split_line
from quarterdeck.system.processes import identify, is_running
from tests.support.examples import examples
from tests.support.repositories import make_repository, run_git

WINDOWS = SimpleNamespace(platform="win32")


@examples(100)
@given(st.lists(st.text(' \\"&a中', max_size=6), max_size=4))
@example(["C:\\Program Files\\", 'say "hi"', ""])
def test_a_windows_command_line_is_read_back_whole(words):
    with patch.object(command_lines, "sys", WINDOWS):
        assert split_line(join_command(words)) == words
        assert split_line(subprocess.list2cmdline(words)) == words


def test_a_suggested_command_is_quoted_for_cmd_on_windows(monkeypatch):
    monkeypatch.setattr(command_lines, "sys", WINDOWS)
    assert join_command([r"C:\bin\qd.exe", "my shop", "a&b"]) == r'C:\bin\qd.exe "my shop" "a&b"'
    with pytest.raises(ValueError, match="closing"):
        split_line('agent "C:\\Program Files')


@pytest.mark.parametrize("system", [sys, WINDOWS], ids=["here", "windows"])
async def test_a_check_keeps_its_quotes_and_runs_every_line(tmp_path, monkeypatch, system):
    monkeypatch.setattr(launcher, "sys", system)
    folder = make_repository(tmp_path / "shop")
    check = f'"{sys.executable}" -c "print(\'a  b & c\')"\r\n\r\n"{sys.executable}" -c "raise SystemExit(3)"'
    check = check if system is WINDOWS else check.replace("\r", "")
    outcome = await run_command(check, folder, tmp_path / "log", seconds=60)
    assert (outcome.status, await read_log(tmp_path / "log")) == (3, "a  b & c\n")


async def test_a_worktrees_link_is_left_alone_however_git_spelt_it(tmp_path):
    repository = make_repository(tmp_path / "shop")
    run_git(repository, "worktree", "add", "--detach", str(tmp_path / "task"))
    link = tmp_path / "task/.git"
    for spelling in (link.read_bytes(), b"gitdir: ../shop/.git/worktrees/task\r\n"):
        link.unlink()
        link.write_bytes(spelling)
        assert await is_ready(repository, link.parent)
        assert link.read_bytes() == spelling


@pytest.mark.skipif(sys.platform != "linux", reason="moves the clock as psutil sees it on Linux")
def test_a_process_is_still_known_after_the_clock_is_set(monkeypatch):
    identity = identify(os.getpid())
    monkeypatch.setattr(psutil._pslinux, "boot_time", lambda: 1000.0)
    assert is_running(identity)


async def test_the_database_asks_macos_for_a_full_flush(deck):
    assert await deck.engine.store.write(lambda tx: tx.sql("PRAGMA fullfsync").fetchone()[0]) == 1


def test_doctor_tells_passes_from_failures_in_any_encoding(monkeypatch):
    monkeypatch.setattr(doctor, "sys", SimpleNamespace(stdout=SimpleNamespace(encoding="cp1252")))
    assert [doctor._mark(status) for status in ("ok", "unused", "warning", "failed")] == ["+", "-", "!", "X"]


async def test_doctor_advises_each_system_in_its_own_terms(monkeypatch):
    monkeypatch.setattr(checks, "sys", WINDOWS)
    finding = await asyncio.to_thread(checks._program, "git", "--version", (99, 0), "failed")
    assert "winget" in finding.remedy


def test_a_file_that_windows_holds_for_a_moment_is_saved_and_read_afterwards(tmp_path, monkeypatch):
    def refuse_once(method):
        def refuse(*arguments):
            monkeypatch.setattr(Path, method, real)
            raise PermissionError

        real = getattr(Path, method)
        monkeypatch.setattr(Path, method, refuse)

    monkeypatch.setattr(atomic, "sys", WINDOWS)
    refuse_once("replace")
    listener, _ = address.listen(tmp_path, socket_file=False)
    with listener:
        refuse_once("read_text")
        assert address.dial(tmp_path) is None
        with address.dial(tmp_path) as connection:
            assert connection.getpeername() == listener.getsockname()
