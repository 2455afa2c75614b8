"""Answers the questions of Pi's extensions: our own, before each tool call, and the person's."""

import json

from quarterdeck.adapters.pi import tools
from quarterdeck.adapters.pi.client import Client
from quarterdeck.adapters.wire import Json
from quarterdeck.text.i18n import tr

DIALOGS = ("confirm", "select", "input", "editor")
_GATE = "quarterdeck/permission"


async def reply_to(dialog: Json, client: Client, session_id: str, access: str, cwd: str) -> Json:
    """The fields of Pi's `extension_ui_response`."""
    if dialog["method"] != "confirm":
        return await _fill_in(dialog, client, session_id)
    if dialog["title"] != _GATE:
        call = {"toolCallId": dialog["id"], "title": dialog["title"], "content": [text_content(dialog["message"])]}
        return {"confirmed": await _permit(call, client, session_id)}
    asked = json.loads(dialog["message"])
    call = tools.describe(asked["id"], asked["tool"], asked["input"], cwd)
    if access == "read_only" and asked["tool"] not in tools.READING_TOOLS and "name" not in call:
        return {"confirmed": False}  # an extension has turned on a tool that `--tools` left out
    if diffs := tools.diffs(call):
        call["content"] = diffs
        client.update(session_id, "tool_call_update", call)
    allowed = tools.is_free(call, access, cwd) or await _permit(call, client, session_id)
    if allowed:
        client.update(session_id, "tool_call_update", {"toolCallId": asked["id"], "status": "in_progress"})
    return {"confirmed": allowed}


def text_content(text: str) -> Json:
    return {"type": "content", "content": {"type": "text", "text": text}}


async def _permit(call: Json, client: Client, session_id: str) -> bool:
    options = [
        {"optionId": "allow", "name": tr("adapters.allow"), "kind": "allow_once"},
        {"optionId": "reject", "name": tr("adapters.reject"), "kind": "reject_once"},
    ]
    request = {"sessionId": session_id, "toolCall": call, "options": options}
    outcome = (await client.connection.send_request("session/request_permission", request))["outcome"]
    return bool(outcome["outcome"] == "selected" and outcome["optionId"] == "allow")


async def _fill_in(dialog: Json, client: Client, session_id: str) -> Json:
    if not client.takes("elicitation", "form"):
        return {"cancelled": True}
    field: Json = {"type": "string", "title": dialog["title"]}
    if "options" in dialog:
        field["enum"] = dialog["options"]
    if "prefill" in dialog:
        field["default"] = dialog["prefill"]
    schema = {"type": "object", "properties": {"value": field}, "required": ["value"]}
    request = {"sessionId": session_id, "mode": "form", "message": dialog["title"], "requestedSchema": schema}
    answer = await client.connection.send_request("elicitation/create", request)
    return {"value": answer["content"]["value"]} if answer["action"] == "accept" else {"cancelled": True}
