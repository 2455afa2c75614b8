"""Agents' variables in the system keyring. A row keeps their names, and the values that only say where files are."""

import json
import os
import secrets

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.ask_keyring import ask_keyring
from quarterdeck.store.tables.agents import AgentRow
from quarterdeck.system.keyring_entries import read_entry, remove_entry, save_entry

_LOCATIONS = ("PATH", "HOME", "_DIR")


def possible_keys(env: dict[str, str]) -> dict[str, str]:
    """A key can have any name. Locations are left out, since they are needed to find an agent without starting it."""
    return {
        name: value
        for name, value in env.items()
        if value and not (name.upper().endswith(_LOCATIONS) and (os.sep in value or "/" in value))
    }


async def put_away(env: dict[str, str]) -> tuple[dict[str, str], str | None]:
    """The variables to store, and the keyring's entry for the rest. With no keyring, they are all stored."""
    keys = possible_keys(env)
    entry = f"agent/{secrets.token_hex(8)}"  # not by name: data folders share one keyring
    if not keys:
        return env, None
    if await ask_keyring(save_entry, entry, json.dumps(keys)):
        return env | dict.fromkeys(keys, ""), entry
    return env, None


async def environment_of(row: AgentRow) -> dict[str, str]:
    if row.keyring_entry is None:
        return row.env
    text = await ask_keyring(read_entry, row.keyring_entry)
    if text is None:
        raise KnownError("agents.KEYS_UNREADABLE", agent=row.name)
    return row.env | dict(json.loads(text))


async def forget(entry: str | None) -> None:
    if entry:
        await ask_keyring(remove_entry, entry)
