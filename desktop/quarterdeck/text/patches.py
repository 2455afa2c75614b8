"""The difference between two texts as the hunks of a unified diff, in good time however large they are."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

_CONTEXT_LINES = 3
_MOST_COMPARISONS = 250_000  # difflib is quadratic or worse, so it gets only short stretches

Pair = tuple[int, int]  # the index of a line in the old text, and of the same line in the new


def hunk_lines(old_text: str, new_text: str) -> Iterator[str]:
    """Every change is there: applied to the old lines, the hunks give the new ones."""
    old = old_text.splitlines()
    new = new_text.splitlines()
    for hunk in _Matcher(old, new).get_grouped_opcodes(_CONTEXT_LINES):
        _, old_start, _, new_start, _ = hunk[0]
        _, _, old_end, _, new_end = hunk[-1]
        yield f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@"
        for tag, old_from, old_to, new_from, new_to in hunk:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_from:old_to])
            else:
                yield from (f"-{line}" for line in old[old_from:old_to])
                yield from (f"+{line}" for line in new[new_from:new_to])


def _range(start: int, end: int) -> str:
    count = end - start
    if count == 1:
        return str(end)
    return f"{start + 1},{count}" if count else f"{start},0"


class _Matcher(SequenceMatcher[str]):
    """Keeps difflib's grouping into hunks, and replaces its search for the lines that stayed."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old = old
        self._new = new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for old_at, new_at in _kept_lines(self._old, self._new):
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (old_at, new_at):
                blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(Match(old_at, new_at, 1))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _kept_lines(old: list[str], new: list[str], *, may_split: bool = True) -> Iterator[Pair]:
    head = _same_at_start(old, new)
    tail = _same_at_start(old[head:][::-1], new[head:][::-1])
    old_middle = old[head : len(old) - tail]
    new_middle = new[head : len(new) - tail]
    yield from ((index, index) for index in range(head))
    if len(old_middle) * len(new_middle) <= _MOST_COMPARISONS:
        for block in SequenceMatcher(None, old_middle, new_middle).get_matching_blocks():
            yield from ((head + block.a + step, head + block.b + step) for step in range(block.size))
    elif may_split:
        yield from ((head + old_at, head + new_at) for old_at, new_at in _split_at_anchors(old_middle, new_middle))
    yield from ((len(old) - back, len(new) - back) for back in range(tail, 0, -1))


def _same_at_start(old: list[str], new: list[str]) -> int:
    shorter = min(len(old), len(new))
    return next((index for index in range(shorter) if old[index] != new[index]), shorter)


def _split_at_anchors(old: list[str], new: list[str]) -> Iterator[Pair]:
    """A stretch between two anchors that is still too long to compare shows as one replacement."""
    old_from = new_from = 0
    for old_to, new_to in [*_anchors(old, new), (len(old), len(new))]:
        if old_from < old_to and new_from < new_to:
            between = _kept_lines(old[old_from:old_to], new[new_from:new_to], may_split=False)
            yield from ((old_from + old_at, new_from + new_at) for old_at, new_at in between)
        if old_to < len(old):
            yield old_to, new_to
        old_from = old_to + 1
        new_from = new_to + 1


def _anchors(old: list[str], new: list[str]) -> list[Pair]:
    """As in patience diff: of the lines that both texts have equally often, the most that keep their order."""
    old_counts = Counter(old)
    new_counts = Counter(new)
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for new_at, line in enumerate(new):
        places[line].append(new_at)
    run_ends: list[Pair] = []  # the last pair of the best run of each length
    previous: dict[Pair, Pair | None] = {}
    for old_at, line in enumerate(old):
        if old_counts[line] == new_counts[line]:
            pair = (old_at, places[line].popleft())
            length = bisect_left(run_ends, pair[1], key=lambda end: end[1])
            previous[pair] = run_ends[length - 1] if length else None
            run_ends[length : length + 1] = [pair]
    anchors = []
    anchor = run_ends[-1] if run_ends else None
    while anchor:
        anchors.append(anchor)
        anchor = previous[anchor]
    return anchors[::-1]
