"""Asks a worker for a commit message, and takes it from its report, which costs no turn and no permission."""

from contextlib import suppress

from quarterdeck.domain.commit_messages import drafted_in
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import fenced
from quarterdeck.engine.core.turns.messages import last_answer
from quarterdeck.engine.tasks.context import TaskContext, change_task
from quarterdeck.repos.messages import recent_subjects, sole_message
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx


async def log_examples(context: TaskContext) -> str:
    """For the worker's first prompt. Empty if there are none."""
    with suppress(KnownError):
        if subjects := await recent_subjects(context.root, f"refs/heads/{context.task.base}"):
            return fenced("recent commit subjects", "\n".join(subjects))
    return ""


async def take_draft(store: Store, context: TaskContext) -> None:
    """Without a draft in the report, the earlier one stands, or else the message of the worker's only commit."""
    task = context.task
    draft = drafted_in(await store.read(lambda tx: last_answer(tx, context.worker)))
    if draft is None and task.drafted_message is None and task.origin and not task.has_changes:
        with suppress(KnownError):
            draft = await sole_message(context.folder, task.origin)

    def record(_: Tx, current: TaskContext) -> None:
        current.task.drafted_message = draft

    if draft:
        await change_task(store, context.conversation, record)
