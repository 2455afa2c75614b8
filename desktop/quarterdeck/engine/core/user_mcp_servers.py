"""The person's own MCP servers."""

import re

from quarterdeck.agents.session import OWN_TOOLS, McpServer
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.secrets import unmasked_words
from quarterdeck.store.tables.presets import ToolServerRow
from quarterdeck.store.transaction import Tx

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def persons_servers(tx: Tx) -> list[McpServer]:
    return [
        McpServer(row.name, url=row.url, headers=row.secrets)
        if row.url
        else McpServer(row.name, command=row.command, env=row.secrets)
        for row in tx.all(ToolServerRow, order=ToolServerRow.name)
    ]


def save_server(tx: Tx, row: ToolServerRow) -> ToolServerRow:
    # Agents allow our tools by the server's name, so no other server may pass for ours.
    if not _NAME.fullmatch(row.name) or row.name.lower().startswith(OWN_TOOLS):
        raise KnownError("library.SERVER_NAME_INVALID", name=row.name)
    if bool(row.command) == bool(row.url) or not (row.url or "http://").startswith(("http://", "https://")):
        raise KnownError("library.SERVER_INVALID", name=row.name)
    # Clients are never shown keys, so they cannot send them back.
    earlier = tx.get(ToolServerRow, row.name) or ToolServerRow(name=row.name)
    if row.url:
        row.url = unmasked_words([row.url], [earlier.url or ""])[0]
    else:
        row.command = unmasked_words(row.command or [], earlier.command or [])
    if not row.secrets and earlier.url == row.url:
        row.secrets = earlier.secrets
    tx.emit(ListChanged(name="tool_servers"))
    return tx.merge(row)


def remove_server(tx: Tx, name: str) -> None:
    row = tx.get(ToolServerRow, name)
    if row is None:
        raise KnownError("library.SERVER_NOT_FOUND", name=name)
    tx.delete(row)
    tx.emit(ListChanged(name="tool_servers"))
