"""Decides which blocks are on screen. The position is a block and an offset, so nothing off screen is measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from quarterdeck.ui.chat.blocks import Block

PADDING = 16
_WEIGHED_ROWS = 200  # beyond this many, the scrollbar counts every row the same
_USUAL_HEIGHT = 80


class BlockIndex(NamedTuple):
    """Names a block: its row, and its index within that row."""

    row: int
    block: int


@dataclass(frozen=True, slots=True)
class PlacedBlock:
    """A block on screen, with its distance from the top of the view."""

    spot: BlockIndex
    block: Block
    top: int

    @property
    def bottom(self) -> int:
        return self.top + self.block.height


class BlockSource(Protocol):
    """Gives a `Scroller` its blocks and their heights."""

    def span(self) -> range: ...
    def blocks(self, row: int) -> Sequence[Block]: ...
    def measure(self, block: Block) -> int: ...
    def rough_height(self, row: int) -> int: ...


class Scroller:
    """Keeps the scroll position, and works out which blocks fill the view."""

    def __init__(self, source: BlockSource) -> None:
        self._source = source
        self._anchor = BlockIndex(0, 0)
        self._offset = 0
        self.following = True
        self.at_start = True
        self.placed: list[PlacedBlock] = []

    def go_to(self, spot: BlockIndex, top: int) -> None:
        self._anchor = spot
        self._offset = top
        self.following = False

    def scroll_by(self, pixels: int) -> None:
        self.go_to(self._anchor, self._offset - pixels)

    def arrange(self, height: int) -> None:
        rows = self._source.span()
        if not rows:
            self.placed = []
            return
        floor = height - PADDING
        last = self._within(BlockIndex(rows[-1], 1 << 30))
        if not self.following:
            self._fill(self._within(self._anchor), self._offset, height)
            self.following = not self.placed or (self.placed[-1].spot == last and self.placed[-1].bottom <= floor)
        if self.following:
            self._fill(last, floor - self._height(last), height)
        # A row that is still on its way will change height, so it makes a poor anchor.
        if anchor := next((each for each in self.placed if not each.block.provisional), None):
            self._anchor = anchor.spot
            self._offset = anchor.top

    def _fill(self, spot: BlockIndex, top: int, height: int) -> None:
        while top > 0 and (before := self._before(spot)):
            spot = before
            top -= self._height(spot)
        self.at_start = top >= PADDING
        top = min(top, PADDING)
        self.placed = []
        following: BlockIndex | None = spot
        while following and top < height:
            block = self._source.blocks(following.row)[following.block]
            bottom = top + self._source.measure(block)
            if bottom > 0:
                self.placed.append(PlacedBlock(following, block, top))
            following = self._after(following)
            top = bottom

    def _height(self, spot: BlockIndex) -> int:
        return self._source.measure(self._source.blocks(spot.row)[spot.block])

    def _within(self, spot: BlockIndex) -> BlockIndex:
        rows = self._source.span()
        row = min(max(spot.row, rows[0]), rows[-1])
        return BlockIndex(row, min(spot.block, len(self._source.blocks(row)) - 1))

    def _before(self, spot: BlockIndex) -> BlockIndex | None:
        if spot.block:
            return BlockIndex(spot.row, spot.block - 1)
        return self._within(BlockIndex(spot.row - 1, 1 << 30)) if spot.row - 1 in self._source.span() else None

    def _after(self, spot: BlockIndex) -> BlockIndex | None:
        if spot.block + 1 < len(self._source.blocks(spot.row)):
            return BlockIndex(spot.row, spot.block + 1)
        return BlockIndex(spot.row + 1, 0) if spot.row + 1 in self._source.span() else None

    def estimate(self, height: int) -> tuple[int, int]:
        """The scrollbar's value and maximum."""
        if not self.placed or (self.at_start and self.following):
            return 0, 0
        first = self.placed[0]
        last = self.placed[-1]
        weights = self._weights()
        above = self._distance(first, -first.top, weights)
        whole = sum(weights) if weights else _USUAL_HEIGHT * len(self._source.span())
        below = whole - self._distance(last, height - last.top, weights)
        maximum = max(whole - height, height // 4)
        if self.following or self.at_start:
            return maximum if self.following else 0, maximum
        return min(max(round(maximum * above / max(above + below, 1)), 1), maximum - 1), maximum

    def go_to_fraction(self, fraction: float, height: int) -> None:
        rows = self._source.span()
        if fraction >= 1 or not rows:
            self.following = True
            return
        if weights := self._weights():
            index = 0
            left = fraction * sum(weights)
            while index < len(weights) - 1 and left >= weights[index]:
                index, left = index + 1, left - weights[index]
            share = left / weights[index]
        else:
            index = int(fraction * len(rows))
            share = fraction * len(rows) % 1
        blocks = share * len(self._source.blocks(rows[index]))
        spot = self._within(BlockIndex(rows[index], int(blocks)))
        # The point a third of the way through sits a third of the way down the view, so both ends are reached.
        self.go_to(spot, round(PADDING + fraction * (height - 2 * PADDING) - blocks % 1 * self._height(spot)))

    def _weights(self) -> list[int]:
        rows = self._source.span()
        return [self._source.rough_height(row) for row in rows] if len(rows) <= _WEIGHED_ROWS else []

    def _distance(self, placed: PlacedBlock, into: int, weights: list[int]) -> float:
        index = placed.spot.row - self._source.span()[0]
        within = min(max(into / max(placed.block.height, 1), 0), 1)
        share = (placed.spot.block + within) / len(self._source.blocks(placed.spot.row))
        return sum(weights[:index]) + share * weights[index] if weights else (index + share) * _USUAL_HEIGHT
