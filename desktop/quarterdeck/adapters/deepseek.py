"""DeepSeek Harness speaks ACP, and takes its system prompt and its limits when its process starts."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from quarterdeck.adapters.opening import OPENING_METHODS, Opening, read_opening
from quarterdeck.adapters.program import Program
from quarterdeck.adapters.proxy import Proxy
from quarterdeck.adapters.wire import PROTOCOL, Json, agent_info
from quarterdeck.domain.errors import KnownError
from quarterdeck.text.assets import asset

# It asks whenever the model wants more than its sandbox allows.
_PRESETS = {"read_only": "read-only", "ask": "read-only", "edit": "workspace-write", "trust": "danger-full-access"}
# Our plugin refuses their tools, so the model is not offered them. `tool-fs` also has `read`, and stays.
_OFF_WHEN_READ_ONLY = (
    "tool-bash",
    "tool-pwsh",
    "tool-jobs",
    "tool-subagent",
    "tool-subagent-fork",
    "tool-subagent-control",
    "tool-subagent-list-agents",
    "tool-workflow",
    "tool-goal",
    "tool-web",
)
_KINDS = {
    "bash": "execute",
    "pwsh": "execute",
    "write": "edit",
    "edit": "edit",
    "read": "read",
    "read_image": "read",
    "glob": "search",
    "grep": "search",
    "web_search": "search",
    "web_fetch": "fetch",
}
_CAPABILITIES = {
    "mcpCapabilities": {"http": True},
    "sessionCapabilities": {"close": {}, "list": {}, "resume": {}, "systemPrompt": {}},
    "auth": {"status": {}},
}


class DeepSeek(Proxy):
    """Starts the harness once a session says how. Its later sessions must ask for the same."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        os.environ.setdefault("DSH_HOME", str(Path.home() / ".dsh"))  # its Python package has no default
        self._greeting: Json = {}
        self._started_for: Opening | None = None
        self._in_use = False

    def on_request(self, method: str, params: Json) -> Json | None:
        if method == "initialize":
            self._greeting = params
            info = agent_info(self.program.name, self.program.label)
            return {"protocolVersion": PROTOCOL, "agentInfo": info, "agentCapabilities": _CAPABILITIES}
        if method == "auth/status":
            self.program.check_version()
            return {"state": "unknown"}  # it looks for its key only when it is given work
        if method in OPENING_METHODS:
            self._start_for(read_opening(params))
            params.pop("systemPrompt", None)
        elif self._started_for is None:
            self._start_for(Opening(os.getcwd(), None, "ask", ()))
        return None

    def on_result(self, method: str, params: Json, result: Json) -> None:
        if method in OPENING_METHODS:
            self._in_use = True

    def on_call(self, method: str, params: Json) -> None:
        if method == "session/update" and params["update"]["sessionUpdate"] == "tool_call":
            assert self._started_for
            _describe(params["update"], self._started_for.cwd)

    def _start_for(self, opening: Opening) -> None:
        if opening == self._started_for:
            return
        if self._in_use:
            raise KnownError("adapters.SETTINGS_FIXED", agent=self.program.label)
        self._started_for = None
        with TemporaryDirectory(prefix="quarterdeck-") as folder:
            loaded_mark = Path(folder, "loaded")
            patch = Path(folder, "patch.yml")
            patch.write_text(json.dumps(_patch(opening, loaded_mark), ensure_ascii=False), encoding="utf-8")
            self.start(self._greeting, ["--patch", str(patch)], opening.cwd)
            if not loaded_mark.exists():
                self.stop()
                self.program.check_version()
                raise KnownError("adapters.LIMITS_MISSING", agent=self.program.label)
        self._started_for = opening


def _patch(opening: Opening, loaded_mark: Path) -> list[Json]:
    """Changes to the harness's list of plugins. It reads YAML, of which JSON is a part."""
    config: Json = {
        "systemPrompt": opening.system_prompt,
        "preset": _PRESETS[opening.access],
        "loadedMark": str(loaded_mark),
    }
    # After a change of folder, a relative path in a permission request would name another file than it seems to.
    rows: list[Json] = [{"id": "tool-working-directory", "disabled": True}]
    if opening.access == "read_only":
        config["toolPrefixes"] = [f"mcp__{server}__" for server in opening.servers]
        rows += [{"id": plugin, "disabled": True} for plugin in _OFF_WHEN_READ_ONLY]
    plugin = {"id": "quarterdeck", "name": asset("resources/agents/deepseek-plugin.mjs").as_uri(), "config": config}
    return [*rows, {"insert": [plugin]}]


def _describe(call: Json, cwd: str) -> None:
    """It gives every call the kind `other` and its tool's name as a title, from which no rule could be made."""
    tool = call["title"]
    arguments = call.get("rawInput") or {}
    call["name"] = tool
    call["kind"] = _KINDS.get(tool, "other")
    if call["kind"] == "execute":
        call["title"] = arguments["command"]
    elif call["kind"] in ("read", "edit"):
        call["title"] = f"{tool} {arguments['file_path']}"
        path = os.path.normpath(os.path.join(cwd, os.path.expanduser(arguments["file_path"])))
        call["locations"] = [{"path": path}]
        if call["kind"] == "edit":
            new = arguments["content" if tool == "write" else "new_string"]
            call["content"] = [{"type": "diff", "path": path, "oldText": arguments.get("old_string"), "newText": new}]
