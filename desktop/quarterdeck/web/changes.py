"""A task's diff, cut so that a phone gets a light page and fetches the rest as it is opened."""

import hashlib
from dataclasses import dataclass

from quarterdeck.api.methods.tasks import GetDiff
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Task
from quarterdeck.present.changed_file import ShownFile
from quarterdeck.present.diff_marks import marks_by_path
from quarterdeck.web.visit import Visit

_OPEN_LINES = 300  # files start open until they add up to this, or to this many characters
_OPEN_CHARACTERS = 20_000


@dataclass(frozen=True)
class Changes:
    """The files of one commit."""

    commit: str
    files: list[ShownFile]

    @property
    def fingerprint(self) -> str:
        """The commit alone is not enough, since a diff also shows edits that are not committed yet."""
        shown = [self.commit, *(each.path + each.file.patch for each in self.files)]
        return hashlib.sha256("\0".join(shown).encode(errors="replace")).hexdigest()[:16]

    def opened(self) -> set[str]:
        """The paths of the files whose lines come with the page."""
        lines = 0
        characters = 0
        paths = set()
        for each in self.files:
            patch = each.file.patch
            fits = lines + patch.count("\n") <= _OPEN_LINES and characters + len(patch) <= _OPEN_CHARACTERS
            if fits and not each.folded:
                lines += patch.count("\n")
                characters += len(patch)
                paths.add(each.path)
        return paths


def task_of(conversation: Conversation) -> Task:
    if conversation.task is None:
        raise KnownError("web.NOT_A_TASK")
    return conversation.task


async def read_changes(visit: Visit, conversation: Conversation) -> Changes:
    """A page is drawn again after any event, but git is asked again only once this task has had one."""
    if visit.remembered.get("conversation") != conversation:
        visit.remembered["changes"] = await _read(visit, task_of(conversation))
        visit.remembered["conversation"] = conversation
    changes: Changes = visit.remembered["changes"]
    return changes


async def _read(visit: Visit, task: Task) -> Changes:
    diff = await visit.call(GetDiff(project=task.project, task=task.id))
    marks = marks_by_path(task.model_dump(), diff)
    files = [ShownFile(each) for each in diff.files]
    for file in files:
        file.marks = marks.get(file.path, [])
    return Changes(diff.commit, files)
