"""How each kind of entry looks."""

from collections.abc import Callable
from functools import partial
from textwrap import dedent
from typing import Any, Protocol, get_args

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QWidget

from quarterdeck.domain.diffs import ReviewDraft
from quarterdeck.domain.entries import Attachment, Entry, Role, ToolCall, WakeItem
from quarterdeck.domain.fences import for_reading, is_from_engine
from quarterdeck.domain.requests import Request
from quarterdeck.present.briefs import brief_heading
from quarterdeck.present.code import patch_of
from quarterdeck.present.markdown import plain_html
from quarterdeck.present.plain_text import as_terminal_shows, one_line
from quarterdeck.present.requests import request_outcome
from quarterdeck.present.tool_calls import tool_note, tool_title_and_icon
from quarterdeck.text.i18n import tr
from quarterdeck.ui.chat.blocks import (
    ICON_ROOM,
    Block,
    BubbleBlock,
    LineBlock,
    Target,
    TextBlock,
    TimeBlock,
    WidgetBlock,
)
from quarterdeck.ui.chat.pieces import cut_plain
from quarterdeck.ui.chat.prose import Prose, code_blocks
from quarterdeck.ui.widgets.times import moment

_STEP_LOOKS = {"completed": ("circle-check", "success", "muted"), "in_progress": ("circle-dot", "accent", "text")}
_WAKE_ICONS = {"question": "message-circle-question-mark", "trigger": "zap", "overlap": "triangle-alert"}
_SHORT_BRIEF = 1500  # characters; a longer one starts folded
_GAP = 8


class EntryActions(Protocol):
    """What the parts of an entry do. `row` is the entry's place in the transcript."""

    def toggle(self, row: int) -> None: ...
    def toggle_run(self, row: int) -> None: ...
    def copy_entry(self, row: int) -> None: ...
    def edit(self, row: int) -> None: ...
    def can_edit(self, row: int) -> bool: ...
    def show_more(self, row: int) -> None: ...
    def open_attachment(self, row: int, attachment: Attachment) -> None: ...
    def open_conversation(self, conversation: str) -> None: ...
    def card_for(self, request: Request) -> QWidget: ...


def starts_unfolded(entry: Entry) -> bool:
    if entry.phrase and entry.phrase.key == "forks.from_summary":
        return len(entry.details) <= _SHORT_BRIEF
    return entry.role == "brief" and len(entry.text) <= _SHORT_BRIEF and not is_from_engine(entry.text)


def _plain(text: str, **look: Any) -> list[Block]:
    return [TextBlock(html=partial(plain_html, part), source=part, **look) for part in cut_plain(text)]


def _time_of(entry: Entry) -> str:
    return moment(entry.at) if entry.at else ""


def _bubble(text: str, **look: Any) -> list[Block]:
    return [BubbleBlock(html=partial(plain_html, part), source=part, **look) for part in cut_plain(text)]


def _review_bubble(review: ReviewDraft) -> list[Block]:
    blocks = _bubble(tr("chat.review_with_comments", count=len(review.comments)), font="strong")
    blocks += _bubble(review.summary)
    for comment in review.comments:
        place = f"{comment.path}:{comment.line}"
        blocks.append(BubbleBlock(html=lambda: "", font="small"))  # an empty line
        blocks += _bubble(tr("chat.before_the_change", place=place) if comment.side == "old" else place, font="mono")
        blocks += _bubble(dedent(comment.quote), font="mono", tone="muted")
        blocks += _bubble(comment.text.strip())
    return blocks


def _boxed(blocks: list[Block], panel: str, gap: int = _GAP) -> list[Block]:
    for block in blocks:
        block.panel = panel
        block.opens = block is blocks[0]
        block.closes = block is blocks[-1]
        block.above = gap * block.opens
        block.below = gap * block.closes
    return blocks


class EntryView:
    """Makes an entry's blocks, again whenever it changes."""

    def __init__(self, row: int, actions: EntryActions) -> None:
        self._row = row
        self._actions = actions
        self._prose: dict[str, Prose] = {}
        self._unfolded = False

    def blocks(self, entry: Entry, unfolded: bool) -> list[Block]:
        self._unfolded = unfolded
        if entry.role not in get_args(Role):  # from a later engine
            return self._markdown(entry) or [Block(above=1)]
        build: Callable[[Entry], list[Block]] = getattr(self, f"_{entry.role}")
        return build(entry) or [Block(above=1)]

    def _do(self, action: Callable[[int], None]) -> Callable[[], None]:
        return partial(action, self._row)

    def _fold(self, text: str, icon: str, *, has_more: bool = True, **look: Any) -> LineBlock:
        if has_more:
            look |= {"unfolded": self._unfolded, "action": self._do(self._actions.toggle)}
        return LineBlock(source=one_line(text), icon=icon, **look)

    def _markdown(self, entry: Entry, **look: Any) -> list[Block]:
        if entry.role not in self._prose:
            self._prose[entry.role] = Prose(**look)
        text = for_reading(entry.text) if entry.role in ("brief", "wake") else entry.text
        return self._prose[entry.role].blocks(text)

    def _rest(self, entry: Entry, indent: int = ICON_ROOM) -> list[Block]:
        if entry.size <= len(entry.text):
            return []
        text = tr("chat.show_more", characters=QLocale().toString(entry.size - len(entry.text)))
        action = self._do(self._actions.show_more)
        return [
            LineBlock(source=text, icon="ellipsis", icon_tone="accent", tone="accent", indent=indent, action=action)
        ]

    def _copy_button(self) -> Target:
        return Target(tr("chat.copy_message"), self._do(self._actions.copy_entry), "copy")

    def _user(self, entry: Entry) -> list[Block]:
        bubble = _review_bubble(entry.review) if entry.review else _bubble(entry.text)
        if bubble:
            edit = Target(tr("chat.edit_message"), self._do(self._actions.edit), "pencil")
            bubble[0].buttons = [self._copy_button(), *[edit] * self._actions.can_edit(self._row)]
        files = [
            LineBlock(
                source=one_line(file.name),
                icon="image" if file.media_type.startswith("image/") else "file",
                note=QLocale().formattedDataSize(file.size, 0, QLocale.DataSizeFormat.DataSizeTraditionalFormat),
                action=partial(self._actions.open_attachment, self._row, file),
                on_right=True,
            )
            for file in entry.attachments
        ]
        return [
            TimeBlock(label=_time_of(entry), above=6),
            *_boxed(bubble, "bubble", 2),
            *self._rest(entry),
            *files,
            Block(above=_GAP),
        ]

    def _agent(self, entry: Entry) -> list[Block]:
        if not (prose := self._markdown(entry)):
            return []
        head = Block(above=_GAP - 1, buttons=[self._copy_button()])
        return [head, *prose, *self._rest(entry, 0), Block(above=_GAP)]

    def _thought(self, entry: Entry) -> list[Block]:
        if not self._unfolded:
            first_line = entry.text[:400].strip().partition("\n")[0].strip("*# ")
            return [self._fold(first_line or tr("chat.thinking"), "brain")]
        prose = self._markdown(entry, tone="muted", indent=ICON_ROOM)
        return [self._fold(tr("chat.thinking"), "brain"), *prose, *self._rest(entry), Block(above=_GAP)]

    def _brief(self, entry: Entry) -> list[Block]:
        heading = brief_heading(entry.model_dump(include={"text", "subject"}))
        head = self._fold(heading, "scroll-text", note=_time_of(entry), above=_GAP)
        if not self._unfolded:
            return [head]
        return [head, *self._markdown(entry, tone="muted", indent=ICON_ROOM), *self._rest(entry), Block(above=_GAP)]

    def _tool(self, entry: Entry) -> list[Block]:
        call = entry.tool or ToolCall()
        if call.permission == "open":  # its request's card stands for it
            return []
        tone = {"failed": "failed", "in_progress": "accent"}.get(call.status, "muted")
        head = self._fold(
            *tool_title_and_icon(call),
            has_more=bool(call.input or call.edits or call.paths or entry.text),
            icon_tone=tone,
            note=tool_note(call),
            note_tone=tone,
        )
        blocks: list[Block] = [head]
        if not self._unfolded:
            return blocks
        for edit in call.edits:
            blocks += _plain(edit.path, font="mono", tone="muted", indent=ICON_ROOM, above=2, below=2)
            blocks += code_blocks(patch_of(edit), "diff")
        if not call.edits:
            language = "sh" if call.kind == "execute" else ""
            if call.input.startswith("{"):
                language = "json"
            blocks += code_blocks(call.input or "\n".join(call.paths), language)
        return blocks + code_blocks(as_terminal_shows(entry.text), tone="muted") + self._rest(entry)

    def _plan(self, entry: Entry) -> list[Block]:
        done = sum(step.status == "completed" for step in entry.plan)
        note = tr("chat.plan_progress", done=done, count=len(entry.plan))
        blocks: list[Block] = [LineBlock(source=tr("chat.plan"), icon="list-checks", tone="text", note=note)]
        for step in entry.plan:
            icon, icon_tone, tone = _STEP_LOOKS.get(step.status, ("circle", "faint", "text"))
            blocks += _plain(step.text, font="control", tone=tone, icon=icon, icon_tone=icon_tone)
        return _boxed(blocks, "code") if entry.plan else []

    def _wake(self, entry: Entry) -> list[Block]:
        head = self._fold(tr("chat.wake", count=len(entry.wake) or 1), "bell", icon_tone="accent", note=_time_of(entry))
        blocks = [head, *map(self._wake_item, entry.wake)]
        card = _boxed(blocks, "accent_soft")
        if not self._unfolded:
            return card
        return [*card, *self._markdown(entry, tone="muted", indent=ICON_ROOM), *self._rest(entry), Block(above=_GAP)]

    def _wake_item(self, item: WakeItem) -> Block:
        return LineBlock(
            source=one_line(str(item.summary)),
            icon=_WAKE_ICONS.get(item.kind, "git-branch"),
            tone="text",
            note=tr("chat.wake_repeated") if item.repeated else "",
            action=partial(self._actions.open_conversation, item.conversation) if item.conversation else None,
        )

    def _notice(self, entry: Entry) -> list[Block]:
        text = str(entry.phrase or entry.text)
        return _plain(text, font="control", tone="muted", icon="info", above=4, below=4) + self._details(entry)

    def _error(self, entry: Entry) -> list[Block]:
        blocks = _plain(str(entry.phrase or entry.text) or " ", font="control", icon="circle-alert", icon_tone="failed")
        return _boxed(blocks + self._details(entry), "failed_soft")

    def _details(self, entry: Entry) -> list[Block]:
        if not entry.details:
            return []
        details = _plain(as_terminal_shows(entry.details), font="mono") if self._unfolded else []
        return [self._fold(tr("chat.details"), "terminal"), *details]

    def _request(self, entry: Entry) -> list[Block]:
        request = entry.request
        if request is None:
            return []
        if request.state == "open":
            return [WidgetBlock(widget=self._actions.card_for(request), source=request.title, above=_GAP, below=_GAP)]
        if request.tool_position is not None:  # the call's row has the answer
            return []
        if request.kind == "question":  # its answer follows as the person's message
            return _plain(request.details or request.title, icon="message-circle-question-mark", above=_GAP)
        icon = "shield" if request.kind == "permission" else "message-circle-question-mark"
        head = self._fold(
            request.title, icon, has_more=request.details not in ("", request.title), note=str(request_outcome(request))
        )
        return [head, *(code_blocks(request.details) if self._unfolded else [])]
