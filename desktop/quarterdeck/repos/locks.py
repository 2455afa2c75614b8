"""Keeps this process from running two git operations that would collide."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


@asynccontextmanager
async def exclusively(path: Path) -> AsyncIterator[None]:
    """For what git cannot do twice at once in one repository."""
    lock = _locks.setdefault(path, asyncio.Lock())
    async with lock:
        yield
