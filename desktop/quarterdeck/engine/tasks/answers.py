"""What a worker has reported, turn by turn. A later answer, such as "Kept both sides", replaces no earlier one."""

from dataclasses import dataclass

from quarterdeck.domain.entries import Entry
from quarterdeck.domain.fences import fenced, is_from_engine
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import MessageRow
from quarterdeck.store.transaction import Tx

_LATER_TURNS = 5
_LATER_CHARACTERS = 1500


@dataclass(frozen=True)
class _Answer:
    turn: int
    text: str
    sent_back: bool  # the engine began the turn, for a check, a conflict or a review


def reports_in_full(tx: Tx, context: TaskContext) -> str:
    answers = _answers(tx, context)
    if len(answers) == 1:
        return answers[0].text
    return "\n\n".join(f"[{_label(each)}]\n{each.text}" for each in answers)


def whole_report(tx: Tx, context: TaskContext) -> list[str]:
    """The first answer and the latest ones, each fenced."""
    return _fenced(context, _answers(tx, context))


def latest_report(tx: Tx, context: TaskContext) -> list[str]:
    """The answer to the last thing that the person or the coordinator asked, and those since."""
    answers = _answers(tx, context)
    asked = [index for index, each in enumerate(answers) if not each.sent_back]
    return _fenced(context, answers[asked[-1] if asked else 0 :])


def _fenced(context: TaskContext, answers: list[_Answer]) -> list[str]:
    first = [fenced(f"{context.id} {_label(each)}", each.text) for each in answers[:1]]
    later = answers[1:][-_LATER_TURNS:]
    return first + [fenced(f"{context.id} {_label(each)}", each.text, _LATER_CHARACTERS) for each in later]


def _label(answer: _Answer) -> str:
    if answer.turn == 1:
        return "report"
    return f"answer in turn {answer.turn}" + (", after the engine sent it back" if answer.sent_back else "")


def _answers(tx: Tx, context: TaskContext) -> list[_Answer]:
    transcript = Transcript(tx, context.conversation)
    steered = tx.all(MessageRow, MessageRow.conversation == context.conversation, MessageRow.steering == "steered")
    within_turns = {each.position for each in steered}
    prompts = [each for each in transcript.of_roles("user", "brief") if each.position not in within_turns]
    ends = [*(each.position for each in prompts[1:]), len(transcript)]
    answers = []
    for turn, (prompt, end) in enumerate(zip(prompts, ends, strict=False), 1):
        for said in transcript.of_roles("agent", start=prompt.position, end=end, last=1):
            answers.append(_Answer(turn, transcript.body(said), _is_send_back(prompt)))
    return answers


def _is_send_back(prompt: Entry) -> bool:
    return prompt.role == "brief" and is_from_engine(prompt.text)
