from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from quarterdeck.delivery.main import carry_out
from quarterdeck.domain.notifications import Order, Outcome
from tests.support.receiver import receiver  # noqa: F401
from tests.support.web import site  # noqa: F401


@pytest.fixture
def quick(deck):
    deck.engine.core.timings = replace(deck.timings, notify_gather=0, notify_rest=0, awake_linger=0)


@pytest.fixture
def in_process(monkeypatch):
    """Runs the delivery process's code here, which saves a second for each batch."""

    async def run(orders):
        outcomes = [carry_out(order) for order in TypeAdapter(list[Order]).validate_json(orders)]
        return TypeAdapter(list[Outcome]).dump_json(outcomes)

    monkeypatch.setattr("quarterdeck.engine.notifications.sending._run", run)
