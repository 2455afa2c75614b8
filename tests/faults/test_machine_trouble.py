"""A full disk, a suspended engine and a damaged database are each named for what they are."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from quarterdeck.api.client import Client
from quarterdeck.maintenance.integrity import require_whole
from quarterdeck.repos.git import git
from quarterdeck.store import schema
from tests.support.engine import refused
from tests.support.repositories import make_repository


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    yield folder
    subprocess.run(["umount", "-l", folder], check=True)


def fill(disk):
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free))


def test_an_engine_that_cannot_start_on_a_full_disk_says_so_and_starts_once_there_is_room(qd, small_disk):
    qd.home = small_disk / "data"
    fill(small_disk)
    assert "disk is full" in qd.error("project", "list")["message"].lower()
    (small_disk / "filler").unlink()
    assert qd.json("project", "list") == []


async def test_git_on_a_full_disk_says_so(small_disk):
    repository = make_repository(small_disk / "shop", {"big.txt": "x" * 100_000})
    (repository / "big.txt").unlink()
    fill(small_disk)
    with refused("DISK_FULL"):
        await git(repository, "checkout", "--", "big.txt")


@pytest.mark.skipif(sys.platform == "win32", reason="no job control")
async def test_a_suspended_engine_is_named_at_once(qd):
    qd.json("project", "list")
    pid = qd.json("engine", "status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        assert f"kill -CONT {pid}" in qd.error("project", "list")["message"]
        with refused("NOT_ANSWERING") as caught:
            await Client.connect(qd.home, start=False)
        assert "suspended" in str(caught.value)
    finally:
        os.kill(pid, signal.SIGCONT)


async def test_a_damaged_or_emptied_database_is_named_and_left_alone(deck):
    await deck.stop()
    database = deck.home / "quarterdeck.db"
    require_whole(database)
    whole = database.read_bytes()
    database.write_bytes(whole[:-8192] + b"\xff" * 8192)
    with refused("STORE_DAMAGED"):
        require_whole(database)
    database.write_bytes(b"")
    with refused("STORE_DAMAGED"):
        await deck.start()
    assert database.read_bytes() == b""


async def test_a_database_is_never_seen_empty_nor_given_the_log_of_one_that_was_moved(deck, monkeypatch):
    database = deck.home / "quarterdeck.db"
    log = deck.home / "quarterdeck.db-wal"
    await deck.stop()
    database.unlink()
    log.write_bytes(b"of the old one")
    database.with_suffix(".new").touch()  # as a crash leaves it
    seen = []
    prepare = schema.prepare
    monkeypatch.setattr(
        schema, "prepare", lambda *given: (seen.append((database.stat().st_size > 0, log.exists())), prepare(*given))
    )
    await deck.start()
    assert seen == [(True, False)]
