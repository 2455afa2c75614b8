"""The rich-text documents behind the transcript's blocks: their style, and where things are within them."""

from collections.abc import Iterator
from functools import lru_cache

from PySide6.QtCore import QRectF
from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextCursor, QTextDocument, QTextListFormat, QTextOption

from quarterdeck.present.syntax import TONES
from quarterdeck.ui.theme import Colors, FontRole, theme


def line_height(role: FontRole = "body") -> int:
    return round(theme().size(role) * 1.55)


@lru_cache(maxsize=8)
def _style_sheet(colors: Colors, size: int, role: FontRole) -> str:
    mono = ", ".join(f"'{family}'" for family in theme().mono_families)
    lines = f"line-height: {line_height(role)}px; -qt-line-height-type: fixed"
    syntax = "".join(f".{tone} {{ color: {getattr(colors, tone)}; }}" for tone in TONES)
    return f"""
        p, li, td, th {{ {lines}; }}
        p {{ margin: 0 0 8px 0; }}
        blockquote {{ margin: 0 0 0 12px; }}
        ul, ol {{ margin: 0; }}
        ul {{ list-style-type: none; }}
        .gap {{ word-spacing: 3px; }}
        li {{ margin: 0 0 3px 0; }}
        a {{ color: {colors.accent}; text-decoration: none; }}
        strong, th, .h1, .h2, .h3, .h4, .h5, .h6 {{ font-weight: 600; }}
        .h1 {{ font-size: {size + 5}px; line-height: {size * 2}px; }}
        .h2 {{ font-size: {size + 2}px; line-height: {size + 10}px; }}
        code, .code {{ font-family: {mono}; font-size: {theme().size("mono")}px; }}
        .plain, .added, .removed, .hunk {{ white-space: pre-wrap; margin: 0; }}
        .added {{ background-color: {colors.added_line}; color: {colors.success}; }}
        .removed {{ background-color: {colors.removed_line}; color: {colors.failed}; }}
        .hunk {{ color: {colors.muted}; }}
        table {{ border-collapse: collapse; }}
        table.rule {{ margin-bottom: 10px; }}
        .th {{ padding: 4px 12px 5px 0; border-bottom: 1px solid {colors.outline}; }}
        .td {{ padding: 4px 12px 5px 0; border-bottom: 1px solid {colors.border}; }}
        td.quote {{ padding-left: 12px; border-left: 3px solid {colors.outline}; color: {colors.muted}; }}
        td.rule {{ border-bottom: 1px solid {colors.border}; line-height: 6px; }}
        {syntax}
    """


def new_document(html: str, role: FontRole) -> QTextDocument:
    document = QTextDocument()
    document.setUndoRedoEnabled(False)
    document.setDocumentMargin(0)
    document.setIndentWidth(theme().size() + 10)
    document.setDefaultFont(theme().font(role))
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTabStopDistance(theme().size(role) * 2.4)
    document.setDefaultTextOption(option)
    document.setDefaultStyleSheet(_style_sheet(theme().colors, theme().size(), role))
    document.setHtml(html)
    return document


def qt_length(text: str) -> int:
    """Qt counts in UTF-16, where an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def span_of(document: QTextDocument, start: int, end: int) -> QTextCursor:
    last = document.characterCount() - 1
    cursor = QTextCursor(document)
    cursor.setPosition(min(start, last))
    cursor.setPosition(min(end, last), QTextCursor.MoveMode.KeepAnchor)
    return cursor


def occurrences(document: QTextDocument, word: str) -> Iterator[QTextCursor]:
    cursor = document.find(word)
    while not cursor.isNull():
        yield cursor
        cursor = document.find(word, cursor)


def marked_runs(document: QTextDocument) -> Iterator[tuple[QTextCharFormat, QRectF]]:
    """Where links and inline code are, one rectangle for each line that they touch."""
    block = document.begin()
    while block.isValid():
        for run in block.textFormats():
            style = run.format
            if style.isAnchor() or style.hasProperty(QTextCharFormat.Property.FontFamilies):
                yield from ((style, rect) for rect in _rectangles(document, block, run.start, run.start + run.length))
        block = block.next()


def bullets(document: QTextDocument) -> Iterator[QRectF]:
    """Qt's own would sit too high for our line height."""
    block = document.begin()
    while block.isValid():
        if block.textList() and block.textList().format().style() == QTextListFormat.Style.ListStyleUndefined:
            corner = document.documentLayout().blockBoundingRect(block).topLeft()
            line = block.layout().lineAt(0)
            yield QRectF(line.x() - 13, line.y() + line.ascent() - theme().size() * 0.48, 4.5, 4.5).translated(corner)
        block = block.next()


def _rectangles(document: QTextDocument, block: QTextBlock, start: int, end: int) -> Iterator[QRectF]:
    layout = block.layout()
    origin = document.documentLayout().blockBoundingRect(block).topLeft()
    for number in range(layout.lineForTextPosition(start).lineNumber(), layout.lineCount()):
        line = layout.lineAt(number)
        first = max(start, line.textStart())
        last = min(end, line.textStart() + line.textLength())
        if first >= last:
            return
        left, right = line.cursorToX(first)[0], line.cursorToX(last)[0]  # type: ignore[index]
        size = theme().size()
        yield QRectF(left, line.y() + line.ascent() - size + 1, right - left, size + 3).translated(origin)
