"""The typed client against an engine that knows more than it does."""

import asyncio

import pytest

from quarterdeck.api.methods.engine import FollowEvents, TakeSnapshot
from quarterdeck.api.tolerance import UnknownKind, read_tolerantly
from quarterdeck.domain.triggers import Source
from quarterdeck.server.connection import Connection
from tests.support.engine import refused, until


def rewrite_what_is_sent(monkeypatch, replacements):
    write = Connection._write

    def rewritten(connection, line):
        for old, new in replacements.items():
            line = line.replace(old, new)
        write(connection, line)

    monkeypatch.setattr(Connection, "_write", rewritten)


async def test_unknown_values_fields_and_events_do_not_stop_the_client(deck, monkeypatch):
    await deck.add_project()
    later = {b'"turn":"idle"': b'"turn":"dreaming","mood":1', b'"type":"agent.changed"': b'"type":"agent.dreamt"'}
    rewrite_what_is_sent(monkeypatch, later)
    heard = []
    deck.client.on_event = lambda seq, event: heard.append(event)
    await deck.call(FollowEvents())
    await deck.chat()

    [conversation] = (await deck.call(TakeSnapshot())).conversations
    assert (conversation.turn, conversation.agent) == ("dreaming", "scripted")
    await until(lambda: heard[-1].type == "conversation.changed")
    assert heard[-1].conversation == conversation
    assert "agent.changed" not in {event.type for event in heard}


async def test_what_cannot_be_read_at_all_is_a_known_error_and_the_connection_goes_on(deck, monkeypatch):
    with monkeypatch.context() as patch:
        rewrite_what_is_sent(patch, {b'"projects":[]': b'"projects":7'})
        with refused("ANSWER_UNREADABLE"):
            await deck.call(TakeSnapshot())
    assert (await asyncio.wait_for(deck.call(TakeSnapshot()), 60)).projects == []


def test_an_unknown_kind_is_not_mistaken_for_a_known_one():
    assert read_tolerantly(Source, {"kind": "tide", "when": "0 9 * * *", "zone": "UTC"}) == UnknownKind(kind="tide")
    with pytest.raises(ValueError, match="None of"):
        read_tolerantly(Source, {"kind": "schedule", "when": 9})
