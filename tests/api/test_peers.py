"""Who a caller is comes from the transport."""

import os
import subprocess
import sys

from quarterdeck.api import address
from quarterdeck.api.client import Client
from quarterdeck.api.methods.library import SaveRole
from quarterdeck.domain.roles import Role
from quarterdeck.server.api_server import ApiServer
from quarterdeck.server.peers import identify_process
from tests.api.test_server import code, raw


def test_only_a_process_that_can_be_seen_is_the_person(tmp_path):
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as gone:
        pass
    assert [identify_process(pid, tmp_path) for pid in (os.getpid(), gone.pid, None)] == [
        "person",
        "unknown",
        "unknown",
    ]


async def test_without_a_known_process_only_the_ports_secret_lets_a_caller_in(deck, monkeypatch):
    monkeypatch.setattr("quarterdeck.server.api_server.peer_pid", lambda _: None)
    if address.HAS_SOCKET_FILES:
        async with raw(deck.home, greet=False) as stranger:
            assert code(await stranger.call("hello", api=1, account="me")) == "CALLER_UNKNOWN"
            assert code(await stranger.call("project.list")) == "HELLO_FIRST"

    server = await ApiServer.start(deck.engine, deck.folder / "windows", socket_file=False)
    try:
        async with await Client.connect(deck.folder / "windows", start=False) as client:
            assert (await client.call(SaveRole(role=Role(name="Poet")))).name == "Poet"
    finally:
        await server.close()
