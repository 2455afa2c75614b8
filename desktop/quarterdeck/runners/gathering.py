"""Joins the runs of one check into a report, with ids that are the same in every checkout."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from quarterdeck.runners.formats.run import Checkout, Run
from quarterdeck.runners.results import FAILING, Outcome, Report, Result
from quarterdeck.text.escapes import without_escapes

_NAME_LENGTH = 500
_MESSAGE_LENGTH = 4000
_MESSAGES_KEPT = 500
_ADDRESS = re.compile(r"\bat 0x[0-9a-fA-F]{6,}|\b0xc[0-9a-f]{9}\b")  # as Python and Go print an object
_GRAVITY: list[Outcome] = ["skipped", "expected_failure", "passed", "failed", "broken"]


def gather(runs: Iterable[Run], checkout: Checkout, private: Sequence[str] = ()) -> Report:
    """A test in several runs, as under tox, has its gravest outcome. `private` values are masked."""

    escaped = [top.encode("unicode_escape").decode() for top in checkout.spellings]  # as in pytest's parameters
    tops = list(dict.fromkeys([*escaped, *checkout.spellings]))

    def plain(text: str) -> str:
        for top in tops:
            text = text.replace(f"{top}/", "").replace(f"{top}\\", "").replace(top, ".")
        for value in private:
            text = text.replace(value, "***")
        return without_escapes(text).encode(errors="replace").decode()

    report = Report()
    messages = 0
    for run in runs:
        if run.runner not in report.runners:
            report.runners.append(run.runner)
        report.stopped_early |= run.stopped_early
        seen: Counter[tuple[str, str]] = Counter()
        for result in run.results:
            file = result.file.encode(errors="replace").decode()
            name = _short_name(plain(result.name))
            seen[file, name] += 1
            if name and seen[file, name] > 1:
                name += f" #{seen[file, name]}"
            message = ""
            if result.outcome in FAILING and messages < _MESSAGES_KEPT:
                messages += 1
                message = _short_message(plain(result.message).strip())
            _add(report, Result(file, name, result.outcome, message, result.line, result.retried))
    return report if report.runners else Report(unknown="no_report")


def _add(report: Report, result: Result) -> None:
    id = "::".join(filter(None, (result.file, result.name))) or "."
    earlier = report.tests.get(id)
    if earlier is None or _GRAVITY.index(result.outcome) > _GRAVITY.index(earlier.outcome):
        report.tests[id] = result


def _short_name(name: str) -> str:
    name = _ADDRESS.sub("0x…", name).replace("\n", " ").replace("\r", " ")
    if len(name) <= _NAME_LENGTH:
        return name
    return f"{name[:_NAME_LENGTH]}… {hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _short_message(message: str) -> str:
    """Some runners put the cause first, and some last."""
    half = _MESSAGE_LENGTH // 2
    return message if len(message) <= _MESSAGE_LENGTH else f"{message[:half]}\n[…]\n{message[-half:]}"
