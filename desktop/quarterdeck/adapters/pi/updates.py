"""Pi's events and saved messages as ACP's updates, and ACP's prompts as Pi's."""

from collections.abc import Iterator

from quarterdeck.adapters.pi import tools
from quarterdeck.adapters.pi.dialogs import text_content
from quarterdeck.adapters.pi.files import text_of
from quarterdeck.adapters.wire import Json
from quarterdeck.domain.errors import KnownError

Update = tuple[str, Json]  # its kind and its fields

_CHUNKS = {"text": "agent_message_chunk", "thinking": "agent_thought_chunk"}


def message_id(message: Json) -> str:
    """Pi's events carry no id, and the time is the same there as in the file."""
    return f"{message['role']}-{message['timestamp']}"


def _chunk(kind: str, text: str, id: str) -> Update:
    return kind, {"content": {"type": "text", "text": text}, "messageId": id}


def _call_end(id: str, tool: str, result: Json, failed: bool) -> Update:
    fields: Json = {"toolCallId": id, "status": "failed" if failed else "completed"}
    if failed or tool not in ("write", "edit"):  # their content stays the diff
        fields["content"] = [text_content(text_of(result["content"]))]
    return "tool_call_update", fields


def of_event(event: Json, current_message: str, cwd: str) -> Iterator[Update]:
    match event["type"]:
        case "message_update":
            piece = event["assistantMessageEvent"]
            if kind := _CHUNKS.get(piece["type"].removesuffix("_delta")):
                yield _chunk(kind, piece["delta"], current_message)
        case "tool_execution_start":
            call = tools.describe(event["toolCallId"], event["toolName"], event["args"], cwd)
            yield "tool_call", call | {"status": "pending"}
        case "tool_execution_update":
            if text := text_of(event["partialResult"]["content"]):
                yield "tool_call_update", {"toolCallId": event["toolCallId"], "content": [text_content(text)]}
        case "tool_execution_end":
            yield _call_end(event["toolCallId"], event["toolName"], event["result"], event["isError"])
        case "session_info_changed":
            yield "session_info_update", {"title": event.get("name")}


def of_saved(message: Json, cwd: str) -> Iterator[Update]:
    match message["role"]:
        case "user":
            yield _chunk("user_message_chunk", text_of(message["content"]), message_id(message))
        case "assistant":
            for block in message["content"]:
                if kind := _CHUNKS.get(block["type"]):
                    yield _chunk(kind, block[block["type"]], message_id(message))
                elif block["type"] == "toolCall":
                    yield "tool_call", tools.describe(block["id"], block["name"], block["arguments"], cwd)
        case "toolResult":
            yield _call_end(message["toolCallId"], message["toolName"], message, message["isError"])


def prompt_fields(blocks: list[Json]) -> Json:
    """Of Pi's commands `prompt` and `steer`."""
    texts = []
    images = []
    for block in blocks:
        match block:
            case {"type": "text", "text": text}:
                texts.append(text)
            case {"type": "image", "data": data, "mimeType": media_type}:
                images.append({"type": "image", "data": data, "mimeType": media_type})
            case {"type": "resource_link", "uri": uri}:
                texts.append(uri)
            case {"type": "resource", "resource": {"uri": uri, "text": text}}:
                texts.append(f'<attachment uri="{uri}">\n{text}\n</attachment>')
            case _:
                raise KnownError("adapters.CONTENT_UNSUPPORTED")
    return {"message": "\n\n".join(texts), "images": images}
