"""One ACP session, in a Pi process of its own."""

import asyncio
import json
import sys
import time
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from quarterdeck.adapters.opening import Opening
from quarterdeck.adapters.pi import files, tools, updates
from quarterdeck.adapters.pi.client import Client
from quarterdeck.adapters.pi.dialogs import DIALOGS, reply_to
from quarterdeck.adapters.pi.options import Options
from quarterdeck.adapters.pi.rpc import Rpc
from quarterdeck.adapters.pi.turn import Turn, failure
from quarterdeck.adapters.program import START_SECONDS, Program
from quarterdeck.adapters.wire import MALFORMED, Json
from quarterdeck.agents.sdk import RequestError
from quarterdeck.domain.errors import KnownError
from quarterdeck.text.assets import asset
from quarterdeck.text.i18n import tr

_LOADED_COMMAND = "quarterdeck-loaded"


class Session:
    """Starts Pi with our extension, and runs its turns."""

    id = ""
    rpc: Rpc
    options: Options
    _file: Path

    def __init__(self, program: Program, client: Client, opening: Opening) -> None:
        self._program = program
        self._client = client
        self._opening = opening
        self._commands: list[Json] = []
        self._inherited_cost = 0.0
        self._turn: Turn | None = None
        self._message = ""  # the id of the one that is being streamed
        self._dialogs: set[asyncio.Task[None]] = set()
        self._steering = asyncio.Lock()

    async def open(self, file: Path | None, servers: list[Json], on_crash: Callable[[], object]) -> list[Json]:
        """Opens `file`, or a new session, and returns its options."""
        settings = {"systemPrompt": self._opening.system_prompt, "servers": tools.mcp_servers(servers)}
        # A file keeps tokens out of the arguments and the environment, which the model's commands could read.
        with TemporaryDirectory(prefix="quarterdeck-") as folder:
            path = Path(folder, "settings.json")
            path.write_text(json.dumps(settings), encoding="utf-8")
            env = {"QUARTERDECK_PI_SETTINGS": str(path)}
            self.rpc = Rpc(self._program, self._arguments(file), self._opening.cwd, env, self._on_event)
            self.options = Options(self.rpc, self._opening.access)
            try:
                await self._await_start()
                options = await self.options.all()
            except BaseException:
                await self.rpc.stop()
                raise
        self.rpc.on_crash = on_crash
        return options

    def _arguments(self, file: Path | None) -> list[str]:
        arguments = ["--no-approve", "--no-themes", "--extension", str(asset("resources/agents/pi-extension.js"))]
        # Otherwise a repository's own settings could say where sessions go.
        arguments += ["--session-dir", str(files.folder_for(self._opening.cwd))]
        arguments += ["--session", str(file)] if file else ["--session-id", str(uuid.uuid4())]
        if self._opening.access == "read_only":
            arguments += ["--tools", ",".join([*tools.READING_TOOLS, tools.CLIENTS_TOOLS])]
        return arguments

    async def _await_start(self) -> None:
        try:
            async with asyncio.timeout(START_SECONDS):
                commands = {each["name"]: each for each in (await self.rpc.command("get_commands"))["commands"]}
                state = await self.rpc.command("get_state")
            self._file = Path(state["sessionFile"])
            if _LOADED_COMMAND not in commands:
                raise KnownError("adapters.GATE_MISSING")
        except (KnownError, TimeoutError, *MALFORMED) as error:
            await asyncio.to_thread(self._program.check_version)  # age is the likeliest cause
            if isinstance(error, KnownError):
                raise
            raise self._program.not_understood(repr(error)) from error
        self._program.require_recent(commands.pop(_LOADED_COMMAND)["description"])
        commands.setdefault("compact", {"description": tr("adapters.compact")})
        self._commands = [{"name": name, "description": each.get("description", "")} for name, each in commands.items()]
        self._inherited_cost = files.inherited_cost(files.read(self._file))
        self.id = state["sessionId"]

    def announce_commands(self) -> None:
        self._send([("available_commands_update", {"availableCommands": self._commands})])

    def replay(self) -> None:
        for entry in files.current_branch(files.read(self._file)):
            if entry["type"] == "message":
                self._send(updates.of_saved(entry["message"], self._opening.cwd))

    async def prompt(self, blocks: list[Json]) -> Json:
        if self._turn:
            raise KnownError("adapters.TURN_RUNNING")
        fields = updates.prompt_fields(blocks)
        turn = self._turn = Turn()
        try:
            self._offer_fork()
            await self._run(turn, fields)
        except KnownError as error:
            if not turn.cancelled:
                raise failure(str(error)) from error
        except asyncio.CancelledError:
            await self.cancel()
            raise
        finally:
            self._turn = None
        await self._report_usage()
        return turn.outcome()

    async def _run(self, turn: Turn, fields: Json) -> None:
        word, _, instructions = fields["message"].strip().partition(" ")
        if word == "/compact":
            await self.rpc.command("compact", customInstructions=instructions)
            return
        prompts = [fields]
        while prompts and not turn.cancelled:
            turn.settled.clear()
            turn.takes_steers = True
            if (await self.rpc.command("prompt", **prompts.pop(0))).get("disposition") != "handled":
                if turn.cancelled:  # there was no run yet to abort
                    await self.rpc.command("abort")
                await turn.settled.wait()
            prompts += await self._take_undelivered(turn)

    async def steer(self, blocks: list[Json]) -> bool:
        """False if no turn is there to take it."""
        fields = updates.prompt_fields(blocks)
        async with self._steering:
            turn = self._turn
            if turn is None or turn.cancelled or not turn.takes_steers:
                return False
            turn.steers.append(fields)
            await self.rpc.command("steer", **fields)
            return True

    async def _take_undelivered(self, turn: Turn) -> list[Json]:
        """A steer that came as the run ended would wait in Pi's queue until some later prompt."""
        async with self._steering:
            turn.takes_steers = False
            waiting = (await self.rpc.command("clear_queue"))["steering"] if turn.steers else []
        return turn.steers[-len(waiting) :] if waiting else []

    async def cancel(self) -> None:
        if self._turn is None:
            return
        self._turn.cancelled = True
        for dialog in self._dialogs:
            dialog.cancel()
        await self.rpc.command("clear_queue")  # or Pi would go on with what is queued
        await self.rpc.command("abort")

    async def close(self) -> None:
        if self._turn:
            await self.cancel()
        await self.rpc.stop()

    def _offer_fork(self) -> None:
        """Names the place before this turn, which is where a client forks to replace its message."""
        if not self._client.takes("session", "cursors"):
            return
        branch = files.current_branch(files.read(self._file))
        answers = [entry["message"] for entry in branch if entry.get("message", {}).get("role") == "assistant"]
        if answers:
            anchor = {"type": "agent_message", "messageId": updates.message_id(answers[-1]), "position": "after"}
            cursor = {"cursorId": branch[-1]["id"], "anchor": anchor, "capabilities": {"fork": {}}}
            self._send([("cursor_update", cursor)])

    async def _report_usage(self) -> None:
        stats = await self.rpc.command("get_session_stats")
        if context := stats.get("contextUsage"):
            usage: Json = {"used": context["tokens"] or 0, "size": context["contextWindow"]}
            if self.options.has_prices:
                usage["cost"] = {"amount": max(stats["cost"] - self._inherited_cost, 0), "currency": "USD"}
            self._send([("usage_update", usage)])

    def _send(self, sent: Iterable[updates.Update]) -> None:
        for kind, fields in sent:
            self._client.update(self.id, kind, fields)

    def _on_event(self, event: Json) -> None:
        try:
            if event["type"] == "extension_ui_request":
                self._on_extension(event)
            elif self.id:
                self._follow(event)
                self._send(updates.of_event(event, self._message, self._opening.cwd))
        except MALFORMED as error:
            print(f"Left out an event that was not understood: {error!r}", file=sys.stderr)

    def _follow(self, event: Json) -> None:
        turn = self._turn or Turn()  # the person's extensions can start a run outside any turn
        match event["type"]:
            case "message_start":
                self._message = updates.message_id(event["message"])
            case "message_end":
                turn.note_message(event["message"])
            case "agent_settled":
                turn.settled.set()
            case "auto_retry_start":
                text = tr("adapters.retrying", attempt=event["attempt"], cause=event["errorMessage"])
                self._client.notice(self.id, text, "warning")
            case "compaction_end" if "result" in event:
                turn.note_usage(event["result"].get("usage"))
                self._client.notice(self.id, tr("adapters.compacted"))

    def _on_extension(self, request: Json) -> None:
        if request["method"] in DIALOGS:
            task = asyncio.create_task(self._answer(request))
            self._dialogs.add(task)
            task.add_done_callback(self._dialogs.discard)
        elif request["method"] == "notify" and self.id:
            self._client.notice(self.id, request["message"], request.get("notifyType", "info"))
        elif request.get("statusKey") == "quarterdeck/retry-after" and request.get("statusText", "").isdecimal():
            resets = time.time() + int(request["statusText"])
            self._send([("session_info_update", {"_meta": {"quarterdeck": {"limitResetsAt": resets}}})])

    async def _answer(self, dialog: Json) -> None:
        reply: Json = {"cancelled": True}  # whatever goes wrong, the answer is no
        try:
            if self.id:
                reply = await reply_to(dialog, self._client, self.id, self.options.access, self._opening.cwd)
        except (RequestError, ConnectionError, *MALFORMED) as error:
            print(f"Refused a question that got no answer: {error!r}", file=sys.stderr)
        finally:
            self.rpc.answer(dialog, **reply)
