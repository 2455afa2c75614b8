"""Undoes a merge with a new commit, and puts the change back on the task's branch."""

from contextlib import suppress

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.tasks.context import TaskContext, find_case
from quarterdeck.engine.tasks.merging import landing_lock, require_person
from quarterdeck.engine.tasks.workshop import Workshop
from quarterdeck.repos.landing import land
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.merges import prepare_revert
from quarterdeck.repos.refs import commit_tree, resolve, set_ref
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx


async def revert(store: Store, workshop: Workshop, caller: Caller, project: str, named: str) -> Task:
    require_person(caller)
    case = await store.read(lambda tx: find_case(tx, project, named))
    async with exclusively(landing_lock(case)), workshop.alone(case.conversation):
        case = await workshop.case(case.conversation)
        landed, origin = case.task.landed, case.task.origin
        if case.task.phase != "merged" or landed is None or origin is None:
            raise KnownError("tasks.NOT_MERGED", task=case.id)
        before, after = (landed.before, landed.after) if landed.before else (origin, landed.head)
        base, tip = await workshop.base_tip(case)
        undone = await prepare_revert(case.root, tip, before, after, case.label)
        if undone == tip:
            raise KnownError("tasks.NOTHING_TO_REVERT", task=case.id, base=base)
        if not await land(case.root, base, tip, undone):
            raise KnownError("tasks.BASE_KEEPS_MOVING", base=base)
        head = await _offer_again(case, landed.head, tip, undone)

        def record(tx: Tx, case: TaskContext) -> Task:
            task, note = case.task, Phrase.of("tasks.reverted", base=base, commit=undone[:10])
            task.phase, task.landed, task.check = "cancelled", None, None
            task.start, task.origin, task.head = undone, undone, head
            task.warn("returned", note)
            case.note(tx, note)
            case.worker.held = True
            person_acted(tx, task.project, caller)
            return case.view(tx)

        return await workshop.change(case.conversation, record)


async def _offer_again(case: TaskContext, merged: str, with_change: str, without: str) -> str:
    """To git, reverted commits are still merged. A new commit lets the change be mended and merged again."""
    branch = case.task.branch
    head = await commit_tree(case.root, f"{with_change}^{{tree}}", [without, merged], f"Bring back {case.label}")
    await set_ref(case.root, case.ref("reverted"), head)
    if await resolve(case.root, f"refs/heads/{branch}") is None:
        await set_ref(case.root, f"refs/heads/{branch}", head)
    else:
        with suppress(KnownError):  # edits are in the way in a worktree that was kept; the ref has it
            await land(case.root, branch, merged, head)
    return head
