"""What workers would add to the memory, until the coordinator or the person decides."""

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.fences import defused
from quarterdeck.store.tables.memory import ProposalRow
from quarterdeck.store.transaction import Tx

_FROM_ONE_WORKER = 20
_NAMED = 10
_NOTE = "Workers' memory proposals await your `review_memory`; `read_memory` with no path shows them:"


def proposals_of(tx: Tx, project: str) -> list[ProposalRow]:
    return tx.all(ProposalRow, ProposalRow.project == project, order=ProposalRow.id)


def find_proposal(tx: Tx, project: str, named: str) -> ProposalRow:
    number = named.strip().upper().removeprefix("P")
    if row := next((each for each in proposals_of(tx, project) if str(each.id) == number), None):
        return row
    raise KnownError("memory.PROPOSAL_NOT_FOUND", proposal=named)


def propose(tx: Tx, proposal: ProposalRow) -> ProposalRow:
    """Replaces the same worker's earlier one for that file, under a new id: nobody accepts text they have not seen."""
    earlier = [each for each in proposals_of(tx, proposal.project) if each.conversation == proposal.conversation]
    if same := next((each for each in earlier if each.path == proposal.path), None):
        tx.delete(same)
    elif len(earlier) >= _FROM_ONE_WORKER:
        raise KnownError("memory.TOO_MANY_PROPOSALS", limit=_FROM_ONE_WORKER)
    tx.insert(proposal)
    _announce(tx, proposal.project)
    return proposal


def settle(tx: Tx, project: str, proposal: int | None) -> None:
    if row := tx.get(ProposalRow, proposal):
        tx.delete(row)
        _announce(tx, project)


def note_for_coordinator(tx: Tx, project: str) -> str:
    waiting = [each.view() for each in proposals_of(tx, project)]
    if not waiting:
        return ""
    named = ", ".join(f"{each.id} ({each.path}, from {each.writer.task})" for each in waiting[:_NAMED])
    ending = ", …" if len(waiting) > _NAMED else "."
    return defused(f"{_NOTE} {named}{ending}")


def _announce(tx: Tx, project: str) -> None:
    """The coordinator hears with its next message, whatever that is. A proposal is not worth a wake."""
    tx.emit(ListChanged(name="memory", project=project))
    if lead := tx.project(project).coordinator:
        row = tx.conversation(lead)
        others = [line for line in (row.reminder or "").splitlines() if not line.startswith(_NOTE)]
        row.reminder = "\n".join([*others, note_for_coordinator(tx, project)]).strip() or None
