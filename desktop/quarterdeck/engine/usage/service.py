"""Records spending, and answers the person's questions about it."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.requests import PermissionRule
from quarterdeck.domain.usage import Summary, Usage
from quarterdeck.engine.core.budget import todays_allowance
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.core.requests.rules import revoke_rule, rules_of
from quarterdeck.engine.core.spending import record_turn
from quarterdeck.engine.core.turn_policy import Outcome
from quarterdeck.engine.usage.limits import Limits
from quarterdeck.engine.usage.reports import summary_of, usage_of
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx


class UsageService(Service):
    """Records each turn's spending, and reports on it."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self.limits = Limits(core)
        core.hooks.turn_ended.append(_book_turn)

    async def start(self) -> None:
        await self.limits.start()

    async def close(self) -> None:
        self.limits.close()

    async def has_work(self) -> bool:
        return await self.limits.is_awaited()

    async def usage(self, project: str, days: int) -> Usage:
        return await self.store.read(lambda tx: usage_of(tx, find_project(tx, project), days))

    async def summary(self, since: float, project: str | None, assignee: str | None) -> Summary:
        def summary(tx: Tx) -> Summary:
            projects = [find_project(tx, project)] if project else tx.all(ProjectRow)
            return summary_of(tx, [each.id for each in projects], since, assignee)

        return await self.store.read(summary)

    async def rules(self, project: str | None) -> list[PermissionRule]:
        return await self.store.read(lambda tx: rules_of(tx, find_project(tx, project).id if project else None))

    async def revoke_rule(self, rule: str) -> PermissionRule:
        return await self.store.write(lambda tx: revoke_rule(tx, rule))


def _book_turn(tx: Tx, row: ConversationRow, outcome: Outcome) -> None:
    turn = record_turn(tx, row, outcome.tokens)
    if turn and outcome.completed:
        rules = tx.project(row.project).rules
        if rules.max_daily_tokens is not None and turn.tokens is None:
            _warn_once_a_day(tx, row, Phrase.of("budget.tokens_unreported", agent=row.agent))
        if rules.max_daily_cost is not None and row.cost is None:
            _warn_once_a_day(tx, row, Phrase.of("budget.cost_unreported", agent=row.agent))


def _warn_once_a_day(tx: Tx, row: ConversationRow, warning: Phrase) -> None:
    """In the coordinator's chat, where the person looks, unless that would cut into its answer."""
    allowance = todays_allowance(tx, row.project)
    name = f"{warning.code} {row.agent}"
    if name not in allowance.warned:
        allowance.warned = [*allowance.warned, name]
        lead = tx.project(row.project).coordinator
        Transcript(tx, lead if lead and tx.conversation(lead).turn == "idle" else row.id).note(warning)
