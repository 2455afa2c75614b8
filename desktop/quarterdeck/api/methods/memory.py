"""Project memory."""

from pydantic import Field

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.memory import MemoryChange, MemoryHit, MemoryIndex, MemoryText


class ListMemory(Query, Returns[MemoryIndex]):
    """The files, and the proposals that wait."""

    method = "memory.list"
    project: str


class ReadMemory(Query, Returns[MemoryText]):
    """One file."""

    method = "memory.read"
    project: str
    path: str


class WriteMemory(Command, Returns[MemoryText]):
    """Saves a file. With the `version` that was read ("" for a new file), changes since are merged in or refuse it."""

    method = "memory.write"
    after_crash = "repeat"
    project: str
    path: str
    text: str
    version: str | None = None


class RemoveMemory(Command, Returns[MemoryChange]):
    """Removes a file, which stays in the history."""

    method = "memory.remove"
    project: str
    path: str


class MemoryHistory(Query, Returns[list[MemoryChange]]):
    """Who changed a file, or any file, the latest first."""

    method = "memory.history"
    project: str
    path: str | None = None
    limit: int = Field(default=200, ge=1, le=100_000)


class MemoryPatch(Query, Returns[str]):
    """What one change did, as a unified diff."""

    method = "memory.patch"
    project: str
    commit: str


class UndoMemory(Command, Returns[MemoryChange]):
    """Takes one change back and keeps the later ones."""

    method = "memory.undo"
    project: str
    commit: str


class SearchMemory(Query, Returns[list[MemoryHit]]):
    """Lines that hold every word of `text`, in any letter case."""

    method = "memory.search"
    project: str
    text: str


class ReviewMemory(Command, Returns[None]):
    """Accepts or rejects a worker's proposal."""

    method = "memory.review"
    project: str
    proposal: str
    accept: bool


class SyncMemory(Command, Returns[MemoryIndex]):
    """Merges with the project's `memory_remote` and pushes to it."""

    method = "memory.sync"
    after_crash = "repeat"
    project: str
