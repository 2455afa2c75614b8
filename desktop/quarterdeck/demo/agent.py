"""An ACP agent, v1 or v2, that follows a script instead of a model. The demo and the tests run it.

`main([folder])` serves standard input and output. `folder/script.json` holds `{"settings": …, "rules": […]}` and is
read again for every prompt. It imports only the standard library, so that it starts at once.
"""

import json
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from quarterdeck.demo.agent_script import CAPABILITIES, ScriptFolder, new_id
from quarterdeck.demo.agent_steps import EndOfTurn, ScriptedSession, TurnPlayer, text_block
from quarterdeck.demo.agent_wire import Client, Json, McpServer, RpcError

_PAGE = 20


class Agent:
    """Answers an ACP client's requests, and starts a `TurnPlayer` for each prompt."""

    def __init__(self, folder: ScriptFolder) -> None:
        self._folder = folder
        self._settings = folder.settings()
        self._can = set(CAPABILITIES) - set(self._settings["without"])
        self._client = Client()
        self._protocol = 1
        self._open: dict[str, ScriptedSession] = {}

    def serve(self) -> None:
        for line in sys.stdin.buffer:
            message = json.loads(line)
            self._folder.log({"message": message})
            method = message.get("method")
            session = self._open.get(message.get("params", {}).get("sessionId"))
            if method is None:
                self._client.on_answer(message)
            elif method == "session/cancel":
                if session and session.player and not session.player.deaf:
                    session.player.cancelled.set()
            elif "id" in message:
                # A turn's player exists before its thread runs, so that no cancel is missed.
                player = TurnPlayer(self._client, self._folder, session or ScriptedSession("", {}), self._protocol)
                if session and method == "session/prompt":
                    session.player = player
                threading.Thread(target=self._answer, args=(message, player), daemon=True).start()

    def _answer(self, request: Json, player: TurnPlayer) -> None:
        method = request["method"]
        params = request.get("params", {})
        name = method.removeprefix("_").removeprefix("session/").replace("/", "_")
        try:
            with suppress(EndOfTurn):
                player.play(self._folder.settings()["before"].get(method, []))
            if name == "prompt":
                return self._prompt(request["id"], params, player)
            handler: Callable[[Json], Json] | None = getattr(self, f"on_{name}", None)
            if handler is None or name.removeprefix("set_") in self._settings["without"]:
                raise RpcError(-32601, f"Method not found: {method}")
            self._client.send(id=request["id"], result=handler(params))
        except RpcError as error:
            self._client.send(id=request["id"], error=error.body)

    def on_initialize(self, params: Json) -> Json:
        self._protocol = min(params["protocolVersion"], self._settings["protocol"])
        info = {"name": self._settings["name"], "version": self._settings["version"]}

        def having(value: object, *names: str) -> Json:
            return {name: value for name in names if name in self._can}

        session = having({}, "systemPrompt", "title", "fork", "delete")
        key = "id" if self._protocol == 1 else "methodId"
        methods = [
            {key: "scripted", "name": "Sign in"} | ({} if self._protocol == 1 else {"type": "agent"}),
            {key: "terminal", "name": "Sign in from a terminal", "type": "terminal", "args": ["--sign-in"]},
        ]
        shared = {"authMethods": methods, "_meta": {"steering": {"supported": self._settings["steering"]}}}
        if self._protocol == 1:
            capabilities = {
                "auth": {"status": {}},
                "loadSession": "load" in self._can,
                "promptCapabilities": having(True, "image", "embeddedContext"),
                "mcpCapabilities": having(True, "http"),
                "sessionCapabilities": session | having({}, "resume", "list"),
            }
            return {"protocolVersion": 1, "agentInfo": info, "agentCapabilities": capabilities, **shared}
        session |= {"prompt": having({}, "image", "embeddedContext"), "mcp": {"stdio": {}, **having({}, "http")}}
        capabilities = {"auth": {"status": {}}, "session": session}
        return {"protocolVersion": 2, "info": info, "capabilities": capabilities, **shared}

    def on_auth_status(self, params: Json) -> Json:
        signed_out = self._settings["signed_out"] and not (self._folder.path / "signed-in").exists()
        return {"state": "unauthenticated" if signed_out else "authenticated"}

    def on_authenticate(self, params: Json) -> Json:
        (self._folder.path / "signed-in").touch()
        return {}

    on_auth_login = on_authenticate

    # Sessions

    def on_new(self, params: Json, turns: Sequence[Json] = ()) -> Json:
        if self.on_auth_status({})["state"] == "unauthenticated":
            raise RpcError(-32000, "Authentication required")
        session_id = new_id("session")
        self._folder.save({"sessionId": session_id, "cwd": params["cwd"], "title": None, "turns": list(turns)})
        return {"sessionId": session_id, **self._attach(session_id, params)}

    def on_fork(self, params: Json) -> Json:
        turns = self._folder.session(params["sessionId"])["turns"]
        return self.on_new(params, turns[: int(params["cursorId"])] if "cursorId" in params else turns)

    def on_resume(self, params: Json) -> Json:
        turns = self._folder.session(params["sessionId"])["turns"]
        answer = self._attach(params["sessionId"], params)
        if params.get("replayFrom"):
            player = TurnPlayer(self._client, self._folder, self._open[params["sessionId"]], self._protocol)
            for turn in turns:
                player.update("user_message_chunk", content=text_block(turn["user"]), messageId=turn["id"])
                player.update("agent_message_chunk", content=text_block(turn["agent"]), messageId=turn["id"] + "-a")
            if self._protocol > 1:
                player.update("replay_complete")
        return answer

    def on_load(self, params: Json) -> Json:
        return self.on_resume(params | {"replayFrom": {"type": "start"}})

    def _attach(self, session_id: str, params: Json) -> Json:
        session = self._open[session_id] = ScriptedSession(session_id, params)
        for server in params.get("mcpServers", []) if self._settings["connect_mcp"] else []:
            try:
                session.servers[server["name"]] = McpServer(server)
                self._folder.log({"step": "connect", "result": session.servers[server["name"]].tools})
            except (RpcError, OSError) as error:
                print(f"MCP server {server['name']}: {error}", file=sys.stderr, flush=True)
        commands = [{"name": name, "description": f"Runs {name}"} for name in self._settings["commands"]]
        if self._protocol > 1:
            return self._options(session) | {"availableCommands": [{"type": "command", **c} for c in commands]}
        TurnPlayer(self._client, self._folder, session, 1).update(
            "available_commands_update", availableCommands=commands
        )
        return self._options(session)

    def on_list(self, params: Json) -> Json:
        sessions = [session for session in self._folder.sessions() if params.get("cwd") in (None, session["cwd"])]
        first = int(params.get("cursor", 0))
        page = [{key: session[key] for key in ("sessionId", "cwd", "title")} for session in sessions[first:][:_PAGE]]
        return {"sessions": page, "nextCursor": str(first + _PAGE) if sessions[first + _PAGE :] else None}

    def on_set_title(self, params: Json) -> Json:
        title = " ".join(params["title"].split())[:200]
        if not title:
            raise RpcError(-32602, "The title is empty")
        self._folder.save(self._folder.session(params["sessionId"]) | {"title": title})
        return {"title": title}

    def on_delete(self, params: Json) -> Json:
        self._folder.session_file(params["sessionId"]).unlink(missing_ok=True)
        return {}

    # Options

    def _options(self, session: ScriptedSession) -> Json:
        answer: Json = {}
        names = self._settings["names"]
        for option, name, key in (("mode", "Mode", "id"), ("model", "Model", "modelId"), ("effort", "Effort", "id")):
            if not (values := self._settings[f"{option}s"]):
                continue
            current = session.values.get(option, values[0])
            if self._settings["legacy_options"]:
                available = [{key: value, "name": names.get(value, value)} for value in values]
                answer[f"{option}s"] = {f"current{name}Id": current, f"available{name}s": available}
            else:
                choices = [{"value": value, "name": names.get(value, value)} for value in values]
                category = "thought_level" if option == "effort" else option
                described = {"name": name, "category": category, "type": "select", "currentValue": current}
                described |= {"id" if self._protocol == 1 else "configId": option, "options": choices}
                answer.setdefault("configOptions", []).append(described)
        return answer

    def on_set_config_option(self, params: Json) -> Json:
        session = self._open[params["sessionId"]]
        if not (self._settings["ignores_model"] and params["configId"] == "model"):
            session.values[params["configId"]] = params["value"]
        return self._options(session)

    def on_set_mode(self, params: Json) -> Json:
        return {}

    on_set_model = on_set_mode

    # Turns

    def on_steering(self, params: Json) -> Json:
        player = self._open[params["sessionId"]].player
        if player is None or player.ended:
            return {"outcome": "promptRequired"}
        self._folder.log({"step": "steered", "result": params["prompt"][0]["text"]})
        return {"outcome": "injected"}

    def _prompt(self, request_id: object, params: Json, player: TurnPlayer) -> None:
        if (session := self._open.get(params["sessionId"])) is None:
            raise RpcError(-32002, "Resource not found")
        text = "\n".join(block.get("text", "") for block in params["prompt"])
        steps, captured = self._folder.steps_for(text, has_system_prompt="systemPrompt" in session.params)
        player.variables |= {"prompt": text, **captured}
        saved = self._folder.session(session.id)
        message_id = new_id("message")
        if self._protocol > 1:
            player.update("user_message", messageId=message_id, content=params["prompt"])
            self._client.send(id=request_id, result={"messageId": message_id})
            player.update("state_update", state="running", background=[])
        if "fork" in self._can:
            anchor = {"type": "user_message", "messageId": message_id, "position": "before"}
            player.update("cursor_update", cursorId=str(len(saved["turns"])), capabilities={"fork": {}}, anchor=anchor)
        end = self._play(player, steps)
        player.ended = True
        if "usage" in end and self._protocol == 1:  # which counts across the session
            session.tokens += end["usage"]["totalTokens"]
            end["usage"] |= {"totalTokens": session.tokens, "inputTokens": session.tokens}
        with suppress(RpcError):  # it may have been deleted meanwhile
            saved = self._folder.session(session.id)
            saved["turns"].append({"id": message_id, "user": text, "agent": "".join(player.said)})
            self._folder.save(saved)
        if self._protocol > 1:
            player.update("state_update", state="idle", background=player.background, **end)
        elif "error" in end:
            self._client.send(id=request_id, error=end["error"])
        else:
            self._client.send(id=request_id, result=end)
        self._play(player, player.afterwards)
        if player.background and self._protocol > 1:
            player.update("state_update", state="idle", background=[])

    @staticmethod
    def _play(player: TurnPlayer, steps: list[Json]) -> Json:
        end: Json = {"stopReason": "end_turn"}
        try:
            player.play(steps)
        except EndOfTurn as stop:
            end = {"stopReason": stop.args[0]}
        except RpcError as error:
            end = {"stopReason": "error", "error": error.body}
        except Exception as error:  # a slip in the script should fail the turn, not hang it
            end = {"stopReason": "error", "error": {"code": -32603, "message": f"The script failed: {error!r}"}}
        if player.tokens is not None:
            end["usage"] = {"totalTokens": player.tokens, "inputTokens": player.tokens, "outputTokens": 0}
        return end


def main(argv: Sequence[str]) -> int:
    agent = Agent(ScriptFolder(Path(argv[0])))
    if "--sign-in" in argv:
        agent.on_authenticate({})
        return 0
    agent.serve()
    os._exit(0)  # a turn's thread may be in the middle of a write


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
