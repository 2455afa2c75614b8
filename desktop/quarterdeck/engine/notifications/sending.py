"""Runs the delivery process."""

import asyncio
from asyncio.subprocess import DEVNULL, PIPE

from pydantic import TypeAdapter, ValidationError

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.notifications import Order, Outcome
from quarterdeck.system.launcher import Policy, launch
from quarterdeck.system.platforms import own_command
from quarterdeck.system.processes import end_tree

_SECONDS = 90


async def carry_out(orders: list[Order]) -> list[Outcome]:
    """An outcome for each order. Addresses go through a pipe, since others can read arguments and variables."""
    if not orders:
        return []
    try:
        return TypeAdapter(list[Outcome]).validate_json(await _run(TypeAdapter(list[Order]).dump_json(orders)))
    except (OSError, KnownError, ValidationError) as error:
        return [Outcome(problem=Phrase.of("notify.DELIVERY_FAILED", cause=type(error).__name__))] * len(orders)


async def carry_out_one(order: Order) -> Outcome:
    """Raises its problem."""
    [outcome] = await carry_out([order])
    if outcome.problem:
        raise outcome.problem.to_error()
    return outcome


async def _run(orders: bytes) -> bytes:
    """Its standard error is dropped, since the libraries' warnings quote addresses."""
    process, identity = await launch(own_command("deliver"), Policy("tool"), stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    try:
        output, _ = await asyncio.wait_for(process.communicate(orders), _SECONDS)
        return output
    finally:
        await end_tree(identity)
        await process.wait()
