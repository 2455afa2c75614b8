"""What the scripted agent can do in a turn. A step is an object whose first key names one of the `do_` methods."""

import json
import os
import sys
import threading
from base64 import b64encode
from pathlib import Path
from typing import Any

from quarterdeck.demo.agent_script import ScriptFolder, fill, new_id
from quarterdeck.demo.agent_wire import Client, Json, McpServer, RpcError

_OPTIONS = [
    {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
    {"optionId": "always", "name": "Always allow", "kind": "allow_always"},
    {"optionId": "reject", "name": "Reject", "kind": "reject_once"},
]
_STUBBORN = 'trap "" TERM; sleep 600 & echo $! > "$0.draft"; mv "$0.draft" "$0"'


class EndOfTurn(Exception):
    """Its argument is the stop reason."""


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


class ScriptedSession:
    """An open session: what `session/new` and its kin were given."""

    def __init__(self, session_id: str, params: Json) -> None:
        self.tokens = 0
        self.id = session_id
        self.params = params
        self.cwd = Path(params.get("cwd", "."))
        self.values: Json = {}
        self.servers: dict[str, McpServer] = {}
        self.player: TurnPlayer | None = None


class TurnPlayer:
    """Plays the steps of one turn."""

    def __init__(self, client: Client, folder: ScriptFolder, session: ScriptedSession, protocol: int) -> None:
        self._client = client
        self._folder = folder
        self._session = session
        self._protocol = protocol
        self.variables = {"cwd": str(session.cwd), "session": session.id, "unique": new_id("u"), "result": ""}
        self.cancelled = threading.Event()
        self.ended = False
        self.deaf = False
        self.tokens: int | None = None
        self.said: list[str] = []
        self.afterwards: list[Json] = []
        self.background: list[Json] = []

    def play(self, steps: list[Json]) -> None:
        for step in steps:
            self._pause(0)
            name = next(iter(step))
            # Branches are filled in when they are played, so that they see the latest result.
            branches = ("allowed", "rejected", "late")
            filled = {key: value if key in branches else fill(value, self.variables) for key, value in step.items()}
            result = getattr(self, f"do_{name}")(filled.pop(name), **filled)
            if result is not None:
                self.variables["result"] = result
                self._folder.log({"step": name, "result": result})
        self._pause(0)

    def _pause(self, seconds: float | None) -> None:
        if self.cancelled.wait(seconds):
            raise EndOfTurn("cancelled")

    def _line(self, kind: str, /, **fields: object) -> bytes:
        params = {"sessionId": self._session.id, "update": {"sessionUpdate": kind, **fields}}
        return self._client.line(method="session/update", params=params)

    def update(self, kind: str, /, **fields: object) -> None:
        self._client.write(self._line(kind, **fields))

    def _request(self, method: str, **params: object) -> Json:
        return self._client.request(method, {"sessionId": self._session.id, **params})

    def _begin_call(self, title: str, kind: str, **fields: object) -> str:
        call = new_id("call")
        update = "tool_call" if self._protocol == 1 else "tool_call_update"
        self.update(update, toolCallId=call, title=title, kind=kind, **{"status": "in_progress", **fields})
        return call

    def _end_call(self, call: str, output: str = "", status: str = "completed") -> None:
        content = {"content": [{"type": "content", "content": text_block(output)}]} if output else {}
        self.update("tool_call_update", toolCallId=call, status=status, **content)

    def _chunks(self, kind: str, text: str, pace: float) -> None:
        message = new_id("message")
        for piece in [text[at : at + 8] for at in range(0, len(text), 8)] if pace else [text]:
            self.update(kind, content=text_block(piece), messageId=message)
            self._pause(pace)

    # Talking

    def do_say(self, text: str, pace: float = 0) -> None:
        self.said.append(text)
        self._chunks("agent_message_chunk", text, pace)

    def do_think(self, text: str, pace: float = 0) -> None:
        self._chunks("agent_thought_chunk", text, pace)

    def do_stream(self, chunks: int, text: str = "{n} ", pace: float = 0) -> None:
        line = self._line("agent_message_chunk", content=text_block(text), messageId=new_id("message"))
        batch = 1 if pace else 500
        for first in range(0, chunks, batch):
            numbers = range(first, min(first + batch, chunks))
            self._client.write(b"".join(line.replace(b"{n}", b"%d" % number) for number in numbers))
            self._pause(pace)

    def do_plan(self, steps: list[Any]) -> None:
        pairs = [(step, "pending") if isinstance(step, str) else step for step in steps]
        entries = [{"content": text, "status": status, "priority": "medium"} for text, status in pairs]
        if self._protocol == 1:
            self.update("plan", entries=entries)
        else:
            self.update("plan_update", plan={"type": "items", "planId": "plan", "entries": entries})

    def do_title(self, title: str) -> None:
        self._folder.save(self._folder.session(self._session.id) | {"title": title})
        self.update("session_info_update", title=title)

    def do_usage(self, used: int, size: int = 200_000, cost: float | None = None, tokens: int | None = None) -> None:
        self.tokens = tokens
        spent = {} if cost is None else {"cost": {"amount": cost, "currency": "USD"}}
        self.update("usage_update", used=used, size=size, **spent)

    def do_update(self, update: Json) -> None:
        self.update(update.pop("sessionUpdate"), **update)

    # Working

    def do_tool(
        self,
        title: str,
        kind: str = "other",
        output: str = "",
        repeat: int = 1,
        status: str = "completed",
        gate: str = "",
    ) -> None:
        call = self._begin_call(title, kind)
        if gate:
            self.do_gate(gate)
        self._end_call(call, output * repeat, status)

    def do_write(self, path: str, text: str = "") -> None:
        file = self._session.cwd / path
        old = file.read_text(encoding="utf-8") if file.exists() else None
        diff: Json = {"type": "diff", "path": str(file), "oldText": old, "newText": text}
        if self._protocol > 1:
            from difflib import unified_diff

            patch = "".join(unified_diff((old or "").splitlines(True), text.splitlines(True), str(file), str(file)))
            changes = [{"operation": "add" if old is None else "modify", "path": str(file)}]
            diff = {"type": "diff", "changes": changes, "patch": {"format": "git_patch", "text": patch}}
        call = self._begin_call(f"Write {path}", "edit", content=[diff], locations=[{"path": str(file)}])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        self._end_call(call)

    def do_client_read(self, path: str, **window: int) -> str:
        try:
            return str(self._request("fs/read_text_file", path=str(self._session.cwd / path), **window)["content"])
        except RpcError as error:
            return f"error: {error}"

    def do_client_write(self, path: str, text: str = "") -> str:
        try:
            self._request("fs/write_text_file", path=str(self._session.cwd / path), content=text)
        except RpcError as error:
            return f"error: {error}"
        return "written"

    def do_run(self, command: str) -> str:
        import subprocess

        call = self._begin_call(command, "execute", rawInput={"command": command})
        done = subprocess.run(
            command,
            shell=True,
            cwd=self._session.cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output = done.stdout.decode(errors="replace")
        status = "failed" if done.returncode else "completed"
        if self._protocol == 1:
            self._end_call(call, output, status)
        else:
            self.update("tool_call_update", toolCallId=call, content=[{"type": "terminal", "terminalId": call}])
            self.update("terminal_output_chunk", terminalId=call, data=b64encode(done.stdout).decode())
            self._end_call(call, status=status)
        return output

    def do_mcp(self, tool: str, arguments: Json | None = None, server: str = "quarterdeck", ask: bool = False) -> str:
        call = self._begin_call(tool, "other", name=f"mcp__{server}__{tool}", rawInput=arguments or {})
        try:
            if ask and self._permission({"toolCallId": call, "kind": "execute"}, tool) not in ("allow", "always"):
                raise RpcError(0, "rejected")
            if server not in self._session.servers:
                raise RpcError(0, f"not connected to {server}")
            result = self._session.servers[server].request("tools/call", {"name": tool, "arguments": arguments or {}})
            output = "\n".join(block.get("text", "") for block in result["content"])
            failed = result.get("isError")
        except RpcError as error:
            output = str(error)
            failed = True
        self._end_call(call, output, "failed" if failed else "completed")
        return f"error: {output}" if failed else output

    # Asking

    def _permission(self, call: Json, title: str) -> str:
        about: Json = {"title": title, "subject": {"type": "tool_call", "toolCall": call}}
        about = {"toolCall": call} if self._protocol == 1 else about
        return str(
            self._request("session/request_permission", options=_OPTIONS, **about)["outcome"].get(
                "optionId", "cancelled"
            )
        )

    def do_ask(
        self,
        title: str,
        kind: str = "execute",
        command: str = "",
        path: str = "",
        allowed: list[Json] | None = None,
        rejected: list[Json] | None = None,
    ) -> None:
        facts: Json = {"rawInput": {"command": command or title}} if kind == "execute" else {}
        facts |= {"locations": [{"path": str(self._session.cwd / path)}]} if path else {}
        call = self._begin_call(title, kind, status="pending", **facts)
        answer = self.variables["result"] = self._permission({"toolCallId": call}, title)
        self._folder.log({"step": "ask", "result": answer})
        granted = answer in ("allow", "always")
        self._end_call(call, status="completed" if granted else "failed")
        self.play((allowed if granted else rejected) or [])

    def do_elicit(self, message: str, schema: Json | None = None, url: str = "") -> str:
        schema = schema or {"type": "object", "properties": {"answer": {"type": "string"}}}
        form: Json = {"mode": "form", "requestedSchema": schema}
        form = {"mode": "url", "url": url, "elicitationId": new_id("form")} if url else form
        return json.dumps(self._request("elicitation/create", message=message, **form), ensure_ascii=False)

    # Waiting

    def do_sleep(self, seconds: float) -> None:
        self._pause(seconds)

    def do_gate(self, name: str) -> None:
        self._folder.log({"step": "gate", "result": name})
        while not (self._folder.path / "gates" / name).exists():
            self._pause(0.02)

    def do_hang(self, _: bool) -> None:
        self._folder.log({"step": "hang", "result": ""})
        self._pause(None)

    def do_ignore_cancel(self, ignore: bool) -> None:
        self.deaf = ignore

    def do_late(self, steps: list[Json], background: bool = False) -> None:
        self.afterwards = steps
        self.background = [{"type": "tool_call", "toolCallId": new_id("call")}] if background else []

    # Going wrong

    def do_stop(self, reason: str) -> None:
        raise EndOfTurn(reason)

    def do_error(self, message: str, code: int = -32603, data: object = None) -> None:
        raise RpcError(code, message, data)

    def do_usage_limit(self, message: str) -> None:
        raise RpcError(-32603, message, {"errorKind": "rate_limit"})

    def do_crash(self, last_words: str, status: int = 3) -> None:
        self.do_stderr(last_words + "\n")
        os._exit(status)

    def do_stdout(self, text: str, repeat: int = 1) -> None:
        self._client.write(text.encode(errors="surrogateescape") * repeat)

    def do_stderr(self, text: str, repeat: int = 1) -> None:
        sys.stderr.buffer.write(text.encode() * repeat)
        sys.stderr.buffer.flush()

    def do_grandchild(self, _: bool) -> str:
        """Leaves an orphan in a session of its own that ignores SIGTERM and holds our pipes. The result is its id."""
        import subprocess

        note = self._folder.path / new_id("grandchild")
        subprocess.run(["sh", "-c", _STUBBORN, note], start_new_session=True, stdin=subprocess.DEVNULL, check=True)
        return note.read_text().strip()
