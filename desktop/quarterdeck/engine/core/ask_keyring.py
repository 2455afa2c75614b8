"""The system keyring, off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from quarterdeck.system.keyring_entries import UNLOCK_SECONDS

T = TypeVar("T")


async def ask_keyring(call: Callable[..., T], *arguments: str) -> T | None:
    """None if the person does not unlock it in time."""
    try:
        return await asyncio.wait_for(asyncio.to_thread(call, *arguments), UNLOCK_SECONDS)
    except TimeoutError:
        return None
