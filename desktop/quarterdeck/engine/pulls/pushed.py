"""Which candidate each pushed commit stands for. Refs record it, and so keep those commits from being pruned."""

from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.git import git
from quarterdeck.repos.merges import Change
from quarterdeck.repos.pushes import merge_base
from quarterdeck.repos.refs import resolve, set_ref, tree_of


def candidate_of(context: TaskContext) -> Change:
    assert context.task.origin is not None and context.task.head is not None
    return Change(context.task.origin, context.task.head)


async def note_push(context: TaskContext, commit: str) -> None:
    """Call it before the push, so that after a crash the commit is not taken for somebody else's."""
    change = candidate_of(context)
    await set_ref(context.root, context.ref(f"pushes/{commit}/start"), change.start)
    await set_ref(context.root, context.ref(f"pushes/{commit}/head"), change.head)


async def pushed_commits(context: TaskContext) -> list[str]:
    refs = await git(context.root, "for-each-ref", "--format=%(refname)", context.ref("pushes/*/head"))
    return [ref.split("/")[-2] for ref in refs.lines]


async def change_on_forge(context: TaskContext, forge_head: str, last_pushed: str) -> Change | None:
    """How much of the task's work the forge has. Its head is none of ours if somebody else added to the branch."""
    commits = [commit for commit in (forge_head, last_pushed) if commit]
    if forge_head == context.task.head:
        return candidate_of(context)
    for commit in commits:
        head = await resolve(context.root, context.ref(f"pushes/{commit}/head"))
        start = await resolve(context.root, context.ref(f"pushes/{commit}/start"))
        if start and head:
            return Change(start, head)
    for commit in reversed(commits):  # an earlier version pushed the task's branch as it was, and kept no refs
        if context.task.origin and await resolve(context.root, f"{commit}^{{commit}}"):
            start = await merge_base(context.root, commit, context.task.origin)
            return Change(start, commit) if start else None
    return None


async def is_pushed(context: TaskContext, forge_head: str, last_pushed: str) -> bool:
    """Whether the forge has the task's candidate. Only content counts, since each turn makes new commits."""
    candidate = candidate_of(context)
    if candidate.head in (forge_head, last_pushed):
        return True
    pushed = await change_on_forge(context, last_pushed, forge_head)  # the forge may lag behind a push
    return pushed is not None and await tree_of(context.root, pushed.head) == await tree_of(
        context.root, candidate.head
    )
