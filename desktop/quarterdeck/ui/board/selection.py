"""Acting on several cards at once."""

from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.conversations import Archive
from quarterdeck.api.methods.tasks import ApproveTasks, CancelTask
from quarterdeck.domain.approvals import Decisions, SeenTask
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.readiness import doubt_about
from quarterdeck.domain.tasks import Task
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import (
    STRETCH,
    Button,
    Hairline,
    IconButton,
    Label,
    Surface,
    Tr,
    column,
    confirm,
    row,
    spawn,
    toast,
    toast_undo,
)

_DOUBTS_NAMED = 6


def ready_tasks(link: EngineLink, project: str) -> list[Task]:
    """Those that `approve --ready` would take now."""
    if project not in link.projects:
        return []
    rules = link.projects[project].rules
    tasks = (each.task for each in link.conversations.values() if each.task and each.project == project)
    return [task for task in tasks if "approve" in task.actions and doubt_about(task, rules) is None]


async def approve_ready(owner: QWidget, link: EngineLink, project: str) -> None:
    _report(owner, await link.call(ApproveTasks(project=project, ready=True)))


def _report(owner: QWidget, decisions: Decisions) -> None:
    if decisions.refused:
        causes = " ".join(str(each.reason) for each in decisions.refused)
        toast(owner, Tr("selection.some_refused", count=len(decisions.refused), causes=causes), "failed")
    elif decisions.tasks:
        toast(owner, Tr("selection.approved", tasks=_names(decisions.tasks)))
    else:
        toast(owner, Tr("approvals.none"), "accent")


def _names(tasks: list[Task]) -> str:
    return ", ".join(task.id for task in tasks)


def _tasks(cards: list[Conversation]) -> list[Task]:
    return [card.task for card in cards if card.task]


async def _approve(owner: QWidget, link: EngineLink, cards: list[Conversation]) -> bool:
    """A task with something against it is easily swept up in a selection, so that is said first."""
    tasks = _tasks(cards)
    project = link.projects[cards[0].project]
    doubts = [str(doubt) for task in tasks if task.check and (doubt := doubt_about(task, project.rules))]
    if doubts:
        body = "\n".join([*doubts[:_DOUBTS_NAMED], *(["…"] if len(doubts) > _DOUBTS_NAMED else [])])
        if any(task.check and not task.check.passed for task in tasks):
            body += f"\n\n{Tr('selection.failed_goes_back')}"
        if not await confirm(owner, Tr("selection.approve_title", tasks=_names(tasks)), body, Tr("actions.approve")):
            return False
    seen = [SeenTask(task=task.id, commit=task.evidence.commit if task.evidence else None) for task in tasks]
    _report(owner, await link.call(ApproveTasks(project=project.id, tasks=seen)))
    return True


async def _cancel(owner: QWidget, link: EngineLink, cards: list[Conversation]) -> bool:
    tasks = _tasks(cards)
    title = Tr("selection.cancel_title", tasks=_names(tasks))
    if not await confirm(
        owner, title, Tr("selection.cancel_body"), Tr("selection.cancel_action", count=len(tasks)), danger=True
    ):
        return False
    await _for_each(owner, cards, lambda card: link.call(CancelTask(project=card.project, task=_tasks([card])[0].id)))
    return True


async def _archive(owner: QWidget, link: EngineLink, cards: list[Conversation]) -> bool:
    busy = [card for card in cards if card.lane == "in_progress"]
    if busy:
        body = Tr("selection.archive_stops", count=len(busy))
        if not await confirm(owner, Tr("selection.archive_title", count=len(cards)), body, Tr("actions.archive")):
            return False
    done = await _for_each(owner, cards, lambda card: link.call(Archive(conversation=card.id)))

    def undo() -> None:
        spawn(owner, _for_each(owner, cards, lambda card: link.call(Archive(conversation=card.id, archived=False))))

    if done:
        toast_undo(owner, Tr("selection.archived", count=len(cards)), undo)
    return True


async def _for_each(
    owner: QWidget, cards: list[Conversation], act: Callable[[Conversation], Awaitable[object]]
) -> bool:
    """Whether all went well. Queued ones go first, so that none starts in a slot that another has freed."""
    causes = []
    for card in sorted(cards, key=lambda each: each.mark != "queued"):
        try:
            await act(card)
        except KnownError as error:
            causes.append(str(error))
    if causes:
        toast(owner, Tr("selection.some_refused", count=len(causes), causes=" ".join(causes)), "failed")
    return not causes


# By the names in `Task.actions`.
_COMMANDS = {"approve": _approve, "cancel": _cancel, "archive": _archive}


def _allows(card: Conversation, action: str) -> bool:
    return action in card.task.actions if card.task else action == "archive" and not card.leads


class SelectionBar(Surface):
    """Says how many cards are selected. Each button takes those of them that allow its action."""

    finished = Signal()  # the selection has served, or the person is done with it

    def __init__(self, link: EngineLink) -> None:
        self._link = link
        self._cards: list[Conversation] = []
        self._count = Label(role="control")
        self.buttons = {
            name: Button("", "primary" if name == "approve" else "default", on_click=partial(self.run, name))
            for name in _COMMANDS
        }
        for button in self.buttons.values():
            button.setProperty("narrow", True)  # three must fit the narrowest board
        clear = IconButton("x", Tr("selection.clear"), on_click=lambda: self.finished.emit(), size=24)
        lines = column(
            row(self._count, STRETCH, clear),
            row(*self.buttons.values(), STRETCH, spacing=6),
            spacing=4,
            margins=(12, 6, 8, 10),
        )
        super().__init__("canvas", column(Hairline(), lines, spacing=0))
        self.hide()

    def offered(self) -> dict[str, Tr]:
        """The labels of the actions that some selected card allows."""
        counts = {name: len(self._allowing(name)) for name in _COMMANDS}
        labels = {name: Tr(f"selection.{name}", count=count) for name, count in counts.items() if count}
        if self._cards and counts["archive"] == len(self._cards):  # it nearly always is, and room is short
            labels["archive"] = Tr("actions.archive")
        return labels

    def show_cards(self, cards: list[Conversation]) -> None:
        if not (cards or self._cards):
            return
        self._cards = cards
        self._count.set_text(Tr("selection.count", count=len(cards)))
        offered = self.offered()
        for name, button in self.buttons.items():
            button.setVisible(name in offered)
            button.set_text(offered.get(name, ""))
        self.setVisible(bool(cards))

    def run(self, name: str) -> None:
        async def run(cards: list[Conversation]) -> None:
            if await _COMMANDS[name](self, self._link, cards):
                self.finished.emit()

        if name in _COMMANDS and self.buttons[name].isEnabled() and (cards := self._allowing(name)):
            spawn(self, run(cards), busy=self.buttons[name])

    def _allowing(self, name: str) -> list[Conversation]:
        return [card for card in self._cards if _allows(card, name)]
