"""Starts the web client's process, and keeps it running for as long as it is switched on."""

import asyncio
import hmac
import json
import logging
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.web import Pairing, WebLaunch, WebSettings, WebStatus
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.web.devices import Devices
from quarterdeck.engine.web.saved import WebFile
from quarterdeck.engine.web.settings import checked
from quarterdeck.system.launcher import Policy, launch
from quarterdeck.system.platforms import own_command
from quarterdeck.system.processes import ProcessId, end_tree

_START_SECONDS = 60
_RETRY_SECONDS = (1, 5, 30, 120)  # at login, the address to listen on may not be there yet
_STEADY_SECONDS = 60  # a process that lasted this long starts the count of retries afresh

log = logging.getLogger(__name__)


@dataclass
class _Running:
    process: asyncio.subprocess.Process
    identity: ProcessId


class Web(Service):
    """The web client as the engine sees it. While it is off, nothing runs."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self._file = WebFile(core.store)
        self.devices = Devices(self._file)
        self._running: _Running | None = None
        self._credential: str | None = None
        self._problem: Phrase | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._switching = asyncio.Lock()

    async def start(self) -> None:
        await self._file.load()

    def come_back(self) -> None:
        """Called once the API listens, since the web process is its client."""
        if self._file.saved.enabled:
            self._keeper = self.core.jobs.spawn(self._keep_running())

    async def close(self) -> None:
        await self._end_process()

    def is_its_credential(self, credential: str) -> bool:
        return self._credential is not None and hmac.compare_digest(credential.encode(), self._credential.encode())

    def status(self) -> WebStatus:
        saved = self._file.saved
        return WebStatus(
            enabled=saved.enabled,
            running=self._running is not None,
            url=saved.settings.origin if self._running else None,
            pid=self._running.process.pid if self._running else None,
            problem=self._problem or self._file.problem,
            settings=saved.settings,
            devices=self.devices.all(),
        )

    def invite(self) -> Pairing:
        if self._running is None:
            raise KnownError("web.NOT_RUNNING")
        invitation = self.devices.invite()
        url = f"{self._file.saved.settings.origin}/pair#{invitation.code}"
        return Pairing(url=url, code=invitation.code, expires_at=invitation.expires_at)

    async def switch_on(self, caller: Caller, wanted: WebSettings | None) -> WebStatus:
        """If the new settings do not work, the old ones are used again."""
        async with self._switching:
            last = self._file.saved.settings
            settings = checked(wanted or last)
            if settings.port is None:  # a paired device is bound to its port
                settings.port = last.port
            if self._running and settings == last:
                return self.status()
            await self._halt()
            try:
                settings.port = await self._start_process(caller.account, settings)
                async with self._file.changing() as saved:
                    saved.enabled = True
                    saved.account = caller.account
                    saved.settings = settings
            except BaseException:
                await self._end_process()
                raise
            finally:
                self.come_back()
            return self.status()

    async def switch_off(self) -> WebStatus:
        async with self._switching:
            await self._halt()
            async with self._file.changing() as saved:
                saved.enabled = False
            return self.status()

    async def _halt(self) -> None:
        if self._keeper:
            self._keeper.cancel()
            await asyncio.wait([self._keeper])
        self.devices.end_invitation()
        self._problem = None
        await self._end_process()

    async def _keep_running(self) -> None:
        pauses = iter(_RETRY_SECONDS)
        while True:
            started = time.monotonic()
            self._problem = await self._run_until_it_fails()
            log.warning("The web client is not running: %s", self._problem.in_english())
            await self._file.announce()
            if time.monotonic() - started > _STEADY_SECONDS:
                pauses = iter(_RETRY_SECONDS)
            pause = next(pauses, None)
            if pause is None:
                return
            await asyncio.sleep(pause)

    async def _run_until_it_fails(self) -> Phrase:
        if self._running is None:
            try:
                await self._start_process(self._file.saved.account, checked(self._file.saved.settings))
            except KnownError as error:
                return Phrase.from_error(error)
            await self._file.announce()
        assert self._running
        await self._running.process.wait()
        await self._end_process()
        return Phrase.from_error(self._ended())

    def _ended(self) -> KnownError:
        return KnownError("web.ENDED", log=self.core.home / "logs" / "web.log")

    async def _start_process(self, account: str, settings: WebSettings) -> int:
        """Returns its port. The credential goes through a pipe, since others can read arguments and variables."""
        self._credential = secrets.token_hex(32)
        order = WebLaunch(home=str(self.core.home), account=account, credential=self._credential, settings=settings)
        pipe = asyncio.subprocess.PIPE
        process, identity = await launch(own_command("web", "serve"), Policy("tool"), stdin=pipe, stdout=pipe)
        try:
            port = await self._port_of(process, order)
        except BaseException:
            self._credential = None
            await end_tree(identity)
            await process.wait()
            raise
        self._running = _Running(process, identity)
        self._problem = None
        return port

    async def _port_of(self, process: asyncio.subprocess.Process, order: WebLaunch) -> int:
        """The process answers with one line: its port, or the error that stopped it."""
        assert process.stdin and process.stdout
        process.stdin.write(order.model_dump_json().encode())
        process.stdin.close()
        line = b""
        with suppress(TimeoutError):
            line = await asyncio.wait_for(process.stdout.readline(), _START_SECONDS)
        if not line:
            raise self._ended()
        answer = json.loads(line)
        if "error" in answer:
            raise KnownError.from_wire(answer["error"])
        return int(answer["port"])

    async def _end_process(self) -> None:
        running = self._running
        self._running = None
        self._credential = None
        if running:
            await end_tree(running.identity)
            await running.process.wait()
