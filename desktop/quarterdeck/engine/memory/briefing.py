"""Chooses what of the memory goes into a first message. Agents do not read files unprompted."""

import math
import re
from collections import Counter
from dataclasses import dataclass

from quarterdeck.domain.fences import defused, fenced
from quarterdeck.domain.memory import MemoryText

WORKER_CHARACTERS = 12_000
COORDINATOR_CHARACTERS = 24_000

_PASSAGE_CHARACTERS = 600
_NAMED_FILES = 40
_GAP = "[…]\n"
# What nearly every task needs, whether or not its brief shares a word with it.
_WEIGHTS = {"preferences.md": 3.0, "testing.md": 2.5, "decisions.md": 2.5, "risks.md": 1.5, "architecture.md": 1.0}
_TERM = re.compile(r"[^\W_\u2e80-\u9fff]{3,}|(?=([\u2e80-\u9fff]{2}))")


@dataclass(frozen=True)
class Briefing:
    """The part of the memory that goes into a first message."""

    text: str
    whole: list[MemoryText]  # the files that it holds in full


@dataclass(frozen=True)
class _Passage:
    path: str
    number: int
    heading: str  # the one above it, when it does not begin with its own
    text: str


def briefing(memory: list[MemoryText], about: str, budget: int) -> Briefing:
    """All of it if that fits. Otherwise the passages that share the rarest words with `about`, the latest first."""
    memory = [file for file in memory if file.text.strip()]
    if not memory:
        return Briefing("", [])
    passages = {file.path: _passages(file) for file in memory}
    fits = sum(len(file.text) + _frame(file.path) for file in memory) <= budget
    chosen = None if fits else _choose(passages, about, budget)
    parts = ["Project memory: what was decided and learnt before. Work by it, unless your instructions differ."]
    whole = []
    rest = []
    for file in memory:
        kept = [each for each in passages[file.path] if chosen is None or each in chosen]
        is_whole = len(kept) == len(passages[file.path])
        if is_whole:
            whole.append(file)
        else:
            rest.append(file.path)
        if kept:
            text = file.text if is_whole else _excerpt(kept, len(passages[file.path]))
            parts.append(fenced(f"memory: {file.path}", text, budget))
    if rest:
        more = f" and {len(rest) - _NAMED_FILES} more" if len(rest) > _NAMED_FILES else ""
        parts.append(defused(f"`read_memory` has the rest of: {', '.join(rest[:_NAMED_FILES])}{more}."))
    return Briefing("\n\n".join(parts), whole)


def _frame(path: str) -> int:
    return len(path) + 48


def _choose(passages: dict[str, list[_Passage]], about: str, budget: int) -> set[_Passage]:
    wanted = _terms(about)
    shared = {
        each: _terms(f"{each.path} {each.heading} {each.text}") & wanted for file in passages.values() for each in file
    }
    frequency = Counter(term for terms in shared.values() for term in terms)

    def worth(passage: _Passage) -> float:
        relevance = sum(math.log(len(shared) / frequency[term]) for term in shared[passage])
        # Notes grow at the end. Falling off from there keeps one long file from crowding out the others.
        age = len(passages[passage.path]) - passage.number
        return relevance + _WEIGHTS.get(passage.path.casefold(), 0.5) * (1 + 4 / age)

    chosen: set[_Passage] = set()
    opened: set[str] = set()
    for passage in sorted(shared, key=worth, reverse=True):
        size = len(passage.heading) + len(passage.text) + len(_GAP)
        size += 0 if passage.path in opened else _frame(passage.path)
        if size <= budget:
            budget -= size
            chosen.add(passage)
            opened.add(passage.path)
    return chosen


def _terms(text: str) -> set[str]:
    """The starts of words, which is stemming enough; and for Chinese, every pair of characters."""
    return {(match[1] or match[0])[:6] for match in _TERM.finditer(text.casefold())}


def _passages(file: MemoryText) -> list[_Passage]:
    """A heading starts a passage; a long one is parted between paragraphs or items, and failing that anywhere."""
    passages: list[_Passage] = []
    heading = above = text = ""
    in_code = False
    after_blank = False
    for line in re.findall(rf"[^\n]{{1,{_PASSAGE_CHARACTERS}}}\n?|\n", file.text):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        is_heading = not in_code and re.match(r"#{1,6} ", line) is not None
        is_break = not in_code and (after_blank or re.match(r"[-*+] |\d+\. ", line) is not None)
        is_full = len(text) >= _PASSAGE_CHARACTERS * (0.5 if is_break else 2)
        if text.strip() and (is_heading or is_full):
            passages.append(_Passage(file.path, len(passages), above, text))
            above = "" if is_heading else heading
            text = ""
        heading = line if is_heading else heading
        text += line
        after_blank = not line.strip()
    return [*passages, _Passage(file.path, len(passages), above, text)]


def _excerpt(kept: list[_Passage], count: int) -> str:
    text = ""
    expected = 0
    for passage in kept:
        if passage.number != expected:
            text += ("" if passage.heading in text else passage.heading) + _GAP
        text += passage.text
        expected = passage.number + 1
    return text + (_GAP if expected < count else "")
