"""How the person's answer to a question reaches the agent that asked it."""

from quarterdeck.domain.callers import Caller
from quarterdeck.domain.fences import defused, shortened
from quarterdeck.domain.requests import Request
from quarterdeck.engine.core.conversation_rows import remind
from quarterdeck.engine.core.turns.messages import queue_message
from quarterdeck.store.transaction import Tx


def option_chosen(request: Request, answer: str) -> str | None:
    """The id of the question's option that the answer names, if it is no more than that."""
    named = answer.strip().casefold()
    options = request.options if request.kind == "question" else []
    return next((each.id for each in options if named in (each.id, each.name.casefold(), each.kind)), None)


def pass_on_answer(tx: Tx, caller: Caller, request: Request, answer: str) -> None:
    """The engine acts on a chosen option itself, so that costs no turn: the agent hears with its next message."""
    row = tx.conversation(request.conversation)
    if option_chosen(request, answer):
        remind(row, f"The person chose `{answer}` for your proposal: {defused(request.title)}")
        return
    message = queue_message(tx, row, answer, role="user", caller=caller)
    if row.kind != "worker":  # which has one question at a time, and has just asked it
        message.question = shortened(request.details, 1000)
