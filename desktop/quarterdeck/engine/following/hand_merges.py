"""A task that the person merged, squashed or cherry-picked with git."""

from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.diffs import changed_paths
from quarterdeck.repos.outside import Branches, commit_that_took_in
from quarterdeck.repos.refs import is_ancestor


def may_be_merged_by_hand(context: TaskContext) -> bool:
    """The forge reports on a task that has a pull request."""
    task = context.task
    on_forge = task.pull_request is not None and task.pull_request.state != "closed"
    return task.phase == "finished" and task.has_changes and not on_forge and context.worker.turn == "idle"


async def find_hand_merge(context: TaskContext, branches: Branches, ours: set[str]) -> Landing | None:
    """`ours` are the commits that the merge queue made."""
    task = context.task
    root = context.root
    tip = branches.tip(task.base)
    if tip is None or task.origin is None or task.head is None or tip == task.origin:
        return None
    head = branches.tip(task.branch) or task.head  # the person may have amended or rebased it first
    if head != task.head:
        if await is_ancestor(root, head, task.origin):
            return None
        if set(await changed_paths(root, task.origin, head)).isdisjoint(task.paths):
            return None  # it was reset, which drops the work
    commit = await commit_that_took_in(root, tip, task.origin, head, ours)
    return Landing(before=None, after=commit, head=head) if commit else None
