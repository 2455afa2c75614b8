"""Says what the sandbox kept a task from reaching, and offers to allow it."""

from functools import partial

from quarterdeck.api.methods.projects import AllowPath
from quarterdeck.domain.tasks import Blocked, Task
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import Banner, Tr, spawn, toast


class BlockedBanner(Banner):
    """Shown above a worker's message box, while its task has such a note."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link

    def show_task(self, task: Task | None) -> None:
        if task is None or task.blocked is None or not task.blocked.can_allow:
            self.hide()
            return
        label = Tr("sandbox.allow_write" if task.blocked.write else "sandbox.allow_read")
        self.show_message(task.blocked.phrase(), "warning", label, partial(self._allow, task.project, task.blocked))

    def _allow(self, project: str, blocked: Blocked) -> None:
        async def allow() -> None:
            await self._link.call(AllowPath(project=project, path=blocked.path, write=blocked.write))
            toast(self.window(), Tr("sandbox.allowed"))

        spawn(self.window(), allow(), busy=self.button)
