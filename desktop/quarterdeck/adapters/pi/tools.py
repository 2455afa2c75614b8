"""Pi's tools: the MCP servers that it is given, how a call looks in ACP, and which calls need no permission."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from quarterdeck.adapters.wire import Json

READING_TOOLS = ("read", "grep", "find", "ls")
_KINDS = {
    "read": "read",
    "grep": "search",
    "find": "search",
    "ls": "search",
    "write": "edit",
    "edit": "edit",
    "bash": "execute",
    "powershell": "execute",
}
# A server in the person's own `mcp.json` would replace one of the client's that had the same name.
_SERVER_PREFIX = "acp_"
_CLIENTS_TOOL = f"mcp__{_SERVER_PREFIX}"
CLIENTS_TOOLS = f"{_CLIENTS_TOOL}*"
_CALL_SECONDS = 24 * 3600  # a tool may wait for the person; Pi's default is a minute
_OLD_TEXT_BYTES = 1_000_000
_OTHER_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


def mcp_servers(servers: list[Json]) -> Json:
    """ACP's list, as `registerMcpServer` takes each."""
    return {_SERVER_PREFIX + re.sub(r"[^A-Za-z0-9_]", "_", server["name"]): _mcp_server(server) for server in servers}


def _mcp_server(server: Json) -> Json:
    common = {"exposure": "direct", "timeout": _CALL_SECONDS}
    if "url" in server:
        return common | {"url": server["url"], "headers": _literals(server.get("headers") or [])}
    return common | {"command": server["command"], "args": server["args"], "env": _literals(server.get("env") or [])}


def _literals(pairs: list[Json]) -> dict[str, str]:
    """Pi would expand `$NAME`, and run a value that starts with `!`."""
    return {pair["name"]: re.sub(r"\$|^!", r"$\g<0>", pair["value"]) for pair in pairs}


def describe(id: str, tool: str, arguments: object, cwd: str) -> Json:
    """The call as ACP has it. Its arguments are the model's, and may not fit the tool."""
    given = arguments if isinstance(arguments, dict) else {}
    kind = _KINDS.get(tool, "other")
    call: Json = {"toolCallId": id, "title": tool, "kind": kind, "rawInput": arguments}
    if tool.startswith(_CLIENTS_TOOL):
        call["title"] = call["name"] = "mcp__" + tool.removeprefix(_CLIENTS_TOOL)
    elif kind == "execute":
        call["title"] = str(given.get("command") or tool)
    elif kind != "other":
        path = str(given.get("path") or ".")
        call["title"] = f"{tool} {given.get('pattern') or path}"
        call["locations"] = [{"path": _resolved(path, cwd)}]
    return call


def diffs(call: Json) -> list[Json]:
    """Of a call that is about to run."""
    if call["kind"] != "edit":
        return []
    path = call["locations"][0]["path"]
    given = call["rawInput"]
    edits = given.get("edits") or [{"oldText": _present_text(path), "newText": given.get("content", "")}]
    return [{"type": "diff", "path": path, "oldText": edit["oldText"], "newText": edit["newText"]} for edit in edits]


def _present_text(path: str) -> str | None:
    try:
        is_small = os.path.isfile(path) and os.path.getsize(path) <= _OLD_TEXT_BYTES
        return Path(path).read_text(encoding="utf-8") if is_small else None
    except (OSError, ValueError):
        return None


def _resolved(path: str, cwd: str) -> str:
    """As Pi's tools read it, so that the file which is judged is the file which is used."""
    path = _OTHER_SPACES.sub(" ", path).removeprefix("@")
    if path == "~" or path.startswith(("~/", f"~{os.sep}")):
        path = os.path.expanduser(path)
    elif path.startswith("file://"):
        path = unquote(urlsplit(path).path)
    return os.path.normpath(os.path.join(cwd, path))


def is_free(call: Json, access: str, cwd: str) -> bool:
    """Whether the call may run without a question."""
    if access == "trust":
        return True
    if "locations" not in call or (call["kind"] == "edit" and access != "edit"):
        return False
    file = Path(os.path.realpath(call["locations"][0]["path"]))
    folder = os.path.realpath(cwd)
    if not file.is_relative_to(folder):
        return False
    # Hooks and extensions in these would run later, with no question.
    is_protected = not {".git", ".pi"}.isdisjoint(part.lower() for part in file.relative_to(folder).parts)
    return call["kind"] != "edit" or not is_protected
