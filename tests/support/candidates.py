"""Takes candidates from a worktree on the branch `task`, as the engine does."""

from quarterdeck.repos.candidate_refs import TaskRefs
from quarterdeck.repos.candidates import Source, take_candidate
from quarterdeck.repos.merges import Change
from tests.support.repositories import run_git

REFS = TaskRefs("refs/quarterdeck/tasks/T1/", "T1")


async def take(folder, previous=None, message="Work"):
    tip = run_git(folder, "rev-parse", "main")
    return await take_candidate(Source(folder, "task", REFS, previous or Change(tip, tip), tip), message)
