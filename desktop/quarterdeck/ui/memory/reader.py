"""A Markdown text or a patch, set like the chat's prose."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QTextBrowser

from quarterdeck.present.code import code_html, diff_html
from quarterdeck.present.markdown import markdown_html
from quarterdeck.ui.chat.documents import bullets, marked_runs, new_document, occurrences
from quarterdeck.ui.chat.pieces import Splitter
from quarterdeck.ui.external_programs import open_link
from quarterdeck.ui.theme import RADIUS, READING_WIDTH, FontRole, theme
from quarterdeck.ui.widgets import Text, bind_text, fill

_GUTTER = 24
_MARKS = 500
_CODE_PADDING = 11  # also what tells a code block from the other tables

_Ornament = tuple[QRectF, str, int]  # a colour and a radius


def side_margin(width: int) -> int:
    """What centres a column of reading width."""
    return max((width - READING_WIDTH) // 2, _GUTTER)


class DocumentView(QTextBrowser):
    """A read-only view of a memory file or of a change to it."""

    def __init__(self, name: Text) -> None:
        super().__init__()
        self._html: Callable[[], str] = str
        self._role: FontRole = "body"
        self._source = ""
        self._ornaments: list[_Ornament] | None = None
        self.setProperty("variant", "bare")
        self.setOpenLinks(False)
        self.anchorClicked.connect(lambda url: open_link(url.toString()))
        bind_text(self, self.setAccessibleName, name)
        theme().changed.connect(self._render)

    def show_markdown(self, text: str) -> None:
        self._show(text, partial(_page_html, text), "body")

    def show_patch(self, patch: str) -> None:
        self._show(patch, partial(diff_html, _without_headers(patch)), "mono")

    def mark_words(self, words: list[str]) -> None:
        marks = []
        for word in words:
            for cursor in islice(occurrences(self.document(), word), _MARKS):
                mark = QTextBrowser.ExtraSelection()
                mark.cursor = cursor
                mark.format.setBackground(theme().color("highlight"))
                marks.append(mark)
        self.setExtraSelections(marks)

    def go_to_mark(self, line: str) -> None:
        """The one whose paragraph reads most like this line of the source."""
        if marks := self.extraSelections():
            wanted = set(line.split())
            best = max(marks, key=lambda mark: len(wanted & set(mark.cursor.block().text().split())))
            place = QTextCursor(best.cursor)
            place.clearSelection()
            self.setTextCursor(place)

    def _show(self, source: str, html: Callable[[], str], role: FontRole) -> None:
        if (source, role) != (self._source, self._role):
            self._source = source
            self._html = html
            self._role = role
            self._render()

    def _render(self) -> None:
        earlier = self.document()
        position = self.verticalScrollBar().value()
        is_ours = earlier.parent() is self
        document = new_document(self._html(), self._role)
        frame = document.rootFrame().frameFormat()
        frame.setTopMargin(16)
        frame.setBottomMargin(32)
        document.rootFrame().setFrameFormat(frame)
        document.setParent(self)
        self.setExtraSelections([])
        self.setDocument(document)
        if is_ours:
            earlier.deleteLater()
        self._ornaments = None
        self.verticalScrollBar().setValue(position)

    def resizeEvent(self, event: QResizeEvent) -> None:
        margin = side_margin(self.width())
        self.setViewportMargins(margin, 0, margin, 0)
        self._ornaments = None
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._ornaments is None:
            self._ornaments = list(_ornaments(self.document()))
        top = self.verticalScrollBar().value()
        shown = QRectF(event.rect().translated(0, top))
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(0, -top)
            for rect, tone, radius in self._ornaments:
                if rect.intersects(shown):
                    fill(painter, rect, tone, radius)
        super().paintEvent(event)


def _ornaments(document: QTextDocument) -> Iterator[_Ornament]:
    """What Qt's rich text cannot draw: rounded panels and chips, bullets, and changed lines without gaps."""
    width, layout = document.size().width(), document.documentLayout()  # asking for the size finishes the layout
    panels = []
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable) and table.format().cellPadding() == _CODE_PADDING:
            code = layout.blockBoundingRect(table.firstCursorPosition().block())
            panels.append(QRectF(0, code.top() - _CODE_PADDING + 5, width, code.height() + 2 * _CODE_PADDING))
    for style, rect in marked_runs(document):
        if not style.isAnchor() and not any(panel.intersects(rect) for panel in panels):
            yield rect.adjusted(-3, 0, 3, 0), "bubble", 4
    yield from ((panel, "code", RADIUS) for panel in panels)
    yield from ((rect, "muted", 3) for rect in bullets(document))
    block = document.begin()
    while block.isValid():
        if block.blockFormat().background().style() != Qt.BrushStyle.NoBrush:
            tone = "added_line" if block.text().startswith("+") else "removed_line"
            yield layout.blockBoundingRect(block).adjusted(0, 2, 0, 6), tone, 0
        block = block.next()


def _page_html(text: str) -> str:
    splitter = Splitter()
    splitter.update(text)
    panel = (
        f'<table width="100%" cellpadding="{_CODE_PADDING}" style="margin: 6px 0 12px 0; border-collapse: separate">'
    )
    html = "".join(
        markdown_html(piece.text, piece.table_head)
        if piece.language is None
        else f"{panel}<tr><td><code>{code_html(piece.text, piece.language)}</code></td></tr></table>"
        for piece in splitter.pieces
    )
    html = html.replace('<table class="grid"', '<table style="margin-bottom: 12px" class="grid"')
    return html.replace('<p class="h', '<p style="margin-top: 18px" class="h')


def _without_headers(patch: str) -> str:
    """The page names the file already, and line numbers mean little in prose."""
    lines = ["@@" if line.startswith("@@") else line for line in patch.split("\n")]
    is_one_file = sum(line.startswith("+++ ") for line in lines) == 1
    return "\n".join(lines[3:] if is_one_file else lines)
