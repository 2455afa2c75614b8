"""Grok Build speaks ACP, and takes a system prompt and a list of tools in a `_meta` of its own."""

from quarterdeck.adapters.opening import OPENING_METHODS, read_opening
from quarterdeck.adapters.proxy import Proxy
from quarterdeck.adapters.wire import Json, agent_info

# MCP tools are found with `search_tool` and called through `use_tool`.
_READ_ONLY = {
    "name": "coordinator",
    "description": "Reads the project and changes nothing in it",
    "tools": ["read_file", "list_dir", "grep", "search_tool", "use_tool"],
}


class Grok(Proxy):
    """One Grok process serves every session."""

    def on_request(self, method: str, params: Json) -> Json | None:
        if method == "initialize":
            return self._initialize(params)
        if method in OPENING_METHODS:
            _translate_opening(params)
        return None

    def on_answer(self, method: str, answer: Json) -> None:
        if method == "session/prompt" and "result" in answer:
            _add_usage(answer["result"])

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
