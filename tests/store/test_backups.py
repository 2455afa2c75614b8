import asyncio
import json
import stat
import subprocess

from filelock import FileLock

from quarterdeck.api.methods.conversations import ReadBody
from quarterdeck.maintenance.backups import DATABASE_NAME, LOCK_NAME
from quarterdeck.system.platforms import own_command
from tests.support.repositories import run_git


async def run(*arguments):
    done = await asyncio.to_thread(subprocess.run, own_command(*map(str, arguments), "--json"), capture_output=True)
    return json.loads(done.stdout)


async def test_a_backup_made_while_running_brings_everything_back_over_a_damaged_store(deck, tmp_path, monkeypatch):
    monkeypatch.setenv("QUARTERDECK_HOME", str(deck.home))
    remember = {"mcp": "write_memory", "arguments": {"path": "birds.md", "text": "Herons wade."}}
    deck.agent.script([{"steps": [remember, {"stream": 3000, "text": "x" * 100}]}])
    project = await deck.add_project()
    lead = await deck.say("remember")
    entries, backup = await deck.entries(lead), tmp_path / "我的 backup.zip"
    assert await run("backup", backup) == {"path": str(backup)}
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert (await run("backup", backup))["error"]["code"] == "BACKUP_EXISTS"
    await deck.stop()
    (deck.home / DATABASE_NAME).write_bytes(b"damaged")

    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:2000])
    assert (await run("restore", tmp_path / "cut.zip"))["error"]["code"] == "NOT_A_BACKUP"
    with FileLock(deck.home / LOCK_NAME):
        assert (await run("restore", backup))["error"]["code"] == "ENGINE_RUNNING"
    previous = tmp_path / (await run("restore", backup))["previous"]
    assert (previous / DATABASE_NAME).read_bytes() == b"damaged"

    await deck.start()
    assert await deck.entries(lead) == entries
    assert (await deck.call(ReadBody(conversation=lead, position=entries[-1].position))).text == "x" * 300_000
    assert "Herons wade." in run_git(deck.home / "memory" / project.id, "show", "HEAD:birds.md")
