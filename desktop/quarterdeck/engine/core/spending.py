"""Records what agents report that they spent. Nothing is estimated."""

from datetime import date, datetime, time, timedelta

from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.updates import UsageUpdate
from quarterdeck.domain.usage import CAP_CURRENCY, Spent
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.usage import SpendRow
from quarterdeck.store.transaction import Tx

_SUMS = "count(*), sum(tokens), sum(cost), total(ended AND tokens IS NULL), total(ended AND (cost IS NULL OR partial))"
# Larger reports are ignored: they cannot be true, and would overflow the sums.
_MOST_TOKENS = 10**12
_MOST_COST = 10**9


def record_cost(tx: Tx, row: ConversationRow, update: UsageUpdate) -> None:
    """The agent reports a running total. Within one process, a lower total means that its count has restarted."""
    total = update.cost
    if total is None or not 0 <= total < _MOST_COST or (update.currency or CAP_CURRENCY).upper() != CAP_CURRENCY:
        return
    before = row.cost if row.cost is not None and row.cost <= total else None
    # An agent that was killed goes on from an earlier total than the last that we heard, and does not say which.
    is_known = not update.inherited or (before is not None and row.cost_saved)
    row.cost = total
    row.cost_saved = False
    if not is_known and row.turn == "idle":
        return  # it only says where its count stands
    turn = _turn(tx, row)
    if is_known:
        turn.cost = (turn.cost or 0) + total - (before or 0)
    else:
        turn.partial = True
    if turn.ended:
        tx.emit(ListChanged(name="usage", project=row.project))


def note_cost_saved(tx: Tx, conversation: str) -> None:
    if row := tx.get(ConversationRow, conversation):
        row.cost_saved = True


def record_turn(tx: Tx, row: ConversationRow, tokens: int | None) -> SpendRow | None:
    """None for a turn in which the agent did nothing, such as one that could not start."""
    worked = Transcript(tx, row.id).of_roles("agent", "thought", "tool", "plan", start=row.turn_start, last=1)
    if not (worked or tokens or tx.get(SpendRow, (row.id, row.turn_start))):
        return None
    turn = _turn(tx, row)
    turn.ended = True
    if tokens is not None and 0 <= tokens < _MOST_TOKENS:
        turn.tokens = (turn.tokens or 0) + tokens
    tx.emit(ListChanged(name="usage", project=row.project))
    return turn


def midnight(moment: float, days_before: int = 0) -> float:
    return datetime.combine(date.fromtimestamp(moment) - timedelta(days_before), time()).timestamp()


def spent_since(tx: Tx, since: float, *projects: str) -> Spent:
    return spent_by(tx, "''", since, *projects).get("", Spent())


def spent_by(tx: Tx, grouping: str, since: float, *projects: str) -> dict[str, Spent]:
    """`grouping` is SQL of our own."""
    tx.flush()
    among = ", ".join("?" * len(projects))
    query = f"SELECT {grouping}, {_SUMS} FROM spending WHERE project IN ({among}) AND at >= ? GROUP BY 1"
    return {
        group: Spent(
            turns=turns,
            tokens=tokens,
            cost=None if cost is None else round(cost, 8),
            turns_without_tokens=without_tokens,
            turns_without_cost=without_cost,
        )
        for group, turns, tokens, cost, without_tokens, without_cost in tx.sql(query, *projects, since)
    }


def _turn(tx: Tx, row: ConversationRow) -> SpendRow:
    turn = tx.get(SpendRow, (row.id, row.turn_start)) or tx.insert(
        SpendRow(conversation=row.id, turn=row.turn_start, project=row.project, agent=row.agent)
    )
    turn.at = tx.now
    return turn
