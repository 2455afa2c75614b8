"""Reads commit messages."""

from pathlib import Path

from quarterdeck.repos.git import git
from quarterdeck.repos.wording import printable

_EXAMPLES = 10


async def recent_subjects(repository: Path, commit: str) -> list[str]:
    """Examples of how the repository words its commits, newest first."""
    listing = ("log", "-z", "--no-merges", f"--max-count={_EXAMPLES * 4}", "--format=%an%n%s", commit, "--")
    entries = [printable(item).partition("\n") for item in (await git(repository, *listing)).items]
    return [subject[:200] for author, _, subject in entries if not author.endswith("[bot]")][:_EXAMPLES]


async def sole_message(worktree: Path, start: str) -> str | None:
    """The message of the one commit that holds all of a worktree's work, if there is such a commit."""
    messages = (await git(worktree, "log", "-z", "--max-count=2", "--format=%B", f"{start}..HEAD", "--")).items
    if len(messages) != 1 or (await git(worktree, "status", "--porcelain")).data:
        return None
    return printable(messages[0]).strip() or None
