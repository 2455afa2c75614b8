"""The parameters of the requests that open a session and prompt it."""

import json
from base64 import b64encode
from collections.abc import Sequence
from copy import deepcopy
from functools import reduce
from urllib.parse import quote

from quarterdeck.agents.catalogue import Quirks
from quarterdeck.agents.patterns import merged
from quarterdeck.agents.session import McpServer, PromptFile, SessionSpec
from quarterdeck.domain.agents import Capabilities, Handshake
from quarterdeck.domain.attachments import attachment_kind, is_taken
from quarterdeck.domain.base import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.decoding import decode_text
from quarterdeck.system.login_shell import find_program
from quarterdeck.system.platforms import own_command


def _pairs(values: dict[str, str]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in values.items()]


def _mcp_server(server: McpServer, handshake: Handshake, path: str) -> Json:
    if server.url and handshake.capabilities.http_mcp:
        return {"type": "http", "name": server.name, "url": server.url, "headers": _pairs(server.headers)}
    if server.url:
        command = own_command("relay")
        env = {"QUARTERDECK_RELAY_URL": server.url, "QUARTERDECK_RELAY_HEADERS": json.dumps(server.headers)}
    else:
        assert server.command, "an MCP server has a url or a command"
        command = server.command
        env = server.env
    program = str(find_program(command[0], path) or command[0])  # ACP asks for an absolute path
    stdio = {"name": server.name, "command": program, "args": command[1:], "env": _pairs(env)}
    return stdio if handshake.protocol == 1 else {"type": "stdio", **stdio}


def _move_secrets(servers: list[Json], meta: Json, path: str) -> None:
    """Leaves references in place of the servers' header and variable values, and puts the values at `path`."""
    pairs = [pair for server in servers for key in ("headers", "env") for pair in server.get(key, [])]
    for number, pair in enumerate(pairs):
        variables = reduce(lambda table, key: table.setdefault(key, {}), path.split("."), meta)
        name = f"QUARTERDECK_MCP_{number}"
        variables[name] = pair["value"]
        pair["value"] = f"${{{name}}}"


def session_params(spec: SessionSpec, handshake: Handshake, quirks: Quirks, *, agent: str, path: str) -> Json:
    """What new, load, resume and fork have in common. It looks for programs on `path`, so it may block."""
    params: Json = {
        "cwd": str(spec.cwd.absolute()),
        "mcpServers": [_mcp_server(server, handshake, path) for server in spec.mcp_servers],
    }
    if spec.system_prompt is not None:
        if not handshake.capabilities.system_prompt:
            raise KnownError("agents.ACP_SYSTEM_PROMPT_UNSUPPORTED", agent=agent)
        params["systemPrompt"] = {"mode": "append", "content": [{"type": "text", "text": spec.system_prompt}]}
    meta = quirks.session_meta.get(spec.access, {})
    if quirks.sandbox_meta and spec.sandboxed and spec.access != "read_only":
        meta = quirks.sandbox_meta
    meta = deepcopy(merged(quirks.every_session_meta, meta))
    if quirks.environment_meta:
        _move_secrets(params["mcpServers"], meta, quirks.environment_meta)
    if meta:
        params["_meta"] = meta
    return params


def _file_block(file: PromptFile, takes: Capabilities, agent: str) -> Json:
    kind = attachment_kind(file.media_type)
    uri = f"attachment:///{quote(file.name)}"
    refusal = KnownError("agents.ATTACHMENT_UNSUPPORTED", agent=agent, name=file.name, kind=file.media_type)
    if not is_taken(kind, takes):
        raise refusal
    if kind in ("image", "audio"):
        return {"type": kind, "mimeType": file.media_type, "data": b64encode(file.data).decode()}
    if kind == "pdf":
        blob = b64encode(file.data).decode()
        return {"type": "resource", "resource": {"uri": uri, "mimeType": file.media_type, "blob": blob}}
    try:
        text = decode_text(file.data, name=file.name)
    except KnownError:
        raise refusal from None  # adapters drop other binary files without a word
    if takes.embedded_files:
        return {"type": "resource", "resource": {"uri": uri, "mimeType": file.media_type, "text": text}}
    return {"type": "text", "text": f"<attachment name={json.dumps(file.name)}>\n{text}\n</attachment>"}


def prompt_blocks(text: str, files: Sequence[PromptFile], takes: Capabilities, *, agent: str) -> list[Json]:
    """Raises ATTACHMENT_UNSUPPORTED, so it also serves to refuse a message before it is accepted."""
    words: list[Json] = [{"type": "text", "text": text}] if text or not files else []
    return words + [_file_block(file, takes, agent) for file in files]
