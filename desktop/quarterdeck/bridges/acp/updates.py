"""Turns transcript entries into ACP session updates."""

from collections.abc import Iterator

from quarterdeck.domain.base import Json
from quarterdeck.domain.entries import Entry, ToolCall
from quarterdeck.domain.requests import Request
from quarterdeck.text.i18n import tr

_MESSAGES = {"user": "user_message", "brief": "user_message", "agent": "agent_message", "thought": "agent_thought"}


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def _output(text: str) -> list[Json]:
    return [{"type": "content", "content": text_block(text)}] if text else []


def is_message(entry: Entry) -> bool:
    return entry.role in _MESSAGES


def permission_params(request: Request, title: str, version: int) -> Json:
    call = {"toolCallId": request.id, "title": title, "status": "pending", "content": _output(request.details)}
    options = [{"optionId": option.id, "name": option.name, "kind": option.kind} for option in request.options]
    if version == 1:
        return {"toolCall": call, "options": options}
    return {"title": title, "subject": {"type": "tool_call", "toolCall": call}, "options": options}


class Narrator:
    """Remembers how much of each entry a client has, so that an entry seen twice is never told twice."""

    def __init__(self, conversation: str, version: int) -> None:
        self._conversation = conversation
        self._version = version
        self._messages: dict[int, tuple[str, int]] = {}  # position: the update's kind, characters told
        self._others: dict[int, int] = {}  # position: a hash of the last update

    def id_of(self, position: int) -> str:
        return f"{self._conversation}-{position}"

    def knows(self, position: int) -> bool:
        return position in self._messages or position in self._others

    def changed(self, entry: Entry) -> Iterator[Json]:
        if is_message(entry):
            self._messages.setdefault(entry.position, (_MESSAGES[entry.role], 0))
            yield from self.grew(entry.position, 0, entry.text) or ()
        elif update := self._describe(entry):
            before, self._others[entry.position] = self._others.get(entry.position), hash(repr(update))
            if before is None and self._version == 1 and update["sessionUpdate"] == "tool_call_update":
                yield update | {"sessionUpdate": "tool_call"}
            elif before is None or (before != self._others[entry.position] and "messageId" not in update):
                yield update

    def grew(self, position: int, offset: int, text: str) -> list[Json] | None:
        """None if this is not the next part of a known message; then the whole entry is needed."""
        kind, told = self._messages.get(position, ("", -1))
        if offset > told:
            return None
        if not (new := text[told - offset :]):
            return []
        self._messages[position] = kind, told + len(new)
        return [self._chunk(kind, position, new)]

    def _chunk(self, kind: str, position: int, text: str) -> Json:
        return {"sessionUpdate": f"{kind}_chunk", "messageId": self.id_of(position), "content": text_block(text)}

    def _describe(self, entry: Entry) -> Json | None:
        if entry.tool:
            return self._tool(entry, entry.tool)
        if entry.role == "plan":
            steps = [{"content": step.text, "priority": "medium", "status": step.status} for step in entry.plan]
            if self._version == 1:
                return {"sessionUpdate": "plan", "entries": steps}
            return {"sessionUpdate": "plan_update", "plan": {"type": "items", "planId": "plan", "entries": steps}}
        if entry.role == "wake":  # a card in the window, and never the person's words
            lines = "\n".join(f"- {item.summary}" for item in entry.wake)
            return self._tool(
                entry.model_copy(update={"text": lines}), ToolCall(title=tr("bridges.wake"), status="completed")
            )
        if entry.request is None:
            remark = str(entry.phrase or entry.text)
        elif entry.request.kind == "permission":
            return None  # asked as a request
        else:
            remark = tr("bridges.answer_in_inbox", title=entry.request.title)
        return self._chunk("agent_message", entry.position, f"\n\n> {remark}\n\n")

    def _tool(self, entry: Entry, tool: ToolCall) -> Json:
        content = _output(entry.text)
        for edit in tool.edits:
            if self._version == 1 and edit.patch is None:
                content.append({"type": "diff", "path": edit.path, "oldText": edit.old, "newText": edit.new})
            else:
                content += _output(f"{edit.path}\n````\n{edit.patch or edit.new}\n````")
        return {
            "sessionUpdate": "tool_call_update",
            "toolCallId": self.id_of(entry.position),
            "title": tool.title,
            "kind": tool.kind,
            "status": "failed" if tool.status == "cancelled" and self._version == 1 else tool.status,
            "content": content,
            "locations": [{"path": path} for path in tool.paths],
            "rawInput": tool.input or None,
        }
