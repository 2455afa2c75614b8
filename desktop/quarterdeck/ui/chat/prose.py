"""Blocks for Markdown and for plain text."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QGuiApplication

from quarterdeck.present.code import code_html
from quarterdeck.present.markdown import markdown_html
from quarterdeck.text.i18n import tr
from quarterdeck.ui.chat.blocks import ICON_ROOM, Block, Target, TextBlock
from quarterdeck.ui.chat.pieces import Piece, Splitter, cut_plain

_PARAGRAPH_GAP = 10


def copy_text(text: str) -> None:
    QGuiApplication.clipboard().setText(text)


def copy_button(name: str, text: Callable[[], str]) -> Target:
    return Target(name, lambda: copy_text(text()), "copy")


def code_blocks(text: str, language: str = "", *, indent: int = ICON_ROOM, tone: str = "text") -> list[Block]:
    parts = cut_plain(text)
    return [
        TextBlock(
            html=partial(code_html, part, language),
            source=part,
            font="mono",
            tone=tone,
            panel="code",
            indent=indent,
            opens=index == 0,
            closes=index == len(parts) - 1,
            above=2 * (index == 0),
            below=4 * (index == len(parts) - 1),
            joins=index > 0 and not parts[index - 1].endswith("\n"),
            buttons=[copy_button(tr("chat.copy"), lambda: text)] if index == 0 else (),
        )
        for index, part in enumerate(parts)
    ]


class Prose:
    """The blocks of a text that may grow. Those of its settled part stay as they were laid out."""

    def __init__(self, *, tone: str = "text", indent: int = 0) -> None:
        self._splitter = Splitter()
        self._tone = tone
        self._indent = indent
        self._blocks: list[Block] = []
        self._recent: dict[tuple[int, Piece, bool], Block] = {}

    def blocks(self, text: str) -> list[Block]:
        kept = max(self._splitter.update(text) - 1, 0)  # a block's corners depend on the piece after it
        pieces = self._splitter.pieces
        keys = [(index, pieces[index], _runs_on(pieces, index)) for index in range(kept, len(pieces))]
        self._blocks[kept:] = [self._recent.get(key) or self._block(key[0]) for key in keys]
        self._recent = dict(zip(keys[-3:], self._blocks[-len(keys[-3:]) :], strict=False))
        return self._blocks

    def _block(self, index: int) -> Block:
        pieces = self._splitter.pieces
        piece = pieces[index]
        block = self._prose(piece) if piece.language is None else self._code(index)
        block.indent = self._indent + ICON_ROOM * piece.nested
        if piece.continues and index:
            block.joins = not pieces[index - 1].text.endswith("\n")
            block.above = _PARAGRAPH_GAP * bool(piece.table_head)
        elif index:
            block.above = _PARAGRAPH_GAP + 6 * (piece.language is None and piece.text.startswith("#"))
        return block

    def _prose(self, piece: Piece) -> TextBlock:
        return TextBlock(html=partial(markdown_html, piece.text, piece.table_head), source=piece.text, tone=self._tone)

    def _code(self, index: int) -> TextBlock:
        pieces = self._splitter.pieces
        piece = pieces[index]
        return TextBlock(
            html=partial(code_html, piece.text, piece.language or ""),
            source=piece.text,
            font="mono",
            panel="code",
            opens=not piece.continues,
            closes=not _runs_on(pieces, index),
            buttons=() if piece.continues else [copy_button(tr("chat.copy_code"), partial(_whole_code, pieces, index))],
        )


def _runs_on(pieces: list[Piece], index: int) -> bool:
    return index + 1 < len(pieces) and pieces[index + 1].continues


def _whole_code(pieces: list[Piece], start: int) -> str:
    last = start
    while _runs_on(pieces, last):
        last += 1
    return "".join(piece.text for piece in pieces[start : last + 1]).removesuffix("\n")
