"""How the cost of reading a check's test report grows with its size."""

import asyncio
import json
import time
import tracemalloc
from functools import partial

from quarterdeck.runners.recording import Recording
from tests.bench.figures import Figure, in_turns
from tests.support.repositories import make_repository

_FILES = {f"tests/test_{number}.py": "" for number in range(1000)}


def _junit(count):
    failure = '<failure message="assert 1 == 2">in a line of the test</failure>'
    cases = (
        f'<testcase classname="tests.test_{number // 100}.Cart" name="test_{number}" time="0.1">'
        f"{'' if number % 100 else failure}</testcase>"
        for number in range(count)
    )
    return f"<testsuite>{''.join(cases)}</testsuite>"


def _hooked(count):
    tests = (
        {"file": f"tests/test_{number // 100}.py", "name": f"Cart::test_{number}", "outcome": "passed"}
        for number in range(count)
    )
    return "\n".join(map(json.dumps, [{"runner": "pytest"}, *tests, {"end": count}]))


def measure_reports(rig):
    top = make_repository(rig.folder / "checkout", _FILES)

    def cost(name, text, count, memory):
        recording = Recording("pytest", top, rig.folder / "scratch")
        asyncio.run(recording.prepare({}))
        (rig.folder / "scratch/reports" / name).write_text(text)
        if memory:
            tracemalloc.start()
        began = time.process_time()
        report = asyncio.run(recording.collect())
        spent = tracemalloc.get_traced_memory()[1] / 1e6 if memory else (time.process_time() - began) * 1000
        tracemalloc.stop()
        assert len(report.tests) == count
        return spent

    for label, name, write in (("JUnit XML", "a.xml", _junit), ("our hooks' format", "a.jsonl", _hooked)):
        for what, unit, rounds in (("CPU", "ms", rig.rounds(5)), ("peak memory", "MB", 1)):
            sides = [partial(cost, name, write(count), count, unit == "MB") for count in (100_000, 10_000)]
            large, small = in_turns(rounds, *sides)
            yield Figure(f"Reading 100,000 tests in {label}: {what}", unit, large, "10,000", small, at_most=12)
