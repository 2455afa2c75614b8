"""The transactions that record each event once and pass it on to the coordinator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlmodel import col

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.fences import defused, fenced, shortened
from quarterdeck.domain.triggers import ScheduleSource, Trigger, WebhookSource, summary_of
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.core.results import add_result
from quarterdeck.engine.triggers.schedules import Schedule
from quarterdeck.store.tables.projects import ResultRow
from quarterdeck.store.tables.triggers import FiringRow, TriggerRow
from quarterdeck.store.transaction import Tx

# So many events of this length fit in one wake, each with its instruction.
IN_ONE_WAKE = 10
EVENT_CHARACTERS = 3500
BACKLOG = 200
SENT_ONCE_BACKLOG = 2000  # for events that are lost if we refuse them
BY_HAND = "by-hand/"
_KEPT_SECONDS = 30 * 24 * 3600
_KEPT_ANYWAY = 100

Receipt = Literal["accepted", "repeated", "full"]


@dataclass(frozen=True)
class Incoming:
    """An event that a trigger has received and not yet recorded."""

    key: str
    title: Phrase
    text: str = ""
    thread: str | None = None
    forget_after: float | None = None  # for a key that a later, different event may have too
    digest: str | None = None  # of a webhook's body, which is all that its signature covers
    sent_once: bool = False  # its sender never tries again


def find_trigger(tx: Tx, project: str, named: str) -> TriggerRow:
    wanted = " ".join(named.split()).casefold()
    for row in triggers_of(tx, find_project(tx, project).id):
        if wanted in (row.id, row.name.casefold()):
            return row
    raise KnownError("triggers.TRIGGER_NOT_FOUND", trigger=named)


def triggers_of(tx: Tx, project: str) -> list[TriggerRow]:
    return tx.all(TriggerRow, TriggerRow.project == project, order=TriggerRow.created_at)


def announce(tx: Tx, row: TriggerRow) -> None:
    tx.emit(ListChanged(name="triggers", project=row.project))


def view_of(tx: Tx, row: TriggerRow) -> Trigger:
    query = "SELECT max(at), count(*) FILTER (WHERE state != 'delivered') FROM firings WHERE \"trigger\" = ?"
    last_fired, undelivered = tx.sql(query, row.id).fetchone()
    view = Trigger(
        **{name: getattr(row, name) for name in Trigger.model_fields.keys() & TriggerRow.model_fields.keys()},
        summary=summary_of(row.source, row.id),
        last_fired=last_fired,
        undelivered=undelivered,
        url=row.source.url(row.id) if isinstance(row.source, WebhookSource) else None,
    )
    if isinstance(row.source, ScheduleSource) and row.state != "paused":
        try:
            view.next_run = Schedule(row.source).next_run(max(row.since, tx.now))
        except KnownError as error:  # its zone is unknown on this machine, say
            view.problem = Phrase.from_error(error)
    return view


def is_known(tx: Tx, trigger: str, key: str, within: float | None = None) -> bool:
    query = 'SELECT 1 FROM firings WHERE "trigger" = ? AND key = ? AND at > ?'
    return tx.sql(query, trigger, key, tx.now - within if within else 0).fetchone() is not None


def _is_replay(tx: Tx, row: TriggerRow, event: Incoming) -> bool:
    """Anybody can give a captured body another id, or none. Only a sender that uses no ids may repeat itself."""
    if event.digest is None:
        return False
    query = 'SELECT key FROM firings WHERE "trigger" = ? AND digest = ? LIMIT 1'
    earlier = tx.sql(query, row.id, event.digest).fetchone()
    return earlier is not None and not earlier[0] == event.key == event.digest


def record(tx: Tx, row: TriggerRow, events: Sequence[Incoming]) -> Receipt:
    """Takes as many of them as the backlog has room for."""
    held = len(_in_state(tx, row, "held"))
    receipt: Receipt = "repeated"
    for event in events:
        if is_known(tx, row.id, event.key, event.forget_after) or _is_replay(tx, row, event):
            continue
        if held >= (SENT_ONCE_BACKLOG if event.sent_once else BACKLOG):
            receipt = "full"
            break
        receipt = "accepted"
        held += 1
        text = shortened(event.text, EVENT_CHARACTERS).encode(errors="replace").decode()
        tx.insert(
            FiringRow(
                trigger=row.id,
                key=event.key,
                at=tx.now,
                title=event.title,
                text=text,
                thread=event.thread,
                digest=event.digest,
            )
        )
    if receipt == "accepted":
        _forget_old(tx, row)
        announce(tx, row)
    release(tx, row)
    return receipt


def record_run(tx: Tx, row: TriggerRow, run: Incoming) -> None:
    """A scheduled run joins one that the coordinator has yet to be shown."""
    for firing in _in_state(tx, row, "held", "waiting"):
        if not firing.key.startswith(BY_HAND) and not _is_shown(tx, firing):
            firing.repeats += 1
            announce(tx, row)
            return
    record(tx, row, [run])


def release(tx: Tx, row: TriggerRow) -> None:
    """Lets held events into the next wake. That wake has one answer, so it takes the messages of one thread only."""
    room = IN_ONE_WAKE - len(_in_state(tx, row, "waiting"))
    for firing in _in_state(tx, row, "held"):
        if room <= 0:
            return
        if row.state != "active" and not firing.key.startswith(BY_HAND):
            continue
        if firing.thread and _threads_waiting(tx, row.project) - {firing.thread}:
            return
        telling = row.source.kind in ("github", "slack") and not firing.key.startswith(BY_HAND)
        item = WakeItem(kind="trigger", summary=firing.title if telling else Phrase.of("triggers.fired", name=row.name))
        firing.result = add_result(tx, row.project, item, _for_model(row, firing), from_trigger=True).id
        firing.state = "waiting"
        room = room - 1
        tx.flush()
        announce(tx, row)


def mark_delivered(tx: Tx, row: TriggerRow, answer: str) -> bool:
    """After a coordinator's turn. Returns whether there is now a reply to post."""
    asked = None
    for firing in _in_state(tx, row, "waiting"):
        result = tx.get(ResultRow, firing.result)
        if result is None or result.delivered:
            firing.state = "delivered"
            asked = firing if firing.thread else asked
            announce(tx, row)
    if asked and answer.strip():
        asked.reply = answer
        return True
    return False


def withdraw(tx: Tx, row: TriggerRow) -> None:
    for firing in _in_state(tx, row, "waiting"):
        if result := tx.get(ResultRow, firing.result):
            result.delivered = True


def _in_state(tx: Tx, row: TriggerRow, *states: str) -> list[FiringRow]:
    return tx.all(FiringRow, FiringRow.trigger == row.id, col(FiringRow.state).in_(states), order=FiringRow.id)


def _is_shown(tx: Tx, firing: FiringRow) -> bool:
    result = tx.get(ResultRow, firing.result) if firing.result else None
    return result is not None and result.message is not None


def _threads_waiting(tx: Tx, project: str) -> set[str]:
    rows = triggers_of(tx, project)
    return {firing.thread for row in rows for firing in _in_state(tx, row, "waiting") if firing.thread}


def _for_model(row: TriggerRow, firing: FiringRow) -> str:
    lines = [f'The trigger "{defused(row.name)}" fired. The person\'s instruction for it: {defused(row.instruction)}']
    if firing.thread:
        lines.append("Your last message of this turn is posted in that Slack thread, so write it for its readers.")
    event = f"{firing.title.in_english()}\n{firing.text}"
    return "\n".join([*lines, fenced("trigger event", event, EVENT_CHARACTERS + 300)])


def _forget_old(tx: Tx, row: TriggerRow) -> None:
    tx.sql(
        "DELETE FROM firings WHERE \"trigger\" = ?1 AND state = 'delivered' AND at < ?2 AND id NOT IN"
        ' (SELECT id FROM firings WHERE "trigger" = ?1 ORDER BY id DESC LIMIT ?3)',
        *(row.id, tx.now - _KEPT_SECONDS, _KEPT_ANYWAY),
    )
