"""Reads a list of orders from standard input, and writes their outcomes to standard output."""

import sys
from concurrent.futures import ThreadPoolExecutor

import truststore
from pydantic import TypeAdapter

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.notifications import Order, Outcome


def carry_out(order: Order) -> Outcome:
    try:
        if order.kind == "service":
            from quarterdeck.delivery import services

            return services.deliver(order)
        from quarterdeck.delivery import push

        return push.new_key() if order.kind == "push_key" else push.deliver(order)
    except KnownError as error:
        return Outcome(problem=Phrase.from_error(error))
    except Exception as error:  # the others still go out; its text is left out because it may quote the address
        return Outcome(problem=Phrase.of("notify.DELIVERY_FAILED", cause=type(error).__name__))


def main() -> int:
    truststore.inject_into_ssl()  # the system's certificates also cover a server that the person runs
    given = sys.stdin.buffer.read()
    if not given:  # the engine died just as it started us
        return 1
    orders = TypeAdapter(list[Order]).validate_json(given)
    with ThreadPoolExecutor(len(orders)) as pool:
        outcomes = list(pool.map(carry_out, orders))
    sys.stdout.buffer.write(TypeAdapter(list[Outcome]).dump_json(outcomes))
    return 0
