"""What our own hooks write from inside pytest, unittest, `node --test` and vitest: one JSON object a line.

The first names the runner, each further one is a test, and the last has `end`.
"""

from pydantic import ValidationError

from quarterdeck.domain.base import Model
from quarterdeck.runners.formats.run import Checkout, Run
from quarterdeck.runners.results import Outcome, Result, Unreadable


class _Start(Model):
    runner: str


class _Test(Model):
    file: str
    name: str
    outcome: Outcome
    message: str = ""
    line: int | None = None
    retried: bool = False


class _End(Model):
    end: int  # how many tests came before
    stopped_early: bool = False


def read_hooked(data: bytes, checkout: Checkout) -> Run:
    lines = data.splitlines()
    try:
        end = _End.model_validate_json(lines[-1] if lines else b"")
    except ValidationError as error:
        raise Unreadable("cut_short") from error
    try:
        run = Run(_Start.model_validate_json(lines[0]).runner, stopped_early=end.stopped_early)
        for line in lines[1:-1]:
            test = _Test.model_validate_json(line)
            file = checkout.relative(test.file) if test.file else ""
            run.results.append(Result(file, test.name, test.outcome, test.message, test.line, test.retried))
    except ValidationError as error:
        raise Unreadable("malformed") from error
    if end.end != len(run.results):
        raise Unreadable("malformed")
    return run
