"""What an action on a task is given."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from quarterdeck.api.contract import Returns
from quarterdeck.domain.tasks import Task
from quarterdeck.ui.link import EngineLink


@dataclass(frozen=True)
class Target:
    """The task to act on, and the widget that shows the action's dialogs and notices."""

    owner: QWidget
    link: EngineLink
    task: Task
    open_conversation: Callable[[str], object]
    agent: str | None = None  # the one that the person chose
    commit: str | None = None  # the one whose diff is on screen

    @property
    def seen(self) -> str | None:
        """The commit that the person is looking at, which is the only one that may land."""
        return self.commit or (self.task.evidence.commit if self.task.evidence else None)

    async def call(self, method: Callable[..., Returns[Task]], **fields: object) -> Task:
        return await self.link.call(method(project=self.task.project, task=self.task.id, **fields))
