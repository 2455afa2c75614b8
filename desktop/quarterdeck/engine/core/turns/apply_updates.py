"""Applies an agent's updates to its conversation. Keeps no state of its own, so a failed write can be repeated."""

import os
from collections.abc import Iterable
from functools import cached_property

from quarterdeck.domain import updates as reported
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Context
from quarterdeck.domain.entries import FileEdit, ToolCall
from quarterdeck.domain.events import CommandsChanged
from quarterdeck.domain.fences import shortened
from quarterdeck.domain.limits import INLINE_BODY_BYTES
from quarterdeck.domain.titles import title_from_agent
from quarterdeck.engine.core.spending import record_cost
from quarterdeck.store.entries import Transcript
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.transaction import Tx

_OVER = ("completed", "failed", "cancelled")
_ACTIVITY_CHARACTERS = 120
_ACTIVITY_SECONDS = 30  # finer than this would put an event in the log for every few chunks


def apply_updates(tx: Tx, conversation: str, updates: Iterable[reported.Update]) -> None:
    query = "SELECT turn, turn_start, active_at FROM conversations WHERE id = ?"
    facts = tx.sql(query, conversation).fetchone()
    if facts is None:
        return
    turn, turn_start, active_at = facts
    applier = _Applier(tx, conversation, turn_start)
    for update in updates:
        applier.take(update)
    if applier.wrote and turn == "idle":
        applier.row.unread = True
    if applier.wrote and tx.now - active_at > _ACTIVITY_SECONDS:
        applier.row.active_at = tx.now


def close_tool_calls(tx: Tx, row: ConversationRow) -> None:
    """Calls that a dead or stopped turn left open must not look as if they still ran."""
    transcript = Transcript(tx, row.id)
    for entry in transcript.of_roles("tool", start=row.turn_start):
        if entry.tool and entry.tool.status not in _OVER:
            entry.tool.status = "cancelled"
            transcript.save(entry)


class _Applier:
    def __init__(self, tx: Tx, conversation: str, turn_start: int) -> None:
        self._tx = tx
        self._id = conversation
        self._turn_start = turn_start
        self._transcript = Transcript(tx, conversation)
        self.wrote = False

    @cached_property
    def row(self) -> ConversationRow:
        """Loaded only when needed: plain streaming never touches it."""
        return self._tx.conversation(self._id)

    def take(self, update: reported.Update) -> None:
        match update:
            case reported.Text():
                self._text(update)
            case reported.ToolUpdate():
                self._tool(update)
            case reported.PlanUpdate():
                self._plan(update)
            case reported.TitleUpdate(title):
                self._title(title_from_agent(title))
            case reported.OptionsUpdate(options):
                self.row.options = options
            case reported.CommandsUpdate(commands):
                self.row.commands = commands
                self._tx.signals.append(CommandsChanged(conversation=self._id, commands=commands))
            case reported.Notice(phrase):
                self._transcript.note(phrase)
            case reported.ForkPoint(point):
                query = "UPDATE messages SET fork_point = ? WHERE state = 'sending' AND conversation = ?"
                self._tx.sql(query, point, self._id)
            case reported.UsageUpdate():
                self.row.context = Context(used=update.context_used, size=update.context_size)
                record_cost(self._tx, self.row, update)

    def _note_activity(self, activity: Phrase) -> None:
        if self.row.kind != "coordinator":  # it has no card while it works
            self.row.activity = activity

    def _title(self, title: str) -> None:
        if not self.row.title_fixed:
            self.row.title = title or self.row.title
        elif title != self.row.title:  # the agent's own title has overwritten ours, so send ours again
            self.row.title_unsent = True

    def _text(self, update: reported.Text) -> None:
        key = f"{update.role}:{update.message_id or ''}"
        last = len(self._transcript) - 1
        if update.replace and update.message_id and (position := self._transcript.position_of(key)) is not None:
            self._transcript.save(self._transcript.get(position), update.text)
        elif not update.text:
            return
        elif not update.replace and self._transcript.key_at(last) == key:
            self._transcript.grow(last, update.text)
        else:
            self._transcript.add(update.role, update.text, key=key)
            self._note_activity(Phrase.of("lanes.thinking" if update.role == "thought" else "lanes.writing"))
        self.wrote = True

    def _plan(self, update: reported.PlanUpdate) -> None:
        position = self._transcript.position_of("plan")
        if position is None or position < self._turn_start:
            self._transcript.add("plan", key="plan", plan=update.steps)
        else:
            self._transcript.save(self._transcript.get(position).model_copy(update={"plan": update.steps}))
        self.wrote = True

    def _tool(self, update: reported.ToolUpdate) -> None:
        key = f"tool:{update.id}"
        position = self._transcript.position_of(key)
        entry = None if position is None else self._transcript.get(position)
        # Some agents number their calls afresh in each turn.
        if entry and entry.position < self._turn_start and update.title and entry.tool and entry.tool.status in _OVER:
            entry = None
        call = _changed(entry.tool if entry and entry.tool else ToolCall(), update)
        if entry is None:
            entry = self._transcript.add("tool", update.output or "", key=key, tool=call)
        elif call != entry.tool or update.output is not None:
            self._transcript.save(entry.model_copy(update={"tool": call}), update.output)
        if update.title and call.title:
            self._note_activity(_doing(call, self.row.folder))
        if update.more_output:
            self._transcript.grow(entry.position, update.more_output)
        self.wrote = True


def _doing(call: ToolCall, folder: str | None) -> Phrase:
    title = call.title.replace(f"{folder}{os.sep}", "") if folder else call.title
    return Phrase.of("lanes.using_tool", title=" ".join(title.split())[:_ACTIVITY_CHARACTERS], kind=call.kind)


def _changed(call: ToolCall, update: reported.ToolUpdate) -> ToolCall:
    fields = {name: value for name in ToolCall.model_fields if (value := getattr(update, name, None)) is not None}
    call = call.model_copy(update=fields)
    call.title = shortened(call.title, 2000)
    call.input = shortened(call.input, INLINE_BODY_BYTES)
    call.edits = [_bounded(edit) for edit in call.edits]
    return call


def _bounded(edit: FileEdit) -> FileEdit:
    texts = {name: text for name in ("old", "new", "patch") if (text := getattr(edit, name))}
    return edit.model_copy(update={name: shortened(text, INLINE_BODY_BYTES) for name, text in texts.items()})
