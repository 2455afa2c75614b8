"""Rewinding a task, discarding a file's changes and undoing either, as the window asks for them."""

from collections.abc import Callable

from quarterdeck.api.contract import Returns
from quarterdeck.api.methods.conversations import Stop
from quarterdeck.api.methods.task_files import DiscardFile, RewindTask, UndoGoingBack
from quarterdeck.api.methods.tasks import GetDiff
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Task
from quarterdeck.present.changed_file import printable
from quarterdeck.ui.task_target import Target
from quarterdeck.ui.widgets import Dialog, Field, Label, Select, Tr, confirm, spawn, toast, toast_undo


async def rewind(target: Target, turn: int) -> None:
    await _go_back(target, RewindTask, turn=turn)


async def discard(target: Target, path: str) -> None:
    await _go_back(target, DiscardFile, path=path)


async def undo(target: Target) -> None:
    await target.call(UndoGoingBack)
    toast(target.owner, Tr("reading.undone", task=target.task.id))


async def choose_and_rewind(target: Target) -> None:
    turns = target.task.turns
    if not turns:
        raise KnownError("going_back.NO_TURNS", task=target.task.id)
    items = [(str(turn), Tr("reading.turn", turn=turn)) for turn in turns]
    choice = Select(Tr("reading.rewind_to"), items, str(turns[-2:][0]))
    title = Tr("reading.rewind_title", task=target.task.id)
    if await _ask(target, title, Tr("reading.rewind_to"), choice, Tr("reading.rewind")):
        await rewind(target, int(choice.current))


async def choose_and_discard(target: Target) -> None:
    diff = await target.link.call(GetDiff(project=target.task.project, task=target.task.id, context=0))
    if not diff.files:
        raise KnownError("reading.NOTHING_TO_DISCARD", task=target.task.id)
    choice = Select(Tr("reading.file"), [(file.path, printable(file.path)) for file in diff.files])
    if await _ask(target, Tr("reading.discard_title"), Tr("reading.file"), choice, Tr("reading.discard")):
        await discard(target, choice.current)


async def _ask(target: Target, title: Tr, name: Tr, choice: Select, action: Tr) -> bool:
    body = Label(Tr("reading.going_back_body"), tone="muted", wrap=True)
    dialog = Dialog(target.owner, title, body, Field(name, choice), action=action)
    choice.setFocus()
    return await dialog.ask()


async def _go_back(target: Target, method: Callable[..., Returns[Task]], **fields: object) -> None:
    try:
        task = await target.call(method, **fields)
    except KnownError as error:
        if error.code != "STOP_FIRST":
            raise
        title = Tr("reading.stop_title", task=target.task.id)
        if not await confirm(target.owner, title, Tr("reading.stop_body"), Tr("reading.stop_and_go_back")):
            return
        await target.link.call(Stop(conversation=target.task.conversation))
        task = await target.call(method, **fields)
    toast_undo(target.owner, task.undoes or "", lambda: spawn(target.owner, undo(target)))
