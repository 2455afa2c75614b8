"""What is known of a project's own tests: how they came out, and which of them a task edited."""

from quarterdeck.domain.base import Model

FAILED_NAMES_KEPT = 20


class CheckedTests(Model):
    """How the single tests of a check's last run came out."""

    passed: int
    failed: int
    skipped: int
    new: int = 0  # that the base does not have
    failed_names: list[str] = []  # the first of them


class EditedTest(Model):
    """A test that the base has and the task edited, with its lines as the task has the file."""

    name: str
    path: str
    line: int | None = None  # None marks the whole file, such as a snapshot or a fixture
    last_line: int | None = None
