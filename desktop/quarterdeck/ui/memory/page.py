"""The Memory page: files and proposals on the left, the chosen one on the right."""

import asyncio
import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QEvent, QFileSystemWatcher, Signal

from quarterdeck.api.methods.memory import ListMemory, ReadMemory, SearchMemory, SyncMemory
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.memory import USUAL_FILES, MemoryHit, MemoryIndex
from quarterdeck.text.i18n import tr
from quarterdeck.ui.external_programs import open_editor
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.memory.changes import History, ProposalView, writer_name
from quarterdeck.ui.memory.file_view import FileView
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.widgets import (
    STRETCH,
    Banner,
    Button,
    EmptyState,
    Hairline,
    Header,
    IconButton,
    IconLabel,
    Label,
    LineEdit,
    Row,
    RowList,
    Stack,
    Surface,
    Tr,
    ask_text,
    clock_time,
    column,
    row,
    spawn,
    toast,
)
from quarterdeck.ui.widgets.project_view import ProjectView

_LIST_WIDTH = 260
_ALL_CHANGES = ".changes"  # no file's name starts with a dot
_PROPOSAL = ".proposal/"
_MARKUP = re.compile(r"^[#>*+-]+ |\*\*|`")


class MemoryPage(ProjectView):
    """Lists a project's memory files and proposals, and shows the chosen one."""

    conversation_requested = Signal(str)

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link, "memory")
        self._index = MemoryIndex(folder="")
        self._hits: list[MemoryHit] = []
        self._chosen = ""
        self._new_file: str | None = None  # opened, and not saved yet
        self._watcher = QFileSystemWatcher(self)

        self.search = LineEdit(Tr("memory.search"), bare=True)
        self.list = RowList(Tr("memory.title"))
        self._guides = Label("", "small", "muted", wrap=True)
        self._sync = Button(Tr("memory.sync"), "ghost", icon="refresh-cw", on_click=self._sync_now)
        self._outside = Button(Tr("memory.open_editor"), "ghost", icon="square-pen", on_click=self._open_outside)
        add = IconButton("plus", Tr("memory.new_file"), on_click=self._offer_new_file)
        foot = column(row(self._guides, margins=(9, 0)), row(self._outside, self._sync, STRETCH, spacing=0), spacing=6)
        listing = column(self.list, foot, margins=8, grow=self.list)
        top = Header(IconLabel("search"), self.search, add, grow=self.search)
        top.line.setSpacing(0)
        side = Surface("plain", column(top, listing, spacing=0))
        side.setFixedWidth(_LIST_WIDTH)

        self.file = FileView(link)
        self.proposal = ProposalView(link)
        self.history = History(link)
        self._changes = Surface(
            "plain", column(Header(Label(Tr("memory.all_changes"), "strong")), self.history, spacing=0)
        )
        self._empty = EmptyState(
            "book-open", Tr("memory.empty"), Tr("memory.empty_body"), Tr("memory.start"), self._begin_first_file
        )
        self._sync_problem = Banner()
        self._body = Stack()
        for page in (self.file, self.proposal, self._changes, self._empty):
            self._body.show_widget(page)
        self._empty.hide()  # until we know that it is true
        main = column(self._body, column(self._sync_problem, margins=(12, 0, 12, 8)), spacing=0, grow=self._body)
        self.setLayout(row(side, Hairline(vertical=True), main, spacing=0, grow=main))
        self.setFocusProxy(self.list)

        self.list.opened.connect(self._on_opened)
        self.search.textChanged.connect(self.reload)
        self.search.escaped.connect(self.search.clear)
        self.search.returnPressed.connect(self._open_first_hit)
        self.file.edit_ended.connect(self._on_edit_ended)
        self._watcher.directoryChanged.connect(self.reload)
        self._watcher.fileChanged.connect(self.reload)
        for history in (self.history, self.file.history):
            history.conversation_requested.connect(self.conversation_requested)

    def show_project(self, project: str) -> None:
        if project != self.project:
            self._index = MemoryIndex(folder="")
            self._hits = []
            self._chosen = ""
            self._new_file = None
            self.list.set_rows([])
            self._body.hide()
            self.search.clear()
        super().show_project(project)

    async def load(self, project: str) -> None:
        index = await self.link.call(ListMemory(project=project))
        words = self.search.text().strip()
        hits = await self.link.call(SearchMemory(project=project, text=words)) if words else []
        if project != self.project or project not in self.link.projects:
            return
        self._index = index
        self._hits = hits
        self._guides.set_text(tr("memory.guides", files=", ".join(index.guides)) if index.guides else "")
        self._outside.setVisible(self.link.local)
        self._sync.setVisible(bool(self.link.projects[project].rules.memory_remote))
        self._sync_problem.hide()
        if index.sync_problem:
            self._sync_problem.show_message(index.sync_problem, "warning", Tr("memory.sync"), self._sync_now)
        self._watch(index)
        self._show_chosen()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.reload()
        super().changeEvent(event)

    def _watch(self, index: MemoryIndex) -> None:
        """So that what an outside editor saves shows at once."""
        files = [Path(index.folder, each.path) for each in index.files if not each.problem]
        wanted = {index.folder, *map(str, files), *(str(each.parent) for each in files)} if self.link.local else set()
        watched = {*self._watcher.files(), *self._watcher.directories()}
        if watched - wanted:
            self._watcher.removePaths(list(watched - wanted))
        if wanted - watched:
            self._watcher.addPaths(list(wanted - watched))

    def _rows(self) -> Iterator[Row]:
        if self.search.text().strip():
            yield Row(".hits", tr("memory.hits", count=len(self._hits)), heading=True)
            for hit in self._hits:
                yield Row(f"{hit.path}:{hit.line}", _MARKUP.sub("", hit.text) or hit.text, hit.path, value=hit)
            return
        if self._index.proposals:
            yield Row(".proposals", tr("memory.proposals"), heading=True)
        for proposal in self._index.proposals:
            yield Row(_PROPOSAL + proposal.id, proposal.path, writer_name(proposal.writer), mark="needs_you")
        yield Row(".files", tr("memory.files"), heading=True)
        known = {each.path.casefold() for each in self._index.files}
        for file in self._index.files:
            icon = "triangle-alert" if file.problem else "file-text"
            yield Row(file.path, file.path, trailing=clock_time(file.changed_at), icon=icon)
        for path in dict.fromkeys([*USUAL_FILES, self._new_file]):
            if path and path.casefold() not in known:
                yield Row(path, path, icon="file-plus", muted=True)
        yield Row(".history", tr("memory.history"), heading=True)
        yield Row(_ALL_CHANGES, tr("memory.all_changes"), icon="history")

    def _show_chosen(self, hit: MemoryHit | None = None) -> None:
        proposals = {_PROPOSAL + each.id: each for each in self._index.proposals}
        paths = [each.path for each in self._index.files]
        being_edited = self._body.current is self.file and self.file.is_editing and self._chosen
        if self._chosen not in (*proposals, *paths, self._new_file, _ALL_CHANGES) and not being_edited:
            self._chosen = next(iter([*proposals, *paths]), "")
        self.list.set_rows(list(self._rows()))
        if hit or not self.search.text().strip():
            self.list.mark(f"{hit.path}:{hit.line}" if hit else self._chosen)
        self._body.show()
        if self._chosen in proposals:
            self._body.show_widget(self.proposal)
            self.proposal.show_proposal(self.project, proposals[self._chosen])
        elif self._chosen == _ALL_CHANGES:
            self._body.show_widget(self._changes)
            self.history.show_changes(self.project, None)
        elif self._chosen:
            self._body.show_widget(self.file)
            self.file.show_file(self.project, self._chosen, hit=hit, words=self.search.text())
        else:
            self._body.show_widget(self._empty)
            self._empty.show()

    def _on_opened(self, opened: Row) -> None:
        self._open(opened.value.path if opened.value else opened.key, opened.value)

    def _open(self, key: str, hit: MemoryHit | None = None) -> None:
        is_new = not key.startswith(".") and all(each.path != key for each in self._index.files)
        self._chosen = key
        self._new_file = key if is_new else None
        self._show_chosen(hit)

    def _open_first_hit(self) -> None:
        if self._hits:
            self.list.setFocus()
            self._open(self._hits[0].path, self._hits[0])

    def _begin_first_file(self) -> None:
        self._open(USUAL_FILES[0])

    def _on_edit_ended(self) -> None:
        self._new_file = None
        self.reload()

    def _offer_new_file(self) -> None:
        async def create(name: str) -> None:
            """Reading it is what checks the name."""
            try:
                path = (await self.link.call(ReadMemory(project=self.project, path=name))).path
            except KnownError as error:
                if error.code != "MEMORY_NOT_FOUND":
                    raise
                path = str(error.params["path"])
            self.search.clear()
            self._open(path)

        ask_text(self, Tr("memory.new_file"), "notes.md", Tr("memory.create"), create)

    def _sync_now(self) -> None:
        async def sync() -> None:
            await self.link.call(SyncMemory(project=self.project))
            toast(self, Tr("memory.synced"))

        spawn(self, sync(), busy=self._sync)

    def _open_outside(self) -> None:
        spawn(self, asyncio.to_thread(open_editor, Path(self._index.folder), preferences().values.editor))
