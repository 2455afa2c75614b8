"""Search over every conversation."""

import asyncio
import re

from PySide6.QtCore import QRect
from PySide6.QtGui import QFontMetrics, QPainter

from quarterdeck.api.methods.search import Hit, Search
from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.pages import Page
from quarterdeck.ui.shell.palette import ListField
from quarterdeck.ui.shell.workspace import Location, Workspace
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets import (
    EmptyState,
    Header,
    IconLabel,
    Row,
    RowDelegate,
    RowList,
    Surface,
    Tr,
    column,
    paint_plate,
    paint_text,
    spawn,
)

_PAUSE_SECONDS = 0.12
_HITS = 100
_LEAD = 40  # characters kept before the first match, so that it is never elided away
_MARKUP = re.compile(r"\*\*|`")
_ICONS = {"user": "user", "tool": "terminal", "thought": "brain"}


class _HitDelegate(RowDelegate):
    words: re.Pattern[str] | None = None

    def paint_detail(self, painter: QPainter, rect: QRect, row: Row) -> None:
        metrics = QFontMetrics(theme().font("small"))
        for match in self.words.finditer(row.detail) if self.words else ():
            left, right = (metrics.horizontalAdvance(row.detail[:end]) for end in match.span())
            if right < rect.width() - 12:
                paint_plate(
                    painter,
                    QRect(rect.x() + left - 1, rect.y(), right - left + 3, rect.height()),
                    "highlight",
                    radius=3,
                )
        paint_text(painter, rect, row.detail, "small", "muted")


class SearchPage(Page):
    """A search field above its hits. Choosing a hit opens that entry."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.hits = RowList(Tr("shell.search_results"))
        self._delegate = _HitDelegate(self.hits)
        self.hits.setItemDelegate(self._delegate)
        self.hits.opened.connect(self._open)
        self.field = ListField(Tr("shell.search_placeholder"), self.hits)
        self.field.textChanged.connect(lambda: spawn(self, self._search(), key="search"))
        self._results = Surface("plain", column(self.hits, margins=8))
        self._results.hide()
        self._empty = EmptyState("search", Tr("shell.search_title"), Tr("shell.search_body"))
        header = Header(IconLabel("search"), self.field)
        header.line.setSpacing(0)
        self.setLayout(column(header, self._results, self._empty, spacing=0))
        self.setFocusProxy(self.field)

    def refresh(self) -> None:
        """Results answer what was typed; they do not shift while agents stream."""

    def show_location(self, location: Location) -> None:
        if location.tab:
            self.field.setText(location.tab)
        self.field.selectAll()

    async def _search(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        text = self.field.text().strip()
        links = [link for link in self.workspace.links if link.online] or self.workspace.links
        found = await asyncio.gather(*(link.call(Search(text=text, limit=_HITS)) for link in links if text))
        self._delegate.words = re.compile("|".join(map(re.escape, text.split())), re.IGNORECASE) if text else None
        rows = [self._row(link, hit) for link, hits in zip(links, found, strict=False) for hit in hits]
        if any(len(hits) == _HITS for hits in found):
            rows.append(Row("more", tr("shell.search_capped", count=_HITS), heading=True))
        self.hits.set_rows(rows)
        self.hits.select_first()
        if text:
            self._empty.set_content("search", Tr("shell.nothing_found"), Tr("shell.nothing_found_body"))
        else:
            self._empty.set_content("search", Tr("shell.search_title"), Tr("shell.search_body"))
        self._results.setVisible(bool(rows))
        self._empty.setVisible(not rows)

    def _row(self, link: EngineLink, hit: Hit) -> Row:
        marked_up = hit.role == "agent" and not _MARKUP.search(self.field.text())
        excerpt = " ".join((_MARKUP.sub("", hit.text) if marked_up else hit.text).split())
        if self._delegate.words and (match := self._delegate.words.search(excerpt)) and match.start() > _LEAD:
            excerpt = "…" + excerpt[match.start() - _LEAD :]
        conversation = link.conversations.get(hit.conversation)
        project = link.projects.get(conversation.project) if conversation else None
        return Row(
            f"{link.machine}/{hit.conversation}/{hit.position}",
            hit.title,
            detail=excerpt,
            trailing=project.name if project else "",
            icon=_ICONS.get(hit.role, "message-square"),
            value=(link, hit),
        )

    def _open(self, row: Row) -> None:
        link, hit = row.value
        spawn(self, self.workspace.open_by_id(link, hit.conversation, hit.position))
