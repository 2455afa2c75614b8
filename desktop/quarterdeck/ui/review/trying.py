"""The Try it tab: what the `run` command prints, and a line to type into it."""

import asyncio
from collections.abc import Hashable

from PySide6.QtGui import QHideEvent

from quarterdeck.api.methods.task_files import ReadTryOutput, SendTryInput
from quarterdeck.api.methods.tasks import TryTask
from quarterdeck.domain.tasks import Task
from quarterdeck.ui.review.actions import ActionRunner
from quarterdeck.ui.review.log_view import LogView
from quarterdeck.ui.review.page import TaskPage
from quarterdeck.ui.widgets import Button, Hairline, LineEdit, Tr, column, row, spawn

_PAUSE_SECONDS = 0.15  # between drawings, however fast the program prints


class TryPage(TaskPage):
    """While it is in view and the command runs, it waits at the engine for more output."""

    def __init__(self, actions: ActionRunner) -> None:
        super().__init__(actions.link)
        self._actions = actions
        self._running = False
        self.output = LogView(Tr("review.no_output"))
        self.input = LineEdit(Tr("reading.input_placeholder"), mono=True)
        self._button = Button(Tr("actions.try"), on_click=self._toggle)
        foot = row(self.input, self._button, margins=(12, 8), grow=self.input)
        shown = column(self.output, margins=8)
        self.setLayout(column(self.banner, shown, Hairline(), foot, spacing=0, grow=shown))
        self.setFocusProxy(self.input)
        self.input.returnPressed.connect(self._send)
        actions.changed.connect(self.reload)

    def start_over(self, task: Task) -> None:
        self.output.show_output("")
        self.input.clear()

    def version(self, task: Task) -> Hashable:
        return task.preview_url

    async def load(self, task: Task) -> None:
        seen = None
        while self.isVisible():
            output = await self.link.call(ReadTryOutput(project=task.project, task=task.id, seen=seen))
            self.output.show_output(output.text)
            self._running = output.running
            self._button.set_text(Tr("actions.stop_trying" if output.running else "actions.try"))
            is_starting = task.conversation in self._actions.busy
            if not output.running and not is_starting:
                return
            seen = output.version
            await asyncio.sleep(_PAUSE_SECONDS)

    def hideEvent(self, event: QHideEvent) -> None:
        self.reload()  # when it is next shown

    def _toggle(self) -> None:
        if self._running:
            self._actions.attempt(lambda target: target.call(TryTask, running=False))
        else:
            self._actions.run("try")

    def _send(self) -> None:
        async def send(task: Task, text: str) -> None:
            await self.link.call(SendTryInput(project=task.project, task=task.id, text=text))
            self.banner.hide()
            self.input.setText(self.input.text().removeprefix(text))

        if self.task:
            spawn(self, send(self.task, self.input.text()), on_error=self.banner.show_error)
