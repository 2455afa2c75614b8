"""Grok Build speaks ACP, and takes a system prompt and a list of tools in a `_meta` of its own."""

from quarterdeck.adapters.opening import OPENING_METHODS, Opening, read_opening
from quarterdeck.adapters.program import Program
from quarterdeck.adapters.proxy import Proxy
from quarterdeck.adapters.wire import Json, agent_info
from quarterdeck.domain.errors import KnownError

_TOOLS_SECONDS = 35  # Grok gives a server 30
# MCP tools are found with `search_tool` and called through `use_tool`.
_READ_ONLY = {
    "name": "coordinator",
    "description": "Reads the project and changes nothing in it",
    "tools": ["read_file", "list_dir", "grep", "search_tool", "use_tool"],
}


class Grok(Proxy):
    """One Grok process serves every session."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._tools: dict[str, list[str]] = {}  # by session, as Grok last listed them
        self._connected: set[str] = set()  # sessions whose MCP servers have answered or failed

    def on_request(self, method: str, params: Json) -> Json | None:
        if method == "initialize":
            return self._initialize(params)
        if method in OPENING_METHODS:
            _translate_opening(params)
            self._tools.pop(params.get("sessionId", ""), None)
            self._connected.discard(params.get("sessionId", ""))
        return None

    def on_result(self, method: str, params: Json, result: Json) -> None:
        if method == "session/prompt":
            _add_usage(result)
        elif method in OPENING_METHODS:
            self._await_tools(result.get("sessionId") or params["sessionId"], read_opening(params))

    def on_call(self, method: str, params: Json) -> None:
        if method == "_x.ai/mcp_initialized":
            self._connected.add(params["sessionId"])
        elif method == "session/update" and params["update"]["sessionUpdate"] == "available_commands_update":
            self._tools[params["sessionId"]] = params["update"]["_meta"]["tools"]

    def _await_tools(self, session: str, opening: Opening) -> None:
        """Grok answers before its MCP servers have connected, and a prompt sent then would not find their tools."""
        if opening.servers:
            self.wait_until(lambda: session in self._connected, _TOOLS_SECONDS)
        if opening.access == "read_only":
            self.wait_until(lambda: session in self._tools, _TOOLS_SECONDS)
            if session not in self._tools or set(self._tools[session]) - set(_READ_ONLY["tools"]):
                raise KnownError("adapters.LIMITS_MISSING", agent=self.program.label)

    def _initialize(self, greeting: Json) -> Json:
        answer = self.start(greeting, [])
        try:
            self.program.require_recent(str(answer["_meta"]["agentVersion"]))
            answer["agentCapabilities"]["sessionCapabilities"]["systemPrompt"] = {}
        except (LookupError, TypeError):
            self.stop()
            self.program.check_version()
            raise self.program.not_understood(str(answer)) from None
        return answer | {"agentInfo": agent_info(self.program.name, self.program.label)}


def _translate_opening(params: Json) -> None:
    opening = read_opening(params)
    params.pop("systemPrompt", None)
    meta = {"yoloMode": opening.access == "trust"} | (params.get("_meta") or {})
    if opening.system_prompt is not None:
        meta["rules"] = opening.system_prompt
    if opening.access == "read_only":
        meta |= {"agentProfile": _READ_ONLY, "yoloMode": False, "autoMode": False}
    params["_meta"] = meta


def _add_usage(result: Json) -> None:
    if usage := result.get("_meta", {}).get("usage"):
        result.setdefault("usage", {key: usage[key] for key in ("totalTokens", "inputTokens", "outputTokens")})
