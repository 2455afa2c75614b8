"""On the person's return: what finished, what merged, what waits and what it cost."""

import time

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.usage import GetSummary
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.usage import Spent, Summary
from quarterdeck.present.cards import card_reason
from quarterdeck.present.titles import title_of
from quarterdeck.text.amounts import cost_text, tokens_text
from quarterdeck.text.i18n import tr
from quarterdeck.ui.board.cards import mark_of
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.shell.actions import whereabouts
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.theme import HEADER_HEIGHT
from quarterdeck.ui.widgets import Banner, Dialog, Label, Row, RowList, Tr, date_and_time, spawn

AWAY_SECONDS = 15 * 60


class AwayBanner(Banner):
    """Sums up what happened while the window was not in use."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(closable=True)
        self.setObjectName("strip")
        self.setMinimumHeight(HEADER_HEIGHT)
        self._workspace = workspace
        self._present = False
        self._summaries: dict[EngineLink, Summary] = {}
        workspace.changed.connect(self._on_changed)

    def note_presence(self, present: bool) -> None:
        left = preferences().recall("left_at", 0.0)
        if self._present and not present:
            preferences().remember("left_at", time.time())
        elif present and not self._present and left and time.time() - left > AWAY_SECONDS and not self._workspace.demo:
            spawn(self._workspace, self._summarise(left), key="summary")
        self._present = present

    async def _summarise(self, since: float) -> None:
        await self._workspace.local.until_settled()
        ask = GetSummary(since=since, everyone=preferences().values.everyone)
        summaries = {link: await link.call(ask) for link in self._workspace.links if link.online}
        if any(each.finished or each.merged or each.spent.turns for each in summaries.values()):
            self._summaries = summaries
            self._show_summary()

    def _on_changed(self) -> None:
        if self.isVisible():
            self._show_summary()

    def _show_summary(self) -> None:
        """What waits is counted afresh, so that it agrees with the inbox beside it."""
        summaries = self._summaries
        spent = _total([each.spent for each in summaries.values()])
        text = Tr(
            "away.summary",
            finished=sum(len(each.finished) for each in summaries.values()),
            merged=sum(len(each.merged) for each in summaries.values()),
            waiting=len(self._workspace.waiting()),
            cost=_Cost(spent),
        )
        self.show_message(
            text, "accent", Tr("away.show"), lambda: _Details(self, self._workspace, summaries, spent).open()
        )


class _Cost:
    """Follows the language, as "unknown" must."""

    def __init__(self, spent: Spent) -> None:
        self._spent = spent

    def __str__(self) -> str:
        return cost_text(self._spent.cost, self._spent.turns_without_cost)


def _total(parts: list[Spent]) -> Spent:
    known = [part.model_dump(exclude_none=True) for part in parts]
    return Spent(**{name: sum(part.get(name, 0) for part in known) for name in set().union(*known)})


def _section(name: str, cards: list[tuple[EngineLink, Conversation]]) -> list[Row]:
    rows = [
        Row(
            f"{name}/{link.machine}/{card.id}",
            title_of(card),
            detail="" if name == "merged" else card_reason(card),
            mark=mark_of(link, card),
            trailing=whereabouts(link, card),
            value=(link, card),
        )
        for link, card in cards
    ]
    return [Row(name, tr(f"away.{name}"), heading=True), *rows] if rows else []


def _costs(summaries: dict[EngineLink, Summary]) -> list[Row]:
    rows = [
        Row(
            f"{link.machine}/{each.project}",
            each.name,
            icon="folder",
            trailing=str(_Cost(each.spent)),
            value=(link, each.project),
        )
        for link, summary in summaries.items()
        for each in summary.projects
        if each.spent.turns
    ]
    return [Row("costs", tr("away.costs"), heading=True), *rows] if rows else []


class _Details(Dialog):
    def __init__(
        self, parent: QWidget, workspace: Workspace, summaries: dict[EngineLink, Summary], spent: Spent
    ) -> None:
        self._workspace = workspace
        waiting = workspace.waiting()
        listed = {(link, card.id) for link, card in waiting}
        finished = [(link, card) for link, each in summaries.items() for card in each.finished]
        rows = _section("waiting", waiting)
        rows += _section("finished", [(link, card) for link, card in finished if (link, card.id) not in listed])
        rows += _section("merged", [(link, card) for link, each in summaries.items() for card in each.merged])
        rows += _costs(summaries)
        listing = RowList(Tr("away.title"))
        listing.set_rows(rows)
        listing.setFixedHeight(min(360, sum(map(listing.sizeHintForRow, range(len(rows))))))
        listing.opened.connect(self._open)
        since = date_and_time(next(iter(summaries.values())).since)
        running = sum(each.running for each in summaries.values())
        tokens = tokens_text(spent.tokens, spent.turns_without_tokens)
        words = Label(
            Tr("away.spent", since=since, cost=_Cost(spent), tokens=tokens, running=running), tone="muted", wrap=True
        )
        super().__init__(parent, Tr("away.title"), words, listing, width=560)

    def _open(self, chosen: Row) -> None:
        link, subject = chosen.value
        if isinstance(subject, Conversation):
            link.adopt([subject])
            self._workspace.open_conversation(link, subject)
        else:
            self._workspace.open_project(link, subject, "usage")
        self.accept()
