"""What jest writes for `--json`."""

from pydantic import Field, ValidationError

from quarterdeck.domain.base import Model
from quarterdeck.runners.formats.run import Checkout, Run
from quarterdeck.runners.results import Outcome, Result, Unreadable


class _Location(Model):
    line: int


class _Test(Model):
    groups: list[str] = Field(alias="ancestorTitles")
    title: str
    status: str
    messages: list[str] | None = Field(None, alias="failureMessages")
    location: _Location | None = None
    invocations: int | None = None
    failing: bool = False

    @property
    def outcome(self) -> Outcome:
        if self.status == "passed":
            return "expected_failure" if self.failing else "passed"
        return "failed" if self.status == "failed" else "skipped"


class _File(Model):
    name: str
    status: str
    message: str = ""
    tests: list[_Test] = Field(alias="assertionResults")


class _Output(Model):
    files: list[_File] = Field(alias="testResults")
    planned_files: int = Field(alias="numTotalTestSuites")


def read_jest(data: bytes, checkout: Checkout) -> Run:
    try:
        output = _Output.model_validate_json(data.decode(errors="replace"))
    except ValidationError as error:
        raise Unreadable("malformed" if data.rstrip().endswith(b"}") else "cut_short") from error
    run = Run("jest", stopped_early=len(output.files) < output.planned_files)
    for file in output.files:
        path = checkout.relative(file.name)
        for test in file.tests:
            name = " > ".join([*test.groups, test.title])
            line = test.location.line if test.location else None
            retried = test.outcome == "passed" and (test.invocations or 1) > 1
            run.results.append(Result(path, name, test.outcome, "\n".join(test.messages or []), line, retried))
        if file.status == "failed" and not any(test.status == "failed" for test in file.tests):
            run.results.append(Result(path, "", "broken", file.message))
    return run
