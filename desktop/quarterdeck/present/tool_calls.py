"""What a tool call is called in a transcript, and how it stands."""

import re

from quarterdeck.domain.entries import ToolCall
from quarterdeck.text.i18n import tr, tr_value

_TOOL_ICONS = {
    "read": "file-text",
    "edit": "pencil",
    "delete": "trash",
    "move": "folder",
    "search": "search",
    "execute": "terminal",
    "think": "brain",
    "fetch": "globe",
}
_OWN_TOOLS = {
    **dict.fromkeys(("start_tasks", "message_task", "cancel_task", "close_task"), "git-branch"),
    **dict.fromkeys(("list_tasks", "read_task", "list_roles"), "square-kanban"),
    **dict.fromkeys(("read_memory", "write_memory", "review_memory"), "book-open"),
    **dict.fromkeys(("ask_person", "ask_coordinator"), "message-circle-question-mark"),
    **dict.fromkeys(("read_task_file", "read_diff"), "file-text"),
    **dict.fromkeys(("judge_task", "submit_review"), "eye"),
    **dict.fromkeys(("propose_merge", "update_task"), "git-merge"),
    "read_history": "history",
    "propose_trigger": "zap",
}
_SERVER_WORDS = ("mcp", "quarterdeck", "server", "tool")


def tool_title_and_icon(call: ToolCall) -> tuple[str, str]:
    """Agents show our own tools by their bare names, with the server's before or after."""
    names = [word for word in re.split(r"__|\W+", call.title[:100]) if word and word.lower() not in _SERVER_WORDS]
    if len(names) == 1 and names[0] in _OWN_TOOLS and not call.edits:
        return tr(f"chat.own_{names[0]}"), _OWN_TOOLS[names[0]]
    return call.title or tr("chat.tool"), _TOOL_ICONS.get(call.kind, "wrench")


def tool_note(call: ToolCall) -> str:
    if call.permission == "refused" or (call.permission == "allowed" and call.status == "completed"):
        return tr(f"chat.request_{call.permission}")
    return "" if call.status == "completed" else tr_value("chat.tool_", call.status)
