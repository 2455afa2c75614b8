"""The results of single tests in one run of a check."""

from typing import Literal, NamedTuple

from quarterdeck.domain.base import Model

# `broken` stands for a whole file or package that does not build or load, so that its tests could not run.
Outcome = Literal["passed", "failed", "broken", "skipped", "expected_failure"]
WhyUnknown = Literal["no_report", "missing", "stale", "cut_short", "malformed", "too_large"]

FAILING: tuple[Outcome, ...] = ("failed", "broken")
NOT_TRIED: tuple[Outcome, ...] = ("skipped", "expected_failure")


class Result(NamedTuple):
    """How one test came out."""

    file: str  # from the top of the repository; empty if the report does not tell
    name: str  # within the file, such as `Cart::test_total[empty]`; empty for the file as a whole
    outcome: Outcome
    message: str = ""  # why it failed
    line: int | None = None
    retried: bool = False  # the runner itself saw it fail, and then pass


class Report(Model):
    """All that is known of a run's single tests. Nothing is, if `unknown` is set: then only the exit code counts."""

    tests: dict[str, Result] = {}  # by id, which is the same in every checkout: the file, `::` and the name
    runners: list[str] = []
    unknown: WhyUnknown | None = None
    stopped_early: bool = False  # as with `pytest -x`, so a test's absence shows nothing

    def with_outcome(self, *outcomes: Outcome) -> list[str]:
        return [id for id, test in self.tests.items() if test.outcome in outcomes]

    @property
    def passed(self) -> list[str]:
        return self.with_outcome("passed")

    @property
    def failed(self) -> list[str]:
        """There may be some though the check passed, if something swallows the runner's exit code."""
        return self.with_outcome(*FAILING)

    @property
    def skipped(self) -> list[str]:
        return self.with_outcome(*NOT_TRIED)


class Unreadable(Exception):
    """A report that cannot be relied on."""

    def __init__(self, why: WhyUnknown) -> None:
        super().__init__(why)
        self.why: WhyUnknown = why
