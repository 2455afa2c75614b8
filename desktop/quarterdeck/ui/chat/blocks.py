"""What the transcript is painted from. A block costs almost nothing until it is laid out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFontMetrics,
    QPainter,
    QPalette,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QWidget

from quarterdeck.present.paths import SCHEME, with_path_links
from quarterdeck.ui.chat.documents import bullets, line_height, marked_runs, new_document, occurrences, span_of
from quarterdeck.ui.theme import RADIUS, FontRole, paint_icon, theme
from quarterdeck.ui.widgets import Callback, fill, paint_mark

END = 1 << 30  # past the last character of any block
ICON_ROOM = 24
_SIDE, _EDGE = 12, 8  # a panel's padding
_BUTTON = 24
_LIFT = 1  # Qt sets text low within a line of fixed height
_BUBBLE_SHARE = 0.85


@dataclass(eq=False)
class Target:
    """Something to click or to reach with Tab. One with an icon shows only near the pointer."""

    name: str
    action: Callback | None = None
    icon: str | None = None
    url: str | None = None
    rect: QRect = field(default_factory=QRect)


@dataclass(eq=False, kw_only=True)
class Block:
    """Neighbours with the same `panel` colour read as one box, rounded where it `opens` and `closes`."""

    above: int = 0
    below: int = 0
    indent: int = 0
    panel: str | None = None
    opens: bool = True
    closes: bool = True
    provisional: bool = False
    buttons: Sequence[Target] = ()
    source: str = ""  # its words, for finding them without laying it out

    width: int = 0  # that it was laid out for
    height: int = 0
    targets: list[Target] = field(default_factory=list)
    box: QRect = field(default_factory=QRect)
    inner: QRect = field(default_factory=QRect)

    def lay_out(self, width: int) -> None:
        side = _SIDE if self.panel else 0
        top, bottom = (_EDGE * self.opens, _EDGE * self.closes) if self.panel else (0, 0)
        self.width = width
        self.targets = []
        self.inner = QRect(self.indent + side, self.above + top, width - self.indent - 2 * side, 0)
        self._fit()
        self.box = self.inner.adjusted(-side, -top, side, bottom)
        self.height = self.box.y() + self.box.height() + self.below
        for index, button in enumerate(self.buttons):
            button.rect = QRect(self._button_place(index), self.inner.y() - 1, _BUTTON, _BUTTON)
        self.targets += self.buttons

    def _fit(self) -> None:
        """Sizes `inner` to the content, and places the content's own targets."""

    def _button_place(self, index: int) -> int:
        return self.width - (_BUTTON + 6 if self.panel else -2) - index * _BUTTON

    def release(self) -> None:
        self.width = 0

    def text(self, start: int = 0, end: int = END) -> str:
        return self.source if start == 0 and end > 0 else ""

    def character_at(self, point: QPoint) -> int:
        return 0 if point.y() < self.inner.center().y() else END

    def paint(self, painter: QPainter, selected: tuple[int, int] | None, words: Sequence[str], lit: bool) -> None:
        if self.panel:
            painter.save()
            painter.setClipRect(self.box, Qt.ClipOperation.IntersectClip)
            whole = self.box.adjusted(0, 0 if self.opens else -2 * RADIUS, 0, 0 if self.closes else 2 * RADIUS)
            fill(painter, whole, self.panel, RADIUS + 4 * (self.panel == "bubble"))
            painter.restore()


def _paint_line_icon(painter: QPainter, left: int, top: int, height: int, name: str, tone: str) -> None:
    paint_icon(painter, QRect(left, top + (height - 14) // 2, 14, 14), name, tone)


@dataclass(eq=False, kw_only=True)
class TextBlock(Block):
    """Rich text, whose document is built when it is first laid out."""

    html: Callable[[], str]
    font: FontRole = "body"
    tone: str = "text"
    icon: str | None = None
    icon_tone: str = "muted"
    joins: bool = False  # its text runs on from the block before, with no break between

    _document: QTextDocument | None = None
    _chips: list[QRectF] = field(default_factory=list)
    _bullets: list[QRectF] = field(default_factory=list)
    _html: str = ""

    @property
    def document(self) -> QTextDocument:
        if self._document is None:
            html = self.html()
            is_source = self.font == "mono" and ('<span class="syntax' in html or '<p class="added"' in html)
            self._html = html if is_source else with_path_links(html)
            self._document = new_document(self._html, self.font)
        return self._document

    def release(self) -> None:
        self.width = 0
        self._document = None
        self._html = ""

    def _fit(self) -> None:
        self.inner.adjust(ICON_ROOM if self.icon else 0, 0, 0, 0)
        self._fit_width()
        self.inner.setHeight(round(self.document.size().height()) + 3 * bool(self.icon))
        self._chips, self._bullets = [], list(bullets(self.document)) if "<ul>" in self._html else []
        for style, rect in marked_runs(self.document) if '"code"' in self._html or "<a " in self._html else ():
            if style.isAnchor():
                area = rect.toRect().translated(self.inner.topLeft())
                url = style.anchorHref()
                self.targets.append(Target(url.removeprefix(SCHEME), url=url, rect=area))
            else:
                self._chips.append(rect.adjusted(-3, 0, 3, 0))
        self.inner.adjust(-ICON_ROOM if self.icon else 0, 0, 0, 0)

    def _fit_width(self) -> None:
        self.document.setTextWidth(self.inner.width())

    @property
    def origin(self) -> QPoint:
        return self.inner.topLeft() + QPoint(ICON_ROOM if self.icon else 0, 0 if self.icon else -_LIFT)

    def text(self, start: int = 0, end: int = END) -> str:
        text = span_of(self.document, start, end).selection().toPlainText()
        if not self.width:
            self.release()  # only laid-out documents are counted against the cache
        return text

    def character_at(self, point: QPoint) -> int:
        within = QPointF(point - self.origin)
        if not 0 <= within.y() <= self.inner.height():
            return 0 if within.y() < 0 else END
        return max(self.document.documentLayout().hitTest(within, Qt.HitTestAccuracy.FuzzyHit), 0)

    def depth_of(self, word: str) -> int:
        """How far down the block the word first occurs."""
        cursor = self.document.find(word)
        if cursor.isNull():
            return 0
        line = cursor.block().layout().lineForTextPosition(cursor.positionInBlock())
        return round(self.document.documentLayout().blockBoundingRect(cursor.block()).y() + line.y())

    def paint(self, painter: QPainter, selected: tuple[int, int] | None, words: Sequence[str], lit: bool) -> None:
        super().paint(painter, selected, words, lit)
        if self.icon:
            _paint_line_icon(
                painter, self.inner.x(), self.inner.y() + 1, line_height(self.font), self.icon, self.icon_tone
            )
        painter.translate(self.origin)
        for chip in self._chips:
            fill(painter, chip, "bubble", 4)
        for bullet in self._bullets:
            fill(painter, bullet, "muted", 3)
        marks = [_mark(cursor, "highlight") for word in words for cursor in occurrences(self.document, word)]
        if selected:
            ink = None if self.font == "mono" else "text"  # without one, Qt paints a selected list number blank
            marks.append(_mark(span_of(self.document, *selected), "selection", ink))
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Text, theme().color(self.tone))
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette = palette
        context.selections = marks
        context.clip = painter.clipBoundingRect()
        self.document.documentLayout().draw(painter, context)


def _mark(cursor: QTextCursor, token: str, ink: str | None = None) -> QAbstractTextDocumentLayout.Selection:
    style = QTextCharFormat()
    style.setBackground(theme().color(token))
    if ink:
        style.setForeground(theme().color(ink))
    mark = QAbstractTextDocumentLayout.Selection()
    mark.cursor = cursor
    mark.format = style
    return mark


@dataclass(eq=False, kw_only=True)
class BubbleBlock(TextBlock):
    """The person's words, against the right edge."""

    def _fit_width(self) -> None:
        width = round(self.inner.width() * _BUBBLE_SHARE)
        self.document.setTextWidth(width)
        if self.opens and self.closes:
            width = min(width, int(self.document.idealWidth()) + 1)
        self.inner.setLeft(self.inner.right() + 1 - width)

    def _button_place(self, index: int) -> int:
        return self.box.x() - 4 - (index + 1) * _BUTTON


@dataclass(eq=False, kw_only=True)
class LineBlock(Block):
    """One quiet line: an icon, `source`, a `note`, and a chevron if it folds."""

    icon: str
    icon_tone: str = "muted"
    tone: str = "muted"
    note: str = ""
    note_tone: str = "muted"
    unfolded: bool | None = None
    action: Callback | None = None
    on_right: bool = False

    _shown: str = ""

    @property
    def _shown_note(self) -> str:
        return f"· {self.note}" if self.note else ""

    def _fit(self) -> None:
        metrics = QFontMetrics(theme().font("control"))
        extras = ICON_ROOM + (metrics.horizontalAdvance(self._shown_note) + 8) * bool(self.note)
        extras += 20 * (self.unfolded is not None)
        self._shown = metrics.elidedText(self.source, Qt.TextElideMode.ElideRight, self.inner.width() - extras)
        self.inner.setHeight(line_height("control") + 6)
        used = extras + metrics.horizontalAdvance(self._shown)
        if self.on_right:
            self.inner.setLeft(self.inner.right() - used)
        if self.action:
            area = QRect(self.inner.x() - 4, self.inner.y(), used + 8, self.inner.height())
            self.targets.append(Target(f"{self.source} {self.note}".strip(), self.action, rect=area))

    def paint(self, painter: QPainter, selected: tuple[int, int] | None, words: Sequence[str], lit: bool) -> None:
        super().paint(painter, selected, words, lit)
        top = self.inner.y()
        height = self.inner.height()
        left = self.inner.x()
        _paint_line_icon(painter, left, top, height, self.icon, self.icon_tone)
        painter.setFont(theme().font("control"))
        left += ICON_ROOM
        for text, tone in ((self._shown, "text" if lit else self.tone), (self._shown_note, self.note_tone)):
            area = QRect(left, top, painter.fontMetrics().horizontalAdvance(text) + 1, height)
            if selected and selected[0] == 0 < selected[1] and text is self._shown:
                fill(painter, area.adjusted(0, 4, 0, -4), "selection", 0)
            elif any(word.casefold() in text.casefold() for word in words):
                fill(painter, area.adjusted(0, 4, 0, -4), "highlight", 2)
            painter.setPen(theme().color(tone))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
            left += area.width() + 4 if text else 0
        if self.unfolded is not None:
            chevron = "chevron-down" if self.unfolded else "chevron-right"
            _paint_line_icon(painter, left, top, height, chevron, "muted" if lit else "faint")


@dataclass(eq=False, kw_only=True)
class DividerBlock(Block):
    """A few words between two horizontal rules."""

    def _fit(self) -> None:
        self.inner.setHeight(line_height("small"))

    def paint(self, painter: QPainter, selected: tuple[int, int] | None, words: Sequence[str], lit: bool) -> None:
        painter.setFont(theme().font("small"))
        painter.setPen(theme().color("muted"))
        painter.drawText(self.inner, Qt.AlignmentFlag.AlignCenter, self.source)
        rule = (self.inner.width() - painter.fontMetrics().horizontalAdvance(self.source)) // 2 - 12
        for left in (0, self.inner.width() - rule) if rule > 0 else ():
            painter.fillRect(left, self.inner.center().y(), rule, 1, theme().color("border"))


@dataclass(eq=False, kw_only=True)
class TimeBlock(Block):
    """When the person's message was sent. It is not copied with the text."""

    label: str

    def _fit(self) -> None:
        self.inner.setHeight(line_height("small"))

    def paint(self, painter: QPainter, selected: tuple[int, int] | None, words: Sequence[str], lit: bool) -> None:
        painter.setFont(theme().font("small"))
        painter.setPen(theme().color("muted"))
        painter.drawText(self.inner.adjusted(0, 0, -4, 0), Qt.AlignmentFlag.AlignRight, self.label)


@dataclass(eq=False, kw_only=True)
class WorkingBlock(Block):
    """The last line while a turn runs."""

    viewport: QWidget
    label: str

    def _fit(self) -> None:
        self.inner.setHeight(line_height("control") + 6)

    def paint(self, painter: QPainter, selected: tuple[int, int] | None, words: Sequence[str], lit: bool) -> None:
        paint_mark(painter, QRect(0, self.inner.y(), 14, self.inner.height()), "working", self.viewport)
        painter.setFont(theme().font("control"))
        painter.setPen(theme().color("muted"))
        painter.drawText(self.inner.adjusted(ICON_ROOM, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self.label)


@dataclass(eq=False, kw_only=True)
class WidgetBlock(Block):
    """Keeps room for a real widget, which the view moves into place."""

    widget: QWidget

    def _fit(self) -> None:
        self.inner.setHeight(max(self.widget.heightForWidth(self.inner.width()), 1))
