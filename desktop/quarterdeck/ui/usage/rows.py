"""The Usage page's rows: a cap that can be changed in place, and what one agent or task spent."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QBoxLayout, QStyle

from quarterdeck.domain.usage import Cap
from quarterdeck.text.amounts import cap_text
from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.settings.rule_rows import TextRule
from quarterdeck.ui.theme import FontRole, restyle, theme
from quarterdeck.ui.usage.chart import Meter, cost_of, tokens_of
from quarterdeck.ui.widgets import Label, Row, RowDelegate, RowList, Text, Tr, paint_text

_OPTIONAL = ("max_daily_cost", "max_daily_tokens", "max_unreviewed")


class CapRow(TextRule):
    """A spending cap, with a bar for how much of it is used."""

    def __init__(self, link: EngineLink, project: str, rule: str) -> None:
        super().__init__(link, project, rule, Tr("rules.no_limit") if rule in _OPTIONAL else "", number=True)
        self.name.set_text(Tr(f"usage.{rule}"))
        self._used = Label("", "small", "muted")
        self._meter = Meter()
        if isinstance(line := self.layout(), QBoxLayout):
            line.insertWidget(1, self._used)
            line.insertWidget(2, self._meter)

    def show_cap(self, cap: Cap) -> None:
        self.show_value(cap.limit)
        used = cap_text(cap.rule, cap.used)
        limit = None if cap.limit is None else cap.limit + cap.granted
        self._used.set_text(used if limit is None else tr("usage.share", used=used, limit=cap_text(cap.rule, limit)))
        self._meter.setVisible(limit is not None)
        share = (cap.used or 0) / limit if limit else 1
        self._meter.show_share(share, "warning" if share >= 1 and cap.rule != "max_workers" else "accent")
        if self.hint.property("tone") != "failed":  # a refusal stays until the value has been put right
            gap = Tr("usage.unenforced", agents=", ".join(cap.unenforced)) if cap.unenforced else None
            self.hint.set_text(gap or Tr(f"rules.{cap.rule}_hint"))
            restyle(self.hint, tone="warning" if gap and limit is not None else "muted")


class _SpendDelegate(RowDelegate):
    def paint_row(self, painter: QPainter, rect: QRect, row: Row, state: QStyle.StateFlag) -> None:
        width = theme().size() * 7
        super().paint_row(painter, rect, Row(row.key, "", heading=row.heading), state)
        inner = rect.adjusted(9, 3 * row.heading, -9, 0)
        role: FontRole = "section" if row.heading else "control"
        paint_text(painter, inner.adjusted(0, 0, -2 * width, 0), row.title, role, "muted" if row.heading else "text")
        figures = (tr("usage.tokens"), tr("usage.cost")) if row.heading else (tokens_of(row.value), cost_of(row.value))
        for from_right, figure in enumerate(reversed(figures)):
            cell = QRect(inner.right() - (from_right + 1) * width, inner.y(), width, inner.height())
            is_quiet = row.heading or figure == tr("usage.unknown")
            paint_text(painter, cell, figure, role, "muted" if is_quiet else "text", right=True)

    def height_of(self, row: Row) -> int:
        return super().height_of(Row(row.key, ""))


class SpendList(RowList):
    """Each row's `value` is a `Spent`, and its `detail` says the same for screen readers."""

    def __init__(self, name: Text) -> None:
        super().__init__(name)
        self.setItemDelegate(_SpendDelegate(self))
        self.marked = ""
        self.fit_rows()
