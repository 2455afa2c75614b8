"""An agent's own files, for when it runs in a sandbox."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from quarterdeck.agents.catalogue import catalogue_entry, entry_behind
from quarterdeck.agents.install_folders import install_folder, installed_program
from quarterdeck.store.tables.agents import AgentRow
from quarterdeck.system.launcher import Scope
from quarterdeck.system.login_shell import login_environment
from quarterdeck.system.sandbox.agent_files import AgentFolders
from quarterdeck.system.sandbox.spec import AgentFiles


def _files_of(row: AgentRow) -> AgentFiles:
    entry = entry_behind(row.command or [row.name], row.handshake.program if row.handshake else "")
    return replace(entry.sandbox, name=entry.name) if entry else AgentFiles()


def for_agent(scope: Scope, row: AgentRow, command: list[str]) -> Scope:
    if scope.sandbox is None:
        return scope
    files = _files_of(row)
    programs = [*scope.sandbox.programs, *command]
    entry = catalogue_entry(files.name)
    if entry and entry.adapter and row.command:
        # `quarterdeck adapter NAME` may fall back on the copy that we installed.
        installed = installed_program(entry.command[0], install_folder(scope.sandbox.data_folder, entry.name))
        programs += [str(installed)] if installed else []
    sandbox = replace(scope.sandbox, agent_files=files, programs=tuple(programs))
    return replace(scope, sandbox=sandbox)


async def _folders(row: AgentRow, project_folder: Path) -> AgentFolders:
    return AgentFolders(_files_of(row), project_folder, await login_environment() | row.env)


async def bring_session(row: AgentRow, project_folder: Path, session: str, *, inside: bool) -> None:
    await asyncio.to_thread((await _folders(row, project_folder)).bring_session, session, inside=inside)


async def share_sign_in(row: AgentRow, project_folder: Path) -> None:
    with suppress(OSError):  # the next start tries again
        await asyncio.to_thread((await _folders(row, project_folder)).share_sign_in)
