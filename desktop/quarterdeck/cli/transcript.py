"""A conversation's entries: fetched whole, and laid out for reading."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.terminal import columns, elide, indented, phrase, styled
from quarterdeck.domain.fences import for_reading
from quarterdeck.present.briefs import brief_heading
from quarterdeck.text.i18n import tr

_PAGE = 500
_FOLDED = ("tool", "thought")
_WORK = (*_FOLDED, "plan")
_STATUS = {"completed": "✓", "failed": "✗", "cancelled": "✗", "in_progress": "◐"}


def read_entries(cli: Cli, conversation: str, last: int | None) -> list[Json]:
    total = cli.call("conversation.entries", conversation=conversation, limit=1)["total"]
    start = 0 if last is None else max(0, total - last)
    entries: list[Json] = []
    while start < total:
        page = cli.call("conversation.entries", conversation=conversation, start=start, limit=min(_PAGE, total - start))
        if not page["entries"]:
            break
        entries += page["entries"]
        start = entries[-1]["position"] + 1
    for entry in entries:
        if cli.as_json or entry["role"] not in _FOLDED:
            _complete(cli, conversation, entry)
    return entries


def _complete(cli: Cli, conversation: str, entry: Json) -> None:
    parts = [entry["text"]]
    offset = len(entry["text"])
    while offset < entry["size"]:
        part = cli.call("conversation.body", conversation=conversation, position=entry["position"], offset=offset)
        if not part["text"]:
            break
        parts.append(part["text"])
        offset += len(part["text"])
    entry["text"] = "".join(parts)


def _line(text: str) -> str:
    return "  " + styled(elide(" ".join(text[:500].split()), (columns() or 120) - 2), "muted")


def _speech(speaker: str, style: str, entry: Json, text: str) -> str:
    files = [f"+ {each['name']}" for each in entry["attachments"]]
    heading = f"{styled(speaker, style)} {styled('#' + str(entry['position']), 'muted')}"
    return "\n".join([f"\n{heading}", *map(indented, filter(None, [text.strip(), *files, entry["details"].strip()]))])


def show_entries(entries: list[Json], agent: str) -> str:
    """The agent's folded lines are set apart from what was said to it."""
    lines = []
    for before, entry in zip([None, *entries], entries, strict=False):
        begins_work = entry["role"] in _WORK and not (before and before["role"] in (*_WORK, "agent"))
        lines.append(("\n" if begins_work else "") + _show_entry(entry, agent))
    return "\n".join(lines)


def _show_entry(entry: Json, agent: str) -> str:
    text = phrase(entry["phrase"]) or entry["text"]
    match entry["role"]:
        case "tool" if entry["tool"]:
            return _line(f"{_STATUS.get(entry['tool']['status'], '○')} {entry['tool']['title']}")
        case "thought":
            return _line(tr("cli_chat.thought", text=text))
        case "plan":
            return "\n".join(_line(f"{_STATUS.get(step['status'], '○')} {step['text']}") for step in entry["plan"])
        case "request" if request := entry["request"]:
            chosen = next((each["name"] for each in request["options"] if each["id"] == request["answer"]), None)
            outcome = chosen or request["answer"] or tr(f"cli_chat.request_{request['state']}")
            return _speech(tr("cli_chat.role_request"), "waiting", entry, f"{request['title']}\n→ {outcome}")
        case "wake":
            results = "\n".join(f"• {phrase(item['summary'])}" for item in entry["wake"])
            return _speech(tr("cli_chat.role_wake"), "muted", entry, results or for_reading(text))
        case "user":
            return _speech(tr("cli_chat.role_user"), "accent", entry, text)
        case "brief":
            return _speech(brief_heading(entry), "accent", entry, for_reading(text))
        case "error":
            return _speech(tr("cli_chat.role_error"), "failed", entry, text)
        case "agent":
            return _speech(agent, "bold", entry, text)
        case _:
            return _speech("Quarterdeck", "muted", entry, text)
