"""Text selected in the transcript, which may run across entries that are not laid out or even loaded."""

import asyncio
from typing import NamedTuple

from PySide6.QtGui import QTextCursor

from quarterdeck.ui.chat.block_cache import BlockCache
from quarterdeck.ui.chat.blocks import END, Block, TextBlock
from quarterdeck.ui.chat.documents import span_of
from quarterdeck.ui.chat.scrolling import BlockIndex

_BLOCKS_AT_A_TIME = 40


class Point(NamedTuple):
    """One character's position in the transcript."""

    spot: BlockIndex
    character: int


class Selection(NamedTuple):
    """The text between two points. `end` comes first if the person dragged backwards."""

    anchor: Point
    end: Point

    @classmethod
    def of_rows(cls, rows: range) -> "Selection":
        return cls(Point(BlockIndex(rows.start, 0), 0), Point(BlockIndex(rows.stop - 1, END), END))

    @classmethod
    def around(cls, point: Point, block: Block, *, paragraph: bool) -> "Selection":
        start = 0
        end = END
        if isinstance(block, TextBlock):
            cursor = span_of(block.document, point.character, point.character)
            if paragraph:
                start = cursor.block().position()
                end = start + cursor.block().length() - 1
            else:
                cursor.select(QTextCursor.SelectionType.WordUnderCursor)
                start = cursor.selectionStart()
                end = cursor.selectionEnd()
        return cls(Point(point.spot, start), Point(point.spot, end))

    def within(self, spot: BlockIndex) -> tuple[int, int] | None:
        first, last = sorted(self)
        if first == last or not first.spot <= spot <= last.spot:
            return None
        return first.character if spot == first.spot else 0, last.character if spot == last.spot else END

    async def text(self, block_cache: BlockCache) -> str:
        first, last = sorted(self)
        parts: list[str] = []
        for row in range(first.spot.row, last.spot.row + 1):
            await block_cache.rows.fetch(row)
            for index, block in enumerate(block_cache.blocks(row)):
                span = self.within(BlockIndex(row, index))
                text = block.text(*span) if span else ""
                if not text:
                    continue
                parts.append(_break_before(block, index) + text if parts else text)
                if len(parts) % _BLOCKS_AT_A_TIME == 0:
                    await asyncio.sleep(0)
        return "".join(parts)


def _break_before(block: Block, index: int) -> str:
    if isinstance(block, TextBlock) and block.joins:
        return ""
    return "\n" if index > 1 and not block.above else "\n\n"
