"""Says which of the task's tests each of the base's tests has become, however it was renamed or moved."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from quarterdeck.engine.evidence.comparison.files import ChangedFile, Version
from quarterdeck.runners.results import Outcome, Report, Result
from quarterdeck.runners.sources import WrittenTest
from quarterdeck.text.names import short_test_name

_ALIKE = 0.75  # the share of words that a renamed test keeps
_MOST_COMPARED = 20_000  # pairs of tests
_AFTER_THE_NAME = re.compile(r"\[|\(|/| > | #|::")
_VARYING = re.compile(r"[0-9a-f]*\d[0-9a-f]*")  # a version, a time, a random id


@dataclass
class Case:
    """One test of one side, with its source if the task changed its file."""

    id: str
    file: str
    name: str
    outcome: Outcome
    line: int | None = None
    in_changed_file: bool = False
    written: WrittenTest | None = None
    source: str = ""

    @property
    def variant(self) -> str:
        """Its parameters or subtest."""
        return self.name.removeprefix(self.written.name) if self.written else ""


@dataclass
class Pairing:
    """Every test of the base is in `pairs` or in `lost`."""

    pairs: list[tuple[Case, Case]] = field(default_factory=list)
    lost: list[Case] = field(default_factory=list)
    new: list[Case] = field(default_factory=list)


def reported_cases(report: Report, versions: dict[str, Version]) -> dict[str, Case]:
    """`versions` are this side's of the changed files."""
    written = {path: {test.name: test for test in version.tests} for path, version in versions.items()}
    sources = {path: _sources(version) for path, version in versions.items()}
    cases = {}
    for id, result in report.tests.items():
        case = Case(id, result.file, result.name, result.outcome, result.line, result.file in versions)
        case.written = _written_as(result, written.get(result.file, {}))
        if case.written:
            case.source = sources[case.file][case.written.name]
            case.line = case.written.line
        cases[id] = case
    return cases


def written_cases(versions: dict[str, Version]) -> dict[str, Case]:
    """For when no report tells: every test that is written is taken to have passed."""
    cases = {}
    for path, version in versions.items():
        sources = _sources(version)
        for test in version.tests:
            id = f"{path}::{test.name}"
            cases[id] = Case(id, path, test.name, "passed", test.line, True, test, sources[test.name])
    return cases


def sides_of(files: list[ChangedFile]) -> tuple[dict[str, Version], dict[str, Version]]:
    return {file.path: file.old for file in files if file.old}, {file.path: file.new for file in files if file.new}


def pair(old: dict[str, Case], new: dict[str, Case]) -> Pairing:
    """Each test of the task stands for one of the base's at most."""
    pairing = Pairing(
        pairs=[(case, new[id]) for id, case in old.items() if id in new],
        lost=[case for id, case in old.items() if id not in new],
        new=[case for id, case in new.items() if id not in old],
    )
    for key in _SAME_TEST:
        _pair_by(pairing, key, key)
    renamed = _renamed_and_edited(pairing)
    _pair_by(pairing, lambda case: renamed.get(_function(case)), _function)
    return pairing


def _function(case: Case) -> tuple[str, str] | None:
    return (case.file, case.written.name) if case.written else None


# From the surest sign to the weakest. None pairs with nothing.
_SAME_TEST: list[Callable[[Case], Hashable]] = [
    lambda case: (case.written.digest, case.variant) if case.written else None,
    lambda case: case.name if case.in_changed_file and case.name else None,
    lambda case: short_test_name(case.name.rpartition(" > ")[2]) if case.in_changed_file and case.name else None,
    _function,  # its parameters were edited
    lambda case: case.written.digest if case.written else None,
    lambda case: (case.file, _VARYING.sub("", case.name)) if not case.written else None,
    lambda case: case.file if case.in_changed_file and not case.written and case.name else None,  # named as it runs
]


def _pair_by(pairing: Pairing, old_key: Callable[[Case], Hashable], new_key: Callable[[Case], Hashable]) -> None:
    waiting: defaultdict[Hashable, deque[Case]] = defaultdict(deque)
    for case in pairing.new:
        if (key := new_key(case)) is not None and case.outcome != "broken":
            waiting[key].append(case)
    lost = []
    taken = set()
    for case in pairing.lost:
        if candidates := waiting.get(old_key(case)):
            taken.add(candidates[0].id)
            pairing.pairs.append((case, candidates.popleft()))
        else:
            lost.append(case)
    pairing.lost = lost
    pairing.new = [case for case in pairing.new if case.id not in taken]


def _renamed_and_edited(pairing: Pairing) -> dict[Hashable, Hashable]:
    old = {_function(case): _words(case) for case in pairing.lost if case.written}
    new = {_function(case): _words(case) for case in pairing.new if case.written}
    renamed: dict[Hashable, Hashable] = {}
    if len(old) * len(new) > _MOST_COMPARED:
        return renamed
    for function, words in old.items():
        likeness = {other: _likeness(words, other_words) for other, other_words in new.items()}
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best and likeness[best] >= _ALIKE:
            renamed[function] = best
            del new[best]
    return renamed


def _likeness(words: list[str], others: list[str]) -> float:
    matcher = SequenceMatcher(None, words, others)
    return matcher.ratio() if words and matcher.quick_ratio() >= _ALIKE else 0


def _words(case: Case) -> list[str]:
    """Those after its name."""
    assert case.written
    title = re.split(r"::| > ", case.written.name)[-1]
    return re.findall(r"\w+", case.source.partition(title)[2] or case.source)[:400]


def _sources(version: Version) -> dict[str, str]:
    lines = version.text.split("\n")
    return {test.name: "\n".join(lines[test.line - 1 : test.last_line]) for test in version.tests}


def _written_as(result: Result, written: dict[str, WrittenTest]) -> WrittenTest | None:
    ends = [len(result.name), *reversed([match.start() for match in _AFTER_THE_NAME.finditer(result.name)])]
    named = next((written[result.name[:end]] for end in ends if result.name[:end] in written), None)
    return named or next((test for test in written.values() if "…" in test.name and test.gave(result.name)), None)
