"""On the person's return: what finished, what merged, what waits and what it cost."""

import time

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.usage import GetSummary
from quarterdeck.domain.usage import Spent, Summary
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
_PARTS = ("waiting", "finished", "merged")


class AwayBanner(Banner):
    """Sums up what happened while the window was not in use."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(closable=True)
        self.setObjectName("strip")
        self.setMinimumHeight(HEADER_HEIGHT)
        self._workspace = workspace
        self._present = False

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
            counts = {part: sum(len(getattr(each, part)) for each in summaries.values()) for part in _PARTS}
            spent = _total([each.spent for each in summaries.values()])
            text = Tr("away.summary", cost=_Cost(spent), **counts)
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


class _Details(Dialog):
    def __init__(
        self, parent: QWidget, workspace: Workspace, summaries: dict[EngineLink, Summary], spent: Spent
    ) -> None:
        self._workspace = workspace
        rows = []
        for part in _PARTS:
            found = [
                Row(
                    f"{link.machine}/{each.id}",
                    title_of(each),
                    mark=mark_of(link, each),
                    trailing=whereabouts(link, each),
                    value=(link, each),
                )
                for link, summary in summaries.items()
                for each in getattr(summary, part)
            ]
            rows += [Row(part, tr(f"away.{part}"), heading=True), *found] if found else []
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
        link, conversation = chosen.value
        link.adopt([conversation])
        self._workspace.open_conversation(link, conversation)
        self.accept()
