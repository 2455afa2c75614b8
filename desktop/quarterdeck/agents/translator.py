"""Turns `session/update` of either version into our own updates."""

from typing import Literal

from quarterdeck.agents.catalogue import Quirks
from quarterdeck.agents.meter import Meter
from quarterdeck.agents.options import Options
from quarterdeck.agents.patterns import dig, matches
from quarterdeck.agents.tool_calls import ToolCalls, block_text, string
from quarterdeck.agents.turn import Turn
from quarterdeck.domain.agents import SlashCommand
from quarterdeck.domain.base import Json, Phrase
from quarterdeck.domain.entries import PlanStep
from quarterdeck.domain.fences import shortened
from quarterdeck.domain.limits import INLINE_BODY_BYTES
from quarterdeck.domain.titles import tidy_title
from quarterdeck.domain.updates import (
    BackgroundUpdate,
    CommandsUpdate,
    ForkPoint,
    Notice,
    OptionsUpdate,
    PlanUpdate,
    Text,
    TitleUpdate,
    ToolUpdate,
    Update,
    UsageUpdate,
)

Role = Literal["agent", "thought", "user"]
_MESSAGES: dict[str, Role] = {"agent_message": "agent", "agent_thought": "thought", "user_message": "user"}
_CHUNKS = {f"{kind}_chunk": role for kind, role in _MESSAGES.items()}
_NOTICE_CHARACTERS = 10_000
_OF_NO_USE = {"replay_complete", "prompt_suggestions_update", "compaction_summary_chunk"}


def read_commands(commands: list[Json]) -> CommandsUpdate:
    return CommandsUpdate(
        [
            SlashCommand(
                name=item["name"], description=item.get("description") or "", hint=dig(item, "input.hint") or ""
            )
            for item in commands
        ]
    )


def whole_messages(updates: list[Update]) -> list[Update]:
    """The conversation among `updates`, with one `Text` for each message."""
    history: list[Update] = []
    for update in updates:
        last = history[-1] if history else None
        if isinstance(update, Text):
            if isinstance(last, Text) and (last.role, last.message_id) == (update.role, update.message_id):
                last.text = update.text if update.replace else last.text + update.text
            else:
                history.append(update)
        elif isinstance(update, ToolUpdate | PlanUpdate | ForkPoint):
            history.append(update)
    return [update for update in history if not isinstance(update, Text) or update.text]


def _plan(plan: Json) -> PlanUpdate:
    steps = [plan | {"status": "pending"}] if plan.get("type") == "markdown" else plan["entries"]
    return PlanUpdate(
        [PlanStep(text=shortened(step["content"], INLINE_BODY_BYTES), status=step["status"]) for step in steps]
    )


class Translator:
    """Gathers updates until they are taken, joining neighbouring chunks of one message."""

    def __init__(self, agent: str) -> None:
        self.quirks = Quirks()
        self.options = Options()
        self.calls = ToolCalls()
        self.meter = Meter()
        self.turn: Turn | None = None
        # "replay" drops history, of which our transcript is the record; "import" keeps it, the person's side too.
        self.phase: Literal["live", "replay", "import"] = "live"
        self.limit_ends = 0.0
        self._agent = agent
        self._busy = False
        self._ready: list[Update] = []
        self._text: Text | None = None
        self._pieces: list[str] = []

    @property
    def has_background_work(self) -> bool:
        return self._busy

    def take(self) -> list[Update]:
        self._end_text()
        ready = self._ready
        self._ready = []
        return ready

    def add(self, update: Update) -> None:
        self._end_text()
        self._ready.append(update)

    def title(self, text: str) -> str:
        return tidy_title(text.removeprefix(self.quirks.archived_prefix))

    def read(self, update: Json) -> None:
        """Raises LookupError, TypeError, AttributeError or ValueError for what it cannot understand."""
        kind = update["sessionUpdate"]
        if role := _CHUNKS.get(kind):
            self._chunk(role, block_text(update["content"]), string(update.get("messageId")))
            return
        if self.turn and matches(self.quirks.failed_turn, update):
            self.turn.failure = self.turn.failure or ""
        if matches(self.quirks.limit_reached, update):
            self.limit_ends = float(dig(update, self.quirks.limit_resets) or 0)
        translated = None if kind in _OF_NO_USE else self._translate(kind, update)
        if isinstance(translated, ToolUpdate | PlanUpdate | Notice) and self.phase == "replay":
            return
        if isinstance(translated, ToolUpdate) and self.turn:
            self.turn.answered = True
        if translated:
            self.add(translated)

    def _keeps(self, role: Role, text: str) -> bool:
        if turn := self.turn:
            if role == "user":
                turn.accepted = True
            else:
                turn.answered = True
                if turn.failure is not None:
                    turn.failure += text
                    return False  # it reaches the person as the turn's error
        return self.phase == "import" or (self.phase == "live" and role != "user")

    def _chunk(self, role: Role, text: str, message_id: str | None) -> None:
        if not text or not self._keeps(role, text):
            return
        if self._text is None or self._text.role != role or self._text.message_id != message_id:
            self._end_text()
            self._text = Text(role, "", message_id)
        self._pieces.append(text)

    def _end_text(self) -> None:
        if self._text:
            self._text.text = "".join(self._pieces)
            self._ready.append(self._text)
            self._text = None
            self._pieces = []

    def _translate(self, kind: str, update: Json) -> Update | None:
        match kind:
            case "agent_message" | "agent_thought" | "user_message":
                role = _MESSAGES[kind]
                text = "".join(map(block_text, update.get("content") or []))
                if self._keeps(role, text) and "content" in update:
                    return Text(role, text, string(update.get("messageId")), replace=True)
            case "tool_call" | "tool_call_update":
                return self.calls.change(update)
            case "tool_call_content_chunk":
                return self.calls.add_content(update)
            case "terminal_update" | "terminal_output_chunk":
                return self.calls.terminal(update)
            case "plan" | "plan_update":
                return _plan(update.get("plan", update))
            case "plan_removed":
                return PlanUpdate([])
            case "available_commands_update":
                return read_commands(update["availableCommands"])
            case "config_option_update":
                self.options.read(update)
                return OptionsUpdate(self.options.all)
            case "current_mode_update":
                self.options.note("mode", str(update["currentModeId"]))
                return OptionsUpdate(self.options.all)
            case "session_info_update":
                if title := self.title(update.get("title") or ""):
                    return TitleUpdate(title)
            case "usage_update":
                cost = dig(update, "cost.amount")
                currency = string(dig(update, "cost.currency"))
                cost = None if cost is None else float(cost)
                inherited = cost is not None and self.meter.is_inherited_cost()
                return UsageUpdate(int(update["used"]), int(update["size"]), cost, currency, inherited)
            case "state_update":
                return self._state(update)
            case "cursor_update":
                return self._cursor(update)
            case "notice":
                text = "\n".join(filter(None, [update["title"], update.get("description")]))
                return Notice(Phrase.of("agents.notice", agent=self._agent, text=shortened(text, _NOTICE_CHARACTERS)))
            case "compaction_update":
                if update.get("status") == "completed":
                    return Notice(Phrase.of("agents.compacted", agent=self._agent))
            case _:
                raise LookupError(kind)
        return None

    def _state(self, state: Json) -> Update | None:
        if self.turn:
            self.turn.on_state(state)
        in_turn = self.turn is not None and not self.turn.idle.done()
        working = state.get("state") in ("running", "requires_action")
        busy = bool(state.get("background")) or (working and not in_turn)
        changed = busy != self._busy
        self._busy = busy
        return BackgroundUpdate(busy) if changed else None

    def _cursor(self, cursor: Json) -> Update | None:
        if dig(cursor, "capabilities.fork") is None:
            return None
        if not self.turn:
            return ForkPoint(str(cursor["cursorId"])) if self.phase == "import" else None
        side = dig(cursor, "anchor.position")
        before_what = dig(cursor, "anchor.type")
        # v1 gives the person's message no id, so there the place is "after" the previous turn's last entry.
        if (side == "before" and before_what == "user_message") or (side == "after" and not self.turn.answered):
            return ForkPoint(str(cursor["cursorId"]))
        return None
