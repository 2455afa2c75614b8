"""Roles: the built-in ones and the person's own, which take precedence."""

import tomllib
from functools import cache

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.models import model_choice
from quarterdeck.domain.roles import Role
from quarterdeck.domain.titles import required_title
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.presets import RoleRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.assets import asset


@cache
def _built_in() -> dict[str, Role]:
    entries = tomllib.loads(asset("resources/roles.toml").read_text(encoding="utf-8"))
    return {name: Role(name=name, built_in=True, **fields) for name, fields in entries.items()}


def all_roles(tx: Tx) -> dict[str, Role]:
    return _built_in() | {row.name: row.role for row in tx.all(RoleRow, order=RoleRow.name)}


def find_role(tx: Tx, name: str) -> Role:
    roles = all_roles(tx)
    if role := roles.get(name.strip().casefold()):
        return role
    raise KnownError("library.ROLE_NOT_FOUND", name=name, known=", ".join(role.name for role in roles.values()))


def take_role(row: ConversationRow, role: Role | None) -> None:
    """Copies the role's settings, so that changing the role later leaves this conversation as it is."""
    if role:
        row.role = role.name
        row.prefix = role.prompt_prefix
        row.chosen = model_choice(role.model, role.effort) | ({"mode": role.mode} if role.mode else {})


def save_role(tx: Tx, role: Role) -> Role:
    role = role.model_copy(update={"name": required_title(role.name), "built_in": False})
    tx.merge(RoleRow(name=role.name.casefold(), role=role))
    tx.emit(ListChanged(name="roles"))
    return role


def remove_role(tx: Tx, name: str) -> None:
    role = find_role(tx, name)
    if role.built_in:
        raise KnownError("library.ROLE_BUILT_IN", name=role.name)
    tx.delete(tx.get(RoleRow, role.name.casefold()))
    tx.emit(ListChanged(name="roles"))
