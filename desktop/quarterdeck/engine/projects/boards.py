"""Boards, and waiting for a project to need the person."""

import asyncio
from typing import Any

from sqlmodel import col, func, select

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.lanes import LANES, Board, board_of
from quarterdeck.engine.core.core import Service
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.core.requests.transactions import open_requests
from quarterdeck.store.cards import views
from quarterdeck.store.tables.conversations import CardRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx

DONE_ON_BOARD = 200
_DONE_IN_SNAPSHOT = 50
_NOT_DONE = col(CardRow.lane).in_([lane for lane in LANES if lane != "done"])  # unlike `!=`, this can use the index


class Boards(Service):
    """Reads a project's board, and waits until the project needs the person."""

    async def board(self, project: str, assignee: str | None) -> Board:
        """Done only ever grows, so the board has its latest cards and counts the rest."""

        def read(tx: Tx) -> Board:
            shown: list[Any] = [
                CardRow.project == find_project(tx, project).id,
                func.json_extract(CardRow.view, "$.on_board"),
            ]
            shown += [~col(CardRow.archived)]
            shown += [] if assignee is None else [func.json_extract(CardRow.view, "$.assignee") == assignee]
            done = [*shown, CardRow.lane == "done"]
            board = board_of(views(tx, *shown, _NOT_DONE) + views(tx, *done, limit=DONE_ON_BOARD))
            if len(board.done) == DONE_ON_BOARD:
                board.earlier = tx.exec(select(func.count()).select_from(CardRow).where(*done)).one() - DONE_ON_BOARD
            return board

        return await self.store.read(read)

    async def wait(self, project: str, timeout: float | None = None) -> None:
        """Returns when nothing can go on without the person."""
        row = await self.store.read(lambda tx: find_project(tx, project))

        def is_active(tx: Tx) -> bool:
            blocked = {each.conversation for each in open_requests(tx) if each.kind != "question"}
            cards = views(tx, CardRow.project == row.id, _NOT_DONE)
            return any(_goes_on(card) for card in cards if card.id not in blocked)

        async def is_still() -> bool:
            # Asked as a write, so that every earlier commit has been announced and has begun the work that follows it.
            if self.core.jobs.is_busy(row.id) or await self.store.write(is_active):
                return False
            return not self.core.jobs.is_busy(row.id)

        try:
            if not await is_still():
                await asyncio.wait_for(self.core.until(is_still), timeout)
        except TimeoutError:
            raise KnownError("projects.TIMEOUT", project=row.name, seconds=f"{timeout:g}") from None


def _goes_on(conversation: Conversation) -> bool:
    if conversation.turn != "idle":
        return conversation.trouble is None
    return conversation.task is not None and conversation.task.step in ("preparing", "checking", "merging")


def current_conversations(tx: Tx) -> list[Conversation]:
    """All that are not done, every coordinator, and each project's latest done ones."""
    shown = ~col(CardRow.archived)
    found = []
    for project in tx.all(ProjectRow):
        found += views(tx, shown, CardRow.project == project.id, _NOT_DONE)
        found += views(tx, shown, CardRow.project == project.id, CardRow.lane == "done", limit=_DONE_IN_SNAPSHOT)
        found += views(tx, CardRow.conversation == project.coordinator)
    return list({each.id: each for each in found}.values())
