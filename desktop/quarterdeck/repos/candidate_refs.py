"""The refs that keep a task's work from being lost. `docs/tasks.md` lists them."""

from dataclasses import dataclass
from pathlib import Path

from quarterdeck.repos.git import git


@dataclass(frozen=True)
class TaskRefs:
    """Names one task's refs, and knows the engine's commits from anybody else's."""

    prefix: str  # ends in a slash
    task: str

    def name(self, short: str) -> str:
        return self.prefix + short

    def start_of(self, head: str) -> str:
        return self.name(f"starts/{head}")

    async def read(self, folder: Path) -> dict[str, str]:
        """Each ref's commit, by its short name."""
        lines = (await git(folder, "for-each-ref", "--format=%(objectname) %(refname)", self.prefix)).lines
        pairs = (line.partition(" ") for line in lines)
        return {name.removeprefix(self.prefix): commit for commit, _, name in pairs}

    def is_draft(self, kept: dict[str, str], commit: str, message: str) -> bool:
        """Whether the engine made it of uncommitted work. Earlier versions began its message with the task's id."""
        return f"drafts/{commit}" in kept or message.startswith(f"{self.task}: ")
