"""Finds text as typed, in any language.

A trigram index narrows the entries down, and each is then read to be sure. Trigrams alone cannot find one or two
characters, which is most Chinese words, so every character and every pair with a non-ASCII one in it is indexed
again between marks that make it three long.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from quarterdeck.domain.entries import Entry
from quarterdeck.domain.fences import for_reading
from quarterdeck.domain.limits import INLINE_BODY_BYTES, MB
from quarterdeck.store.entries import Transcript
from quarterdeck.store.transaction import Tx

_MARK = "\x01"
_TOO_LONG = _MARK * 3  # stands for an entry that would hold up the writer too long to index; it is always read
_LONGEST_INDEXED = 1 * MB
_BATCH_ENTRIES = 500
_BATCH_CHARACTERS = INLINE_BODY_BYTES
_MOST_TRIGRAMS = 40
_EXCERPT_BEFORE = 40
_EXCERPT_AFTER = 120
_FROM_ENGINE = "(e.role IN ('wake', 'notice') OR (e.role = 'brief' AND e.text LIKE '<quarterdeck>%'))"
_UNINDEXABLE = re.compile("[\0\ufffe\uffff]")

_Candidate = tuple[str, str, int]  # a conversation, its title, and a position in it


@dataclass(frozen=True)
class Match:
    """An entry that a search found, with the text around the match."""

    conversation: str
    title: str
    entry: Entry
    excerpt: str


def index_some(tx: Tx) -> bool:
    """Indexes one batch, leaving out turns that are still streaming. Returns whether it found any."""
    rows = tx.sql(
        "SELECT e.id, e.conversation, e.position, e.size FROM entries AS e INDEXED BY entries_unindexed"
        " JOIN conversations AS c ON c.id = e.conversation"
        " WHERE e.indexed = 0 AND (c.turn = 'idle' OR e.position < c.turn_start) LIMIT ?",
        _BATCH_ENTRIES,
    ).fetchall()
    characters = 0
    for entry, conversation, position, size in rows:
        text = _TOO_LONG if size > _LONGEST_INDEXED else _with_short_forms(_read(tx, conversation, position)[1])
        tx.sql("DELETE FROM search_documents WHERE entry = ?", entry)
        document = tx.sql("INSERT INTO search_documents (entry) VALUES (?)", entry).lastrowid
        tx.sql("INSERT INTO search_index (rowid, text) VALUES (?, ?)", document, text)
        tx.sql("UPDATE entries SET indexed = 1 WHERE id = ?", entry)
        characters += len(text)
        if characters > _BATCH_CHARACTERS:
            break
    return bool(rows)


def search(tx: Tx, text: str, *, project: str | None, conversation: str | None, limit: int) -> list[Match]:
    """The engine's own messages repeat titles and results, so they come last, and only where there is room."""
    terms = _folded(text).split()
    if not terms:
        return []
    held_back: list[_Candidate] = []

    def from_people_and_agents() -> Iterator[_Candidate]:
        for owner, title, position, from_engine in _candidates(tx, terms, project, conversation):
            if from_engine:
                held_back.append((owner, title, position))
            else:
                yield owner, title, position

    matches: list[Match] = []
    for candidates in (from_people_and_agents(), held_back):  # one walk through the index serves both
        found = islice(_matches(tx, terms, candidates), max(limit - len(matches), 0))
        matches += sorted(found, key=lambda match: (match.entry.at, match.entry.position), reverse=True)
    return matches


def _matches(tx: Tx, terms: list[str], candidates: Iterable[_Candidate]) -> Iterator[Match]:
    for owner, title, position in candidates:
        entry, body = _read(tx, owner, position)
        folded = _folded(body)
        if all(term in folded for term in terms):
            yield Match(owner, title, entry, _excerpt(body, folded, terms[0]))


def _candidates(
    tx: Tx, terms: list[str], project: str | None, conversation: str | None
) -> Iterator[tuple[str, str, int, bool]]:
    columns = f"SELECT c.id, c.title, e.position, {_FROM_ENGINE}"
    scope = "AND c.project = coalesce(?, c.project) AND c.id = coalesce(?, c.id)"
    owners = "CROSS JOIN conversations AS c ON c.id = e.conversation"
    yield from tx.sql(
        f"{columns} FROM entries AS e INDEXED BY entries_unindexed {owners}"
        f" WHERE e.indexed = 0 {scope} ORDER BY e.id DESC",
        *(project, conversation),
    )
    trigrams = list(dict.fromkeys(trigram for term in terms for trigram in _trigrams(term)))[:_MOST_TRIGRAMS]
    quoted = " AND ".join('"' + trigram.replace('"', '""') + '"' for trigram in trigrams)
    yield from tx.sql(
        f"{columns} FROM search_index CROSS JOIN search_documents AS d ON d.id = search_index.rowid"
        f" CROSS JOIN entries AS e ON e.id = d.entry {owners}"
        f" WHERE search_index MATCH ? AND e.indexed {scope} ORDER BY search_index.rowid DESC",
        *(f'({quoted}) OR "{_TOO_LONG}"', project, conversation),
    )


def _read(tx: Tx, conversation: str, position: int) -> tuple[Entry, str]:
    transcript = Transcript(tx, conversation)
    entry = transcript.get(position)
    body = transcript.body(entry)
    parts = [for_reading(body) if entry.role in ("brief", "wake") else body]
    parts += [entry.details, *(step.text for step in entry.plan)]
    parts += [each.name for each in entry.attachments] + ([entry.request.details] if entry.request else [])
    if call := entry.tool:
        parts += [call.title, call.input, *(f"{edit.path}\n{edit.patch or edit.new}" for edit in call.edits)]
    return entry, "\n".join(filter(None, parts))


def _folded(text: str) -> str:
    return _UNINDEXABLE.sub(" ", text.casefold())


def _with_short_forms(text: str) -> str:
    text = _folded(text)
    pairs = set() if text.isascii() else {pair for pair in map("".join, pairwise(text)) if not pair.isascii()}
    return _MARK.join([text, *set(text), *pairs, ""])


def _trigrams(term: str) -> list[str]:
    if len(term) >= 3:
        # Every second one narrows nearly as well as all, and each costs a walk through the entries that hold it.
        return [*(term[start : start + 3] for start in range(0, len(term) - 3, 2)), term[-3:]]
    if len(term) == 2 and not term.isascii():
        return [_MARK + term]
    return [f"{_MARK}{character}{_MARK}" for character in term]


def _excerpt(body: str, folded: str, term: str) -> str:
    # Folding can change a text's length (ß becomes ss), and then only the folded text has the right offsets.
    text = body if len(body) == len(folded) else folded
    at = folded.index(term)
    start = max(at - _EXCERPT_BEFORE, 0)
    end = at + len(term) + _EXCERPT_AFTER
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
