"""Lists the public ACP registry, and installs its agents as the person's own."""

import asyncio
import importlib
import os
import shutil
from pathlib import Path

from quarterdeck.agents.install_folders import registry_folder
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.registry import RegistryAgent
from quarterdeck.domain.secrets import masked
from quarterdeck.engine.core.agents import keys, records
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.store.tables.agents import AgentRow
from quarterdeck.system.login_shell import login_environment
from quarterdeck.system.processes import ProcessId

ADDRESS = "https://cdn.agentclientprotocol.com/registry/v1/latest/registry.json"


class Registry(Service):
    """Asks the registry only when somebody browses it or installs from it."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self._root = registry_folder(core.home)
        self._installing = asyncio.Lock()

    async def start(self) -> None:
        """No agent runs yet, so what an update, a removal or a crash left behind can go."""
        await asyncio.to_thread(self._prune, await self.store.read(records.rows))

    async def all(self) -> list[RegistryAgent]:
        await asyncio.to_thread(importlib.import_module, "quarterdeck.agents.registry.entries")  # it loads aiohttp
        from quarterdeck.agents.registry.downloads import fetch
        from quarterdeck.agents.registry.entries import read_entries

        address = (await login_environment()).get("QUARTERDECK_REGISTRY") or ADDRESS
        entries = await asyncio.to_thread(read_entries, await fetch(address), masked(address), self._root)
        rows = {row.name.casefold(): row for row in await self.store.read(records.rows)}
        for entry in entries:
            if entry.problem is None:
                self._name(entry, rows)
        return entries

    async def install(self, entry_id: str, plan: str) -> Agent:
        async with self._installing:
            entry = next((each for each in await self.all() if each.id == entry_id), None)
            if entry is None:
                raise KnownError("registry.ENTRY_UNKNOWN", name=entry_id)
            if entry.problem:
                raise entry.problem.to_error()
            if entry.plan != plan:
                raise KnownError("registry.ENTRY_CHANGED", name=entry.name)
            earlier = await self.store.read(lambda tx: records.row_named(tx, entry.agent))
            own_variables = await keys.environment_of(earlier) if earlier else {}
            command = await self._put_on_disk(entry)
            return await self.core.agents.add(entry.agent, command, entry.env | own_variables)

    async def _put_on_disk(self, entry: RegistryAgent) -> list[str]:
        from quarterdeck.agents.registry.entries import folder_of
        from quarterdeck.agents.registry.programs import install_entry

        started: list[ProcessId] = []

        async def adopt(process: ProcessId) -> None:
            started.append(process)
            await self.core.children.adopt(process)

        try:
            return await install_entry(entry, folder_of(entry, self._root), on_spawn=adopt)
        finally:
            for process in started:
                await self.core.children.forget(process)

    def _name(self, entry: RegistryAgent, rows: dict[str, AgentRow]) -> None:
        """An entry never takes the place of an agent of the catalogue, or of one that the person added."""
        names = [entry.id, f"{entry.id}-registry"]
        folder = self._root / entry.id
        for name in names:
            command = rows[name].command if name in rows else None
            if command and Path(command[0]).parent.is_relative_to(folder):
                entry.agent = name
                entry.installed_version = Path(command[0]).relative_to(folder).parts[0].partition("_")[0]
                return
        if free := [name for name in names if name not in rows]:
            entry.agent = free[0]
        else:
            entry.problem = Phrase.of("registry.NAMES_TAKEN", name=entry.id, other=names[1])

    def _prune(self, rows: list[AgentRow]) -> None:
        words = [word for row in rows for word in row.command or []]
        for folder in self._root.glob("*/*"):
            if not any(os.path.join(folder.parent.name, folder.name) in word for word in words):
                shutil.rmtree(folder, ignore_errors=True)
