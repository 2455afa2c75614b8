"""A worker's question to its coordinator. One that the coordinator leaves unanswered goes to the person."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import fenced
from quarterdeck.domain.titles import title_from_message
from quarterdeck.engine.core.requests.transactions import new_request, open_request
from quarterdeck.engine.core.results import add_result
from quarterdeck.engine.core.turns.messages import check_text
from quarterdeck.engine.tasks.context import TaskContext, contexts_in, has_queued_message
from quarterdeck.store.tables.conversations import RequestRow
from quarterdeck.store.tables.projects import ProjectRow, ResultRow
from quarterdeck.store.transaction import Tx


def ask_coordinator(tx: Tx, context: TaskContext, text: str) -> None:
    check_text(text)
    if context.task.question is not None:  # also what keeps a stream of notes from costing a wake each
        raise KnownError("tasks.ALREADY_ASKED")
    summary = Phrase.of("tasks.result_question", task=context.id, question=title_from_message(text))
    item = WakeItem(kind="question", summary=summary, task=context.id, conversation=context.conversation)
    lead_in = f"{context.id} asks you a question, and waits. Answer with message_task, or put it to the person first."
    result = add_result(tx, context.project.id, item, f"{lead_in}\n{fenced(f'{context.id} question', text)}")
    result.delivered = context.project.coordinator is None
    context.task.question = result.id
    context.task.question_text = text


def _is_asking(tx: Tx, conversation: str) -> bool:
    return tx.first(RequestRow, RequestRow.conversation == conversation, RequestRow.is_open) is not None


def pass_on_unanswered(tx: Tx, project: ProjectRow) -> None:
    for context in contexts_in(tx, project.id, ["asking"]):
        result = tx.get(ResultRow, context.task.question) if context.task.question else None
        if (result and not result.delivered) or has_queued_message(tx, context.conversation):
            continue
        if coordinator := project.coordinator:
            busy = tx.conversation(coordinator).turn != "idle" or has_queued_message(tx, coordinator)
            if busy or _is_asking(tx, coordinator):
                continue
        if not _is_asking(tx, context.conversation):
            text = context.task.question_text
            open_request(tx, new_request(context.worker, "question", text, text))
