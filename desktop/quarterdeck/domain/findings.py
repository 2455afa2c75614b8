"""Findings: facts about a task's work, each with its evidence. The engine makes them without a model."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Self

from quarterdeck.domain.base import Model, Phrase
from quarterdeck.domain.fences import shortened

# A finding travels with its task's card, so it keeps only the first of its evidence.
MOST_OF_A_KIND = 8
_MOST_LISTED = 20
_MOST_VERSIONS = 3
_NAME_CHARACTERS = 300
_TEXT_CHARACTERS = 1500

# Every other kind holds, unless its detector says otherwise.
_NOT_HOLDING = ("unproved", "base_failing", "conflict")


class Place(Model):
    """A file, or one of its lines. A path is relative to the repository, or absolute if it lies outside."""

    path: str
    line: int | None = None
    side: str = "new"  # `old` counts lines as the file was before the task


class Versions(Model):
    """A text, such as a test, before and after the task."""

    name: str
    before: str
    after: str


class Finding(Model):
    id: str  # the same for as long as the finding says the same
    kind: str
    holds: bool  # it stops a merge by rule, and never the person's own
    text: Phrase  # one plain sentence
    commit: str  # the commit that it is about
    places: list[Place] = []
    tests: list[str] = []
    task: str | None = None  # another task that is involved
    versions: list[Versions] = []
    more: int = 0  # places, tests and versions that are left out
    sent: bool = False  # to the worker, since it was found

    @property
    def is_from_trial_merge(self) -> bool:
        """The other kind of conflict is markers left in a file."""
        return self.text.key == "findings.conflict"

    @classmethod
    def of(
        cls,
        kind: str,
        text: Phrase,
        commit: str,
        *,
        holds: bool | None = None,
        places: Sequence[Place] = (),
        tests: Sequence[str] = (),
        task: str | None = None,
        versions: Sequence[Versions] = (),
    ) -> Self:
        """Takes evidence of any size, and cuts it to what a finding keeps."""
        params = {name: _cut(each) if isinstance(each, str) else each for name, each in text.params.items()}
        kept_places = list(places[:_MOST_LISTED])
        kept_tests = [_cut(name) for name in tests[:_MOST_LISTED]]
        kept_versions = [_cut_versions(each) for each in versions[:_MOST_VERSIONS]]
        given = len(places) + len(tests) + len(versions)
        subject = (text.key, params, sorted({place.path for place in places}), sorted(tests), task)
        return cls(
            id=f"{kind}-{hashlib.sha256(ascii(subject).encode()).hexdigest()[:6]}",
            kind=kind,
            holds=kind not in _NOT_HOLDING if holds is None else holds,
            text=Phrase(key=text.key, params=params),
            commit=commit,
            places=kept_places,
            tests=kept_tests,
            task=task,
            versions=kept_versions,
            more=given - len(kept_places) - len(kept_tests) - len(kept_versions),
        )


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Those that hold come first, and no kind crowds out the others."""
    by_kind: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda each: not each.holds):
        by_kind.setdefault(finding.kind, []).append(finding)
    kept = [finding for same in by_kind.values() for finding in same[:MOST_OF_A_KIND]]
    return sorted(kept, key=lambda each: not each.holds)


def _cut(name: str) -> str:
    return name if len(name) <= _NAME_CHARACTERS else name[: _NAME_CHARACTERS - 1] + "…"


def _cut_versions(versions: Versions) -> Versions:
    return Versions(
        name=_cut(versions.name),
        before=shortened(versions.before, _TEXT_CHARACTERS),
        after=shortened(versions.after, _TEXT_CHARACTERS),
    )
