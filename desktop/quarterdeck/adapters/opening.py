"""What a client asks for when it opens a session."""

import os
from typing import NamedTuple

from quarterdeck.adapters.wire import Json
from quarterdeck.domain.errors import KnownError

OPENING_METHODS = ("session/new", "session/load", "session/resume", "session/fork")
_ACCESS = ("read_only", "ask", "edit", "trust")


class Opening(NamedTuple):
    """The part of a request that an adapter has to carry out itself."""

    cwd: str
    system_prompt: str | None
    access: str  # from `_meta.quarterdeck.access`; a mode would come too late, once the program has started
    servers: tuple[str, ...]  # the names of the client's MCP servers


def read_opening(params: Json) -> Opening:
    cwd = params["cwd"]
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise KnownError("adapters.PARAMS_INVALID", cause=f"cwd: {cwd}")
    access = ((params.get("_meta") or {}).get("quarterdeck") or {}).get("access", "ask")
    if access not in _ACCESS:
        raise KnownError("adapters.PARAMS_INVALID", cause=f"access: {access}")
    servers = tuple(server["name"] for server in params.get("mcpServers") or [])
    return Opening(cwd, _system_prompt(params.get("systemPrompt")), access, servers)


def _system_prompt(prompt: Json | None) -> str | None:
    if prompt is None:
        return None
    if prompt["mode"] != "append" or {block["type"] for block in prompt["content"]} != {"text"}:
        raise KnownError("adapters.PARAMS_INVALID", cause="systemPrompt")
    return "\n\n".join(block["text"] for block in prompt["content"])
