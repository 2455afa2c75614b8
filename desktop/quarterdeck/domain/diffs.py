"""What changed between two commits."""

from typing import Literal

from pydantic import ValidationError

from quarterdeck.domain.base import Model
from quarterdeck.domain.checked_tests import EditedTest


class ChangedFile(Model):
    path: str
    old_path: str | None = None
    change: Literal["added", "modified", "deleted", "renamed", "copied", "type"] = "modified"
    added: int = 0
    removed: int = 0
    kind: Literal["text", "binary", "generated", "huge", "submodule", "link"] = "text"
    encoding: str | None = None  # set when it is not UTF-8
    viewed: bool = False
    patch: str = ""  # this file's unified diff; empty for a binary or huge file


class LineComment(Model):
    path: str
    line: int
    side: Literal["old", "new"] = "new"
    quote: str = ""
    text: str


class Diff(Model):
    base: str
    commit: str
    files: list[ChangedFile] = []
    edited_tests: list[EditedTest] = []
    uncommitted: list[str] = []  # paths whose edits are in the worktree, and not yet in `commit`
    sent_comments: list[LineComment] = []  # those of the person's last review


def patch_text(diff: Diff) -> str:
    """For a model. A generated or binary file is only named."""
    return "".join(map(_patch_of, diff.files))


def _patch_of(file: ChangedFile) -> str:
    if file.patch and file.kind != "generated":
        return file.patch
    return f"{file.path}: {file.change}, {file.kind}, +{file.added} -{file.removed}; not shown\n"


class DiffScope(Model):
    """Which of a task's changes to read, and with how much around them."""

    since_review: bool = False
    turn: int | None = None
    context: int = 3
    paths: list[str] = []


class TaskFile(Model):
    path: str
    text: str


class ReviewDraft(Model):
    """A review's summary and comments. Until it is sent, it is kept as the text of the draft at `review_place`."""

    comments: list[LineComment] = []
    summary: str = ""

    @classmethod
    def from_text(cls, text: str) -> "ReviewDraft":
        try:
            return cls.model_validate_json(text)
        except ValidationError:  # nothing is saved, or a script saved plain text
            return cls(summary=text)

    def as_text(self) -> str:
        """Empty when nothing is written, which removes the draft."""
        written = [comment for comment in self.comments if comment.text.strip()]
        if not written and not self.summary:
            return ""
        return ReviewDraft(comments=written, summary=self.summary).model_dump_json()


def review_place(conversation: str) -> str:
    return f"{conversation}/review"
