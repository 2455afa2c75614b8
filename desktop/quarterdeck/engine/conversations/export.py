"""A transcript as Markdown."""

import os
import re

from quarterdeck.domain.entries import Entry
from quarterdeck.domain.secrets import secret_values, without_values
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.presets import ToolServerRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.i18n import tr


def as_markdown(tx: Tx, row: ConversationRow, agents_variables: list[dict[str, str]]) -> str:
    transcript = Transcript(tx, row.id)
    parts = [f"# {row.title or tr('export.untitled')}"]
    speaker = ""
    position = 0
    while page := transcript.page(position, 500):
        position = page[-1].position + 1
        for entry in page:
            heading = tr(f"export.{entry.role}") if entry.role in ("user", "brief", "wake") else row.agent
            if heading != speaker and entry.role not in ("notice", "error"):
                speaker = heading
                parts.append(f"## {heading}")
            parts += _blocks(entry, transcript.body(entry))
    return without_values("\n\n".join(filter(None, parts)) + "\n", _known_keys(tx, agents_variables))


def _known_keys(tx: Tx, agents_variables: list[dict[str, str]]) -> set[str]:
    """An export gets shared, and an agent that ran `env` has put these into its transcript."""
    tables = [os.environ, *agents_variables, *(row.secrets for row in tx.all(ToolServerRow))]
    return {value for table in tables for value in secret_values(table)}


def _blocks(entry: Entry, body: str) -> list[str]:
    if call := entry.tool:
        edits = [f"{edit.path}\n{edit.patch or edit.new}" for edit in call.edits]
        return [_quoted(call.title), *map(_code, [call.input, *edits, body])]
    if entry.role == "plan":
        return ["\n".join(f"- [{'x' if step.status == 'completed' else ' '}] {step.text}" for step in entry.plan)]
    if request := entry.request:
        chosen = next((option.name for option in request.options if option.id == request.answer), request.answer)
        return [_quoted(f"{request.title} → {chosen or tr('export.unanswered')}")]
    if entry.role in ("user", "agent"):
        return [body, *(_quoted(tr("export.attachment", name=each.name)) for each in entry.attachments)]
    if entry.role in ("brief", "wake"):
        return [_code(body)]
    return [_quoted(str(entry.phrase) if entry.phrase else body), _code(entry.details)]


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _code(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}" if text.strip() else ""
