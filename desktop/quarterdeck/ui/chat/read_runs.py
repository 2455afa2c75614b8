"""Reads and searches that follow one another, which the transcript shows as one line."""

from collections.abc import Mapping

from quarterdeck.domain.entries import Entry
from quarterdeck.text.i18n import tr

_FEWEST = 3
_LONG = 50  # a longer run is cut at every multiple of twice this, so that one line never needs many pages


def _only_looks(entry: Entry | None) -> bool:
    """One that is running, failed or was asked about keeps its own line."""
    call = entry.tool if entry else None
    return call is not None and call.kind in ("read", "search") and call.status == "completed" and not call.permission


def run_at(entries: Mapping[int, Entry], row: int) -> range | None:
    def goes_on(at: int) -> bool:
        """Whether this row belongs with the one before it."""
        if not (_only_looks(entries.get(at)) and _only_looks(entries.get(at - 1))):
            return False
        return at % (2 * _LONG) != 0 or not all(_only_looks(entries.get(each)) for each in range(at - _LONG, at))

    start = row
    while goes_on(start):
        start -= 1
    stop = row + 1
    while goes_on(stop):
        stop += 1
    return range(start, stop) if stop - start >= _FEWEST else None


def run_heading(entries: Mapping[int, Entry], run: range) -> str:
    kinds = [call.kind for row in run if (entry := entries.get(row)) and (call := entry.tool)]
    counts = {kind: kinds.count(kind) for kind in ("read", "search")}
    return " · ".join(tr(f"chat.run_of_{kind}", count=count) for kind, count in counts.items() if count)
