"""The catalogue's agents and the person's own, as stored. A catalogue agent has no row until it is probed."""

import re
from pathlib import Path

from quarterdeck.agents.catalogue import catalogue, catalogue_entry
from quarterdeck.agents.install_folders import install_folder
from quarterdeck.agents.installation import install_command
from quarterdeck.domain.agents import Agent, Handshake
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import AgentChanged, AgentRemoved
from quarterdeck.domain.secrets import masked_words, unmasked_words
from quarterdeck.engine.core.agents.keys import possible_keys
from quarterdeck.store.tables.agents import AgentRow
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx

_NAME = re.compile(r"[^\W_].{0,63}")
_VARIABLE = re.compile(r"[^=\0\s]+")


def rows(tx: Tx) -> list[AgentRow]:
    stored = {row.name: row for row in tx.all(AgentRow)}
    return list(({entry.name: AgentRow(name=entry.name) for entry in catalogue()} | stored).values())


def row_named(tx: Tx, name: str) -> AgentRow | None:
    def fits(known: str) -> bool:
        return known.casefold() == name.casefold()

    stored = tx.get(AgentRow, name) or next((row for row in tx.all(AgentRow) if fits(row.name)), None)
    return stored or next((AgentRow(name=entry.name) for entry in catalogue() if fits(entry.name)), None)


def required_row(tx: Tx, name: str) -> AgentRow:
    if row := row_named(tx, name):
        return row
    raise KnownError("projects.AGENT_UNKNOWN", agent=name, known=", ".join(row.name for row in rows(tx)))


def view(row: AgentRow, home: Path) -> Agent:
    entry = catalogue_entry(row.name)
    command = entry.command if entry else []
    if row.command:
        command = masked_words(row.command)
    installable = entry and entry.packages and row.command is None
    return Agent(
        name=row.name,
        label=entry.label if entry else row.name,
        command=command,
        env_names=list(row.env),
        keys_in=_place_of_keys(row),
        from_catalogue=row.command is None,
        status=row.status,
        problem=row.problem,
        handshake=row.handshake and _without_keys(row.handshake),
        install_command=install_command(entry, install_folder(home, row.name)) if entry and installable else None,
        limited_until=row.limited_until,
    )


def _place_of_keys(row: AgentRow) -> str | None:
    if row.keyring_entry:
        return "keyring"
    return "database" if possible_keys(row.env) else None


def _without_keys(handshake: Handshake) -> Handshake:
    """A sign-in command repeats the agent's own arguments."""
    methods = [
        each.model_copy(update={"command": each.command and masked_words(each.command)}) for each in handshake.sign_in
    ]
    return handshake.model_copy(update={"sign_in": methods})


def all_agents(tx: Tx) -> list[Agent]:
    return [view(row, tx.home) for row in rows(tx)]


def find_agent(tx: Tx, name: str) -> Agent:
    return view(required_row(tx, name), tx.home)


def change_agent(tx: Tx, name: str, **fields: object) -> None:
    """An agent that has been removed meanwhile stays removed."""
    if row := row_named(tx, name):
        before = view(row, tx.home)
        tx.add(row.sqlmodel_update(fields))
        after = view(row, tx.home)
        if after != before:
            tx.emit(AgentChanged(agent=after))


def save_agent(tx: Tx, name: str, command: list[str], env: dict[str, str], keyring_entry: str | None) -> str | None:
    """Returns the keyring's entry that it no longer needs."""
    if not _NAME.fullmatch(name) or not name.isprintable():
        raise KnownError("agents.NAME_INVALID", name=name[:100])
    if not command or not command[0].strip():
        raise KnownError("agents.COMMAND_EMPTY")
    for variable in env:
        if not _VARIABLE.fullmatch(variable):
            raise KnownError("agents.VARIABLE_INVALID", name=variable.partition("=")[0])
    known = row_named(tx, name)
    command = unmasked_words(command, known.command or [] if known else [])
    replaced = known.keyring_entry if known else None
    row = tx.merge(AgentRow(name=known.name if known else name, command=command, env=env, status="probing"))
    row.keyring_entry = keyring_entry
    row.handshake = row.problem = row.limited_until = row.limit_ends = None
    tx.emit(AgentChanged(agent=view(row, tx.home)))
    return replaced


def note_limit(tx: Tx, name: str, until: float) -> None:
    """A limit that is met on a turn's first request names no end, so one that is known and still ahead stays."""
    row = row_named(tx, name)
    if not until and row and row.limit_ends and row.limit_ends > tx.now:
        until = row.limit_ends
    change_agent(tx, name, limited_until=until, limit_ends=until)


def remove_agent(tx: Tx, name: str) -> None:
    """Its conversations stay readable. If it overrode a catalogue entry, that entry comes back."""
    row = required_row(tx, name)
    entry = catalogue_entry(row.name)
    if entry and row.command is None:
        raise KnownError("agents.NOT_REMOVABLE", agent=entry.label)
    if tx.first(ConversationRow, ConversationRow.agent == row.name, ConversationRow.turn != "idle"):
        raise KnownError("agents.AGENT_IN_USE", agent=row.name)
    tx.delete(row)
    tx.emit(AgentChanged(agent=view(AgentRow(name=row.name), tx.home)) if entry else AgentRemoved(agent=row.name))
