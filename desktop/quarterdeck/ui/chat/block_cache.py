"""Turns rows into blocks when they are wanted, and keeps a bounded number of both."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from quarterdeck.domain.entries import Entry
from quarterdeck.text.i18n import tr
from quarterdeck.ui.chat.blocks import Block, DividerBlock, LineBlock
from quarterdeck.ui.chat.entry_view import EntryActions, EntryView, starts_unfolded
from quarterdeck.ui.chat.read_runs import run_at, run_heading
from quarterdeck.ui.chat.rows import Rows

KEPT_LAYOUTS = 250
_KEPT_VIEWS = 200
_PROSE_ROLES = ("user", "agent", "brief")


@dataclass(slots=True)
class _Built:
    view: EntryView
    entry: Entry | None = None
    blocks: Sequence[Block] = ()


@dataclass(slots=True)
class _Run:
    rows: range
    heading: LineBlock


class BlockCache:
    """The blocks of each row of a transcript. Its last row, after the entries, is `footer`."""

    def __init__(self, rows: Rows, actions: EntryActions) -> None:
        self.rows = rows
        self._actions = actions
        self.width = 1
        self.footer: Block = Block(above=1)
        self.layouts_made = 0
        self.laid_out: OrderedDict[Block, None] = OrderedDict()
        self._built: OrderedDict[int, _Built] = OrderedDict()
        self._toggled: set[int] = set()
        self._runs: dict[int, _Run] = {}  # by each of their rows, until an entry changes
        self._shown_in_runs: set[int] = set()
        self._hidden = Block()
        rows.changed.connect(self._runs.clear)
        self._awaited = Block(above=48, provisional=True)
        self._divider = DividerBlock(source=tr("chat.handover"), above=16, below=16)

    def span(self) -> range:
        return range(self.rows.span.start, self.rows.span.stop + 1) if self.rows.loaded else range(0)

    def blocks(self, row: int) -> Sequence[Block]:
        entry = self.rows.get(row)
        if entry is None:
            if row == self.rows.span.stop:
                return [self.footer]
            return [self._divider if self.rows.is_divider(row) else self._awaited]
        run = self._run_at(row)
        if run is None:
            return self._entry_blocks(row, entry)
        heading = [run.heading] if row == run.rows.start else []
        if run.heading.unfolded:
            return [*heading, *self._entry_blocks(row, entry)]
        return heading or [self._hidden]

    def _run_at(self, row: int) -> _Run | None:
        if row not in self._runs and (rows := run_at(self.rows.entries, row)):
            heading = LineBlock(
                source=run_heading(self.rows.entries, rows),
                icon="file-text",
                unfolded=any(each in self._shown_in_runs or each in self._toggled for each in rows),
                action=partial(self._actions.toggle_run, rows.start),
            )
            self._runs |= dict.fromkeys(rows, _Run(rows, heading))
        return self._runs.get(row)

    def toggle_run(self, row: int) -> None:
        if (run := self._run_at(row)) is None:
            return
        if run.heading.unfolded:
            self._shown_in_runs.difference_update(run.rows)
            for each in self._toggled.intersection(run.rows):
                self.toggle(each)
        else:
            self._shown_in_runs.add(row)
        self._runs.clear()

    def _entry_blocks(self, row: int, entry: Entry) -> Sequence[Block]:
        built = self._built.get(row) or self._built.setdefault(row, _Built(EntryView(row, self._actions)))
        self._built.move_to_end(row)
        if built.entry is not entry:
            built.entry, built.blocks = entry, built.view.blocks(entry, self._is_unfolded(row, entry))
            if len(self._built) > _KEPT_VIEWS:
                self._built.popitem(last=False)
        return built.blocks

    def measure(self, block: Block) -> int:
        if block.width != self.width:
            block.lay_out(self.width)
            self.layouts_made += 1
        self.laid_out[block] = None
        self.laid_out.move_to_end(block)
        if len(self.laid_out) > KEPT_LAYOUTS:
            self.laid_out.popitem(last=False)[0].release()
        return block.height

    def rough_height(self, row: int) -> int:
        entry = self.rows.entries.get(row)
        if (run := self._run_at(row)) and not run.heading.unfolded and row != run.rows.start:
            return 1
        if entry is None or not (entry.role in _PROSE_ROLES or row in self._toggled):
            return 30
        return 40 + len(entry.text) * 250 // self.width

    def toggle(self, row: int) -> None:
        self._toggled ^= {row}
        if row in self._runs:
            self._shown_in_runs.add(row)
            self._runs.clear()
        if built := self._built.get(row):
            built.entry = None

    def unfold(self, row: int, entry: Entry) -> None:
        if not self._is_unfolded(row, entry):
            self.toggle(row)

    def release(self) -> None:
        """Frees the documents now. Left to the garbage collector, they could be destroyed in another thread."""
        for block in self.laid_out:
            block.release()
        self.laid_out.clear()
        self._built.clear()
        self._runs.clear()

    def forget_looks(self) -> None:
        """After a change of theme or language."""
        self.release()
        self._divider = DividerBlock(source=tr("chat.handover"), above=16, below=16)

    def _is_unfolded(self, row: int, entry: Entry) -> bool:
        return starts_unfolded(entry) != (row in self._toggled)
