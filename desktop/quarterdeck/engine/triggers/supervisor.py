"""Keeps one listener running for each active trigger. The code for a kind is loaded when its first one starts."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable
from contextlib import suppress

from quarterdeck.engine.core.core import Core
from quarterdeck.engine.triggers.listener import Listener
from quarterdeck.engine.triggers.vault import Vault
from quarterdeck.store.tables.triggers import TriggerRow

_MODULES = {"schedule": "clock", "github": "github", "webhook": "webhooks", "slack": "slack"}
_FIRST_TRY_SECONDS = 8

Listen = Callable[[Listener], Awaitable[None]]


class Supervisor:
    """Starts and stops the listeners of active triggers."""

    def __init__(self, core: Core, vault: Vault) -> None:
        self._core = core
        self._vault = vault
        self._running: dict[str, tuple[Listener, asyncio.Task[None]]] = {}
        self._kinds: dict[str, Listen] = {}

    def __bool__(self) -> bool:
        return bool(self._running)

    def of_project(self, project: str) -> list[str]:
        return [trigger for trigger, (listener, _) in self._running.items() if listener.row.project == project]

    def start(self, row: TriggerRow) -> None:
        if row.state == "active":
            listener = Listener(self._core, self._vault, row)
            self._running[row.id] = listener, self._core.jobs.spawn(listener.keep(self._listen))

    async def stop(self, trigger: str) -> None:
        if running := self._running.pop(trigger, None):
            running[1].cancel()
            await asyncio.wait([running[1]])

    async def first_try(self, trigger: str) -> None:
        """Waits a little, so that whoever starts a trigger hears at once of a wrong token or a port in use."""
        if running := self._running.get(trigger):
            with suppress(TimeoutError):
                await asyncio.wait_for(running[0].tried.wait(), _FIRST_TRY_SECONDS)

    def post_replies(self, trigger: str) -> None:
        if running := self._running.get(trigger):
            running[0].has_replies.set()

    async def _listen(self, listener: Listener) -> None:
        kind = listener.row.source.kind
        module = await asyncio.to_thread(importlib.import_module, f"{__package__}.{_MODULES[kind]}")
        if kind not in self._kinds:
            if kind == "webhook":
                self._kinds[kind] = module.Webhooks().listen
            elif kind == "slack":
                self._kinds[kind] = module.Slack().listen
            else:
                self._kinds[kind] = module.listen
        await self._kinds[kind](listener)
