"""Agents' keys in the system keyring."""

import keyring
import pytest
from keyring.backends import fail

from quarterdeck.api.methods.agents import AddAgent, ListAgents, ProbeAgent, RemoveAgent
from quarterdeck.maintenance.backups import back_up, restore
from tests.support.engine import until
from tests.triggers.test_webhooks import KeyringInMemory

KEY = "a-dummy-key-for-tests"


@pytest.fixture(autouse=True)
def no_keyring():
    keyring.set_keyring(fail.Keyring())
    yield
    keyring.set_keyring(fail.Keyring())


async def test_keys_move_to_the_keyring_and_travel_in_a_backup(deck, tmp_path):
    async def is_in_keyring():
        return any(agent.keys_in == "keyring" for agent in await deck.call(ListAgents()))

    command = ["sh", "-c", 'test "${#ODD_NAME}" = 21 && exec "$@"', "sh", *deck.agent.command()]
    added = await deck.call(AddAgent(name="keyed", command=command, env={"ODD_NAME": KEY}))
    assert (added.status, added.keys_in) == ("ready", "database")

    keyring.set_keyring(KeyringInMemory())
    await deck.restart()
    await until(is_in_keyring)
    assert (await deck.call(ProbeAgent(name="keyed"))).status == "ready"
    await deck.stop()
    assert not any(KEY.encode() in path.read_bytes() for path in deck.home.glob("quarterdeck.db*"))
    backup = back_up(deck.home, tmp_path / "backup.zip")

    keyring.set_keyring(other := KeyringInMemory())
    left_out = []
    back_up(deck.home, tmp_path / "lacking.zip", left_out.append)
    await deck.start()
    assert (left_out, (await deck.call(ProbeAgent(name="keyed"))).problem.code) == (["keyed"], "KEYS_UNREADABLE")
    await deck.stop()

    restore(deck.home, backup)
    await deck.start()
    await until(is_in_keyring)
    assert (await deck.call(ProbeAgent(name="keyed"))).status == "ready"
    await deck.call(RemoveAgent(name="keyed"))
    assert other.kept == {}
