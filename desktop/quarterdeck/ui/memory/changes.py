"""Who changed the memory, and what workers would change."""

from PySide6.QtCore import Signal

from quarterdeck.api.methods.memory import MemoryHistory, MemoryPatch, ReviewMemory, UndoMemory
from quarterdeck.domain.memory import MemoryChange, Proposal, Writer
from quarterdeck.text.i18n import tr_value
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.memory.reader import DocumentView
from quarterdeck.ui.widgets import (
    Banner,
    Button,
    ElidedLabel,
    Header,
    Label,
    Row,
    RowList,
    Splitter,
    Surface,
    Text,
    Tr,
    clock_time,
    column,
    row,
    spawn,
    toast,
)

_ICONS = {"person": "user", "coordinator": "compass", "worker": "bot", "outside": "square-pen"}


def writer_name(writer: Writer) -> str:
    return tr_value("memory.by_", writer.kind, name=writer.name, task=writer.task)


def task_conversation(link: EngineLink, project: str, writer: Writer) -> str | None:
    workers = (each for each in link.conversations.values() if each.project == project and each.task)
    return next((each.id for each in workers if each.task and each.task.id == writer.task), None)


class History(Splitter):
    """The changes to one file or to all, above the chosen one's patch."""

    conversation_requested = Signal(str)

    def __init__(self, link: EngineLink) -> None:
        self.changes = RowList(Tr("memory.history"))
        self.patch = DocumentView(Tr("memory.change"))
        self._about = ElidedLabel("", "control", "muted")
        self._task = Button(Tr("memory.open_task"), "ghost", on_click=self._open_task)
        self._undo = Button(Tr("memory.undo"), icon="undo-2", on_click=self._undo_chosen)
        bar = row(self._about, self._task, self._undo, margins=(16, 8, 10, 0), grow=self._about)
        above = Surface("plain", column(self.changes, margins=8))
        super().__init__(above, Surface("plain", column(bar, self.patch, spacing=0)), vertical=True)
        self.setSizes([200, 320])
        self._link = link
        self._project = ""
        self.changes.selectionModel().currentChanged.connect(self._show_chosen)

    def show_changes(self, project: str, path: str | None) -> None:
        async def load() -> None:
            changes = await self._link.call(MemoryHistory(project=project, path=path))
            latest = self.changes.rows[:1]
            self._project = project
            self.changes.set_rows([_row(each) for each in changes])
            if self.changes.current is None or [each.key for each in latest] != [each.commit for each in changes[:1]]:
                self.changes.select_first()
            self._show_chosen()

        spawn(self, load(), key="changes")

    @property
    def _chosen(self) -> MemoryChange | None:
        return self.changes.current.value if self.changes.current else None

    def _show_chosen(self) -> None:
        async def load(commit: str) -> None:
            self.patch.show_patch(await self._link.call(MemoryPatch(project=self._project, commit=commit)))

        change = self._chosen
        self._undo.setVisible(change is not None)
        self._task.setVisible(bool(change and task_conversation(self._link, self._project, change.writer)))
        self._about.set_text(", ".join(change.paths) if change else "")
        if change:
            spawn(self, load(change.commit), key="patch")

    def _open_task(self) -> None:
        if self._chosen and (conversation := task_conversation(self._link, self._project, self._chosen.writer)):
            self.conversation_requested.emit(conversation)

    def _undo_chosen(self) -> None:
        async def undo(commit: str) -> None:
            await self._link.call(UndoMemory(project=self._project, commit=commit))
            toast(self, Tr("memory.undone"))

        if self._chosen:
            spawn(self, undo(self._chosen.commit), busy=self._undo)


def _row(change: MemoryChange) -> Row:
    deed = tr_value("memory.did_", change.action, path=", ".join(change.paths))
    icon = _ICONS.get(change.writer.kind, "square-pen")
    return Row(change.commit, writer_name(change.writer), deed, clock_time(change.at), icon, value=change)


class ProposalView(Surface):
    """A worker's proposed change to the memory, for the person to decide on."""

    def __init__(self, link: EngineLink) -> None:
        self._title = Label(role="strong")
        self._by = ElidedLabel("", "small", "muted")
        self._problem = Banner()
        self.patch = DocumentView(Tr("memory.proposal"))
        reject = Button(Tr("memory.reject"), on_click=lambda: self._decide(accept=False))
        accept = Button(Tr("memory.accept"), "primary", on_click=lambda: self._decide(accept=True))
        header = Header(self._title, self._by, reject, accept, grow=self._by)
        super().__init__("plain", column(header, column(self._problem, margins=(16, 8, 16, 0)), self.patch, spacing=0))
        self._link = link
        self._project = ""
        self._proposal = ""

    def show_proposal(self, project: str, proposal: Proposal) -> None:
        if proposal.id != self._proposal:
            self._problem.hide()
        self._project = project
        self._proposal = proposal.id
        self._title.set_text(proposal.path)
        self._by.set_text(Tr("memory.proposed_by", writer=writer_name(proposal.writer)))
        self.patch.show_patch(proposal.patch)

    def show_error(self, error: Text) -> None:
        self._problem.show_error(error)

    def _decide(self, *, accept: bool) -> None:
        spawn(self, self._link.call(ReviewMemory(project=self._project, proposal=self._proposal, accept=accept)))
