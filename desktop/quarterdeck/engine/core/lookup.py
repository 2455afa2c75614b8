"""Finds what the person named."""

from pathlib import Path

from sqlmodel import col

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Repository
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.pasted import pasted_path, unquoted


def find_project(tx: Tx, named: str) -> ProjectRow:
    """By id, by name in any letter case, or by an absolute path inside one of its repositories."""
    if row := tx.get(ProjectRow, named):
        return row
    projects = tx.all(ProjectRow)
    name = unquoted(named).rstrip("/\\").casefold()
    if row := next((each for each in projects if each.name.casefold() == name), None):
        return row
    if "\0" not in named and (path := pasted_path(named)).is_absolute():
        held = [(repository, each) for each in projects for repository in each.repositories]
        owners = {Path(repository.path): each for repository, each in reversed(held)}
        owners |= {repository.working_folder(): each for repository, each in held}  # projects may share a repository
        path = path.resolve()
        if folder := next((each for each in (path, *path.parents) if each in owners), None):
            return owners[folder]
    raise KnownError("projects.PROJECT_NOT_FOUND", project=named)


def find_repository(project: ProjectRow, name: str | None) -> Repository:
    for repository in project.repositories:
        if name is None or repository.name.casefold() == name.casefold():
            return repository
    known = ", ".join(repository.name for repository in project.repositories)
    raise KnownError("projects.REPOSITORY_NOT_FOUND", repository=name, known=known)


def find_conversation(tx: Tx, named: str) -> ConversationRow:
    """By id, or by a start that only one id has."""
    start = named.strip().lower()
    if start and tx.get(ConversationRow, start) is None:
        matches = tx.all(ConversationRow, col(ConversationRow.id).startswith(start, autoescape=True), limit=2)
        if len(matches) == 1:
            return matches[0]
    return tx.conversation(start)


def find_message(tx: Tx, message_id: str) -> MessageRow:
    if message := tx.first(MessageRow, MessageRow.id == message_id):
        return message
    raise KnownError("conversations.MESSAGE_NOT_FOUND", message=message_id)


def usual_agent(tx: Tx, project: ProjectRow) -> str | None:
    """The one that works on a task which names none."""
    return project.rules.worker_agent or (tx.conversation(project.coordinator).agent if project.coordinator else None)
