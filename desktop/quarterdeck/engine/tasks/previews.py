"""Try it: the repository's `run` command on a task's candidate, in a checkout of its own and on the task's ports."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ConversationChanged
from quarterdeck.domain.task_states import require
from quarterdeck.domain.tasks import TryOutput
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.tasks.checkouts import Checkouts
from quarterdeck.engine.tasks.commands import TaskCommands, require_set_up
from quarterdeck.engine.tasks.context import TaskContext, change_task, load_context
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.commands import log_as_printed, read_log
from quarterdeck.repos.included import included_digest
from quarterdeck.repos.warm_checkout import Setup, WarmCheckout
from quarterdeck.store.transaction import Tx
from quarterdeck.system.terminal import Terminal

_START_SECONDS = 20  # after this we show the port that it was given, and let it take its time
_OUTPUT_WAIT_SECONDS = 20
_OUTPUT_BYTES = 64 * 1024
_LINE_BYTES = 1000  # a terminal on macOS drops a longer line
_LOCAL_ADDRESS = re.compile(r"(https?)://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})(/[\w./?=&%~-]*)?")


@dataclass
class _Preview:
    """One task's Try it, from its start to its stop."""

    failure: KnownError | None = None
    settled: asyncio.Event = field(default_factory=asyncio.Event)  # its address is known, or it has ended
    task_changed: asyncio.Event = field(default_factory=asyncio.Event)
    printed: asyncio.Event = field(default_factory=asyncio.Event)  # replaced each time that it is set
    version: int = 1
    job: asyncio.Task[None] = field(init=False)
    terminal: Terminal = field(init=False)

    def note_output(self) -> None:
        self.version += 1
        self.printed.set()
        self.printed = asyncio.Event()


class Previews:
    """Starts and stops each task's preview, finds its address, and starts it again on each new candidate."""

    def __init__(self, core: Core, worktrees: TaskWorktrees, commands: TaskCommands, checkouts: Checkouts) -> None:
        self._core = core
        self._store = core.store
        self._worktrees = worktrees
        self._commands = commands
        self._checkouts = checkouts
        self._running: dict[str, _Preview] = {}
        core.store.bus.on(ConversationChanged, self._on_changed)

    @property
    def any_running(self) -> bool:
        return bool(self._running)

    async def start(self, context: TaskContext) -> None:
        """Returns once its address is known. Raises if `setup` or the command fails before that."""
        if not context.repository.run:
            raise KnownError("tasks.NO_RUN_COMMAND", project=context.project.name)
        require("try", await self._store.read(context.facts))
        if context.task.port is None or context.task.head is None:
            context = await self._worktrees.make(context.conversation)
        preview = self._running.get(context.conversation) or self._begin(context)
        await preview.settled.wait()
        if preview.failure:
            raise preview.failure

    async def stop(self, conversation: str) -> None:
        if preview := self._running.get(conversation):
            if not preview.job.cancelling():
                preview.job.cancel()
            await asyncio.wait([preview.job])

    async def output(self, context: TaskContext, seen: int | None) -> TryOutput:
        preview = self._running.get(context.conversation)
        if preview and preview.version == seen:
            with suppress(TimeoutError):
                await asyncio.wait_for(preview.printed.wait(), _OUTPUT_WAIT_SECONDS)
        running = self._running.get(context.conversation)
        version = running.version if running else 0
        text = await asyncio.to_thread(log_as_printed, self._commands.log(context, "run"), _OUTPUT_BYTES)
        return TryOutput(text=text, version=version, running=running is not None)

    def type_line(self, context: TaskContext, text: str) -> None:
        if len(text.encode(errors="replace")) > _LINE_BYTES or "\n" in text:
            raise KnownError("reading.INPUT_NOT_A_LINE", limit=_LINE_BYTES)
        preview = self._running.get(context.conversation)
        if preview is None or not preview.terminal.type_line(text):
            raise KnownError("reading.NOT_READING_INPUT", task=context.id)

    def _on_changed(self, event: ConversationChanged) -> None:
        if preview := self._running.get(event.conversation.id):
            preview.task_changed.set()

    def _begin(self, context: TaskContext) -> _Preview:
        def ended(_: object) -> None:
            del self._running[context.conversation]
            preview.settled.set()
            preview.note_output()

        def on_output() -> None:
            with suppress(RuntimeError):  # the engine has closed its loop
                loop.call_soon_threadsafe(preview.note_output)

        loop = asyncio.get_running_loop()
        preview = self._running[context.conversation] = _Preview()
        preview.terminal = Terminal(on_output)
        preview.job = self._core.jobs.spawn(self._follow(context, preview))
        preview.job.add_done_callback(ended)
        return preview

    async def _follow(self, context: TaskContext, preview: _Preview) -> None:
        pool = self._checkouts.of(context.project.id, context.repository).previews
        try:
            async with pool.take() as checkout:
                while True:
                    await self._prepare(context, checkout)
                    context = await self._serve(context, checkout, preview)
        except Exception as error:
            preview.failure = known(error)
            phrase = Phrase.from_error(preview.failure)
            details = await self._commands.excerpt(context, "run")
            await change_task(self._store, context.conversation, lambda tx, _: context.note(tx, phrase, details))
        finally:
            await change_task(self._store, context.conversation, _forget_address)
            with suppress(KnownError, OSError):
                await pool.remove_idle(keep=1)

    async def _prepare(self, context: TaskContext, checkout: WarmCheckout) -> None:
        repository = context.repository
        log = self._commands.log(context, "run")
        setup = Setup(repository.setup or "", repository.folder, await included_digest(context.root), context.task.port)

        async def run_setup() -> None:
            seconds = context.project.rules.check_minutes * 60
            require_set_up(context, await self._commands.launch(context, setup.command, checkout.path, "run", seconds))

        assert context.task.head is not None
        await asyncio.to_thread(log.unlink, missing_ok=True)
        await checkout.move_to(context.task.head, setup, run_setup)
        await asyncio.to_thread(log.unlink, missing_ok=True)  # an address that `setup` printed is not the server's

    async def _serve(self, context: TaskContext, checkout: WarmCheckout, preview: _Preview) -> TaskContext:
        """Until the task has another candidate, with which it is returned. Raises if the command ends first."""
        if not (command := context.repository.run):
            raise KnownError("tasks.NO_RUN_COMMAND", project=context.project.name)
        run = self._commands.launch(context, command, checkout.path, "run", None, terminal=preview.terminal)
        server = asyncio.create_task(run)
        moved = asyncio.create_task(self._next_candidate(context, preview))
        try:
            address = await self._address(context, server)

            def show(_: Tx, context: TaskContext) -> None:
                context.task.preview_url = address

            if not server.done():
                await change_task(self._store, context.conversation, show)
                preview.settled.set()
            await asyncio.wait([server, moved], return_when=asyncio.FIRST_COMPLETED)
            if moved.done():
                return moved.result()
            raise KnownError("tasks.RUN_ENDED", command=command, status=server.result().status)
        finally:
            server.cancel()
            moved.cancel()
            preview.terminal.close()
            await _until_ended(server, moved)

    async def _next_candidate(self, served: TaskContext, preview: _Preview) -> TaskContext:
        while True:
            preview.task_changed.clear()
            context = await load_context(self._store, served.conversation)
            if context.task.head not in (served.task.head, None):
                return context
            await preview.task_changed.wait()

    async def _address(self, context: TaskContext, job: asyncio.Task[object]) -> str:
        """Many servers ignore PORT, and say where they listen instead."""
        address = f"http://localhost:{context.task.port}"
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_SECONDS):
                while not (await asyncio.wait([job], timeout=0.2))[0] and not await _listens(context.task.port):
                    if said := _LOCAL_ADDRESS.search(await read_log(self._commands.log(context, "run"))):
                        return f"{said[1]}://localhost:{said[2]}{said[3] or ''}"
        return address


async def _until_ended(*tasks: asyncio.Task[object]) -> None:
    """Even if this is cancelled meanwhile, since the folder must not be lent again while a server runs in it."""
    ended = asyncio.gather(*tasks, return_exceptions=True)
    try:
        await asyncio.shield(ended)
    except asyncio.CancelledError:
        await ended
        raise


def _forget_address(_: Tx, context: TaskContext) -> None:
    context.task.preview_url = None


async def _listens(port: int | None) -> bool:
    with suppress(OSError):
        _, writer = await asyncio.open_connection("localhost", port)
        writer.close()
        return True
    return False
