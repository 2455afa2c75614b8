"""`initialize`, in both versions."""

from typing import Any

from quarterdeck import __version__
from quarterdeck.agents.patterns import dig
from quarterdeck.domain.agents import Capabilities, Handshake, SignInMethod
from quarterdeck.domain.base import Json

NEWEST_PROTOCOL = 2
PROTOCOL_VARIABLE = "QUARTERDECK_ACP_PROTOCOL"  # set to 1 for an agent, it is offered nothing newer


def greeting(protocol: int) -> Json:
    """An agent may answer an offer of v2 with v1, so that offer holds the fields of both."""
    info = {"name": "quarterdeck", "title": "Quarterdeck", "version": __version__}
    forms: Json = {"form": {}, "url": {}}
    params: Json = {
        "protocolVersion": protocol,
        "clientInfo": info,
        "clientCapabilities": {
            "fs": {"readTextFile": True, "writeTextFile": True},
            "auth": {"terminal": True},
            "elicitation": forms,
            "session": {"configOptions": {"boolean": {}}, "notices": {}, "cursors": {}},
        },
    }
    if protocol >= 2:
        params |= {"info": info, "capabilities": {"auth": {"terminal": {}}, "elicitation": forms}}
    return params


def _present(value: Any) -> bool:
    return value is not None and value is not False  # `{}` says yes


def _capabilities(protocol: int, answer: Json) -> Capabilities:
    if protocol == 1:
        agent = answer.get("agentCapabilities")
        session, prompt, mcp = (dig(agent, f"{part}Capabilities") for part in ("session", "prompt", "mcp"))
        load = dig(agent, "loadSession")
        resume = dig(session, "resume")
        listing = dig(session, "list")
    else:
        agent = answer.get("capabilities")
        session = dig(agent, "session")
        prompt = dig(session, "prompt")
        mcp = dig(session, "mcp")
        load = resume = listing = session  # the baseline of v2, where a resume can replay
    return Capabilities(
        system_prompt=_present(dig(session, "systemPrompt")),
        title=_present(dig(session, "title")),
        fork=_present(dig(session, "fork")),
        fork_at_message=_present(dig(session, "fork")),
        sign_in_status=_present(dig(agent, "auth.status")),
        load=_present(load),
        resume=_present(resume),
        list_sessions=_present(listing),
        delete=_present(dig(session, "delete")),
        images=_present(dig(prompt, "image")),
        audio=_present(dig(prompt, "audio")),
        embedded_files=_present(dig(prompt, "embeddedContext")),
        http_mcp=_present(dig(mcp, "http")),
        steering=dig(answer, "_meta.steering.supported") is True,
    )


def _sign_in_method(method: Json, command: list[str]) -> SignInMethod:
    in_terminal = None
    if method.get("type") == "terminal":
        variables = method.get("env") or {}
        if isinstance(variables, list):
            variables = {variable["name"]: variable["value"] for variable in variables}
        prefix = ["env", *(f"{name}={value}" for name, value in variables.items())] if variables else []
        in_terminal = [*prefix, *command, *(method.get("args") or [])]
    return SignInMethod(
        id=method.get("methodId") or method["id"],
        name=method["name"],
        description=method.get("description") or "",
        command=in_terminal,
    )


def read_handshake(answer: Json, command: list[str]) -> Handshake:
    protocol = answer["protocolVersion"]
    if protocol == 2 and "info" not in answer and "capabilities" not in answer:
        protocol = 1  # some agents echo whatever version they are offered
    info = answer.get("info") or answer.get("agentInfo") or {}
    return Handshake(
        protocol=protocol,
        program=info.get("name") or "",
        version=str(info.get("version") or ""),
        capabilities=_capabilities(protocol, answer),
        sign_in=[_sign_in_method(method, command) for method in answer.get("authMethods") or []],
    )
