"""One memory file: read it, edit it, or look through its history."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut, QTextCursor

from quarterdeck.api.methods.memory import MemoryHistory, ReadMemory, RemoveMemory, UndoMemory, WriteMemory
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.memory import MemoryHit, MemoryText
from quarterdeck.ui.chat.drafts import Drafts
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.memory.changes import History, writer_name
from quarterdeck.ui.memory.reader import DocumentView, side_margin
from quarterdeck.ui.widgets import (
    Banner,
    Button,
    ElidedLabel,
    Header,
    IconButton,
    Stack,
    Surface,
    Tabs,
    Text,
    TextEdit,
    Tr,
    clock_time,
    column,
    spawn,
    toast_undo,
)


class _Editor(TextEdit):
    def resizeEvent(self, event: QResizeEvent) -> None:
        margin = side_margin(self.width())
        self.setViewportMargins(margin, 12, margin, 0)
        super().resizeEvent(event)


class FileView(Surface):
    """An edit is a draft until it is saved, so it outlasts a look at another file, and the window itself."""

    edit_ended = Signal()

    def __init__(self, link: EngineLink) -> None:
        self._title = ElidedLabel("", "strong", middle=True)
        self._by = ElidedLabel("", "small", "muted")
        self.tabs = Tabs([("text", Tr("memory.text")), ("history", Tr("memory.history"))], "segmented")
        self._edit = Button(Tr("memory.edit"), icon="pencil", on_click=self.begin_edit)
        self._remove = IconButton("trash", Tr("memory.remove"), on_click=self._remove_file)
        self._discard = Button(Tr("memory.discard"), on_click=self._discard_edit)
        self._save = Button(Tr("memory.save"), "primary", on_click=self.save)
        self._problem = Banner()
        self.reader = DocumentView(Tr("memory.text"))
        self.history = History(link)
        self.editor = _Editor(Tr("memory.editor_hint"), mono=True, bare=True)
        self._body = Stack()
        controls = (self.tabs, self._edit, self._remove, self._discard, self._save)
        self._banner_room = column(self._problem)
        header = Header(self._title, self._by, *controls, grow=self._by)
        super().__init__("plain", column(header, self._banner_room, self._body, spacing=0, grow=self._body))

        self._link, self._drafts = link, Drafts(link, self)
        self._project = self._path = ""
        self._file = MemoryText(path="", text="", version="")
        self._hit: MemoryHit | None = None  # to scroll to, once the text is here
        self._words: list[str] = []
        self._editing: str | None = None  # the version that the edit started from
        for page in (self.history, self.editor, self.reader):
            self._body.show_widget(page)
        self.tabs.chosen.connect(self._arrange)
        self.editor.submitted.connect(self.save)
        self.editor.textChanged.connect(self._keep_draft)
        QShortcut(QKeySequence.StandardKey.Save, self, self.save)

    @property
    def is_editing(self) -> bool:
        return self._editing is not None

    def show_file(self, project: str, path: str, *, hit: MemoryHit | None = None, words: str = "") -> None:
        """A file that does not exist yet opens in the editor."""
        if (project, path) != (self._project, self._path):
            self._project = project
            self._path = path
            self._editing = None
            self._hit = None
            self._file = MemoryText(path=path, text="", version="")
            self._title.set_text(path)
            self._by.set_text("")
            self._edit.setEnabled(False)
            self._show_problem(None)
            self.reader.show_markdown("")
            self.tabs.choose("text")
            self._arrange()
        self._hit = hit or self._hit
        self._words = words.split()
        spawn(self, self._load(), key="load")

    def begin_edit(self) -> None:
        self._open_editor(self._file.version, self._file.text)
        self.editor.setFocus()

    def save(self, *, regardless: bool = False) -> None:
        async def save() -> None:
            try:
                saved = await self._link.call(call)
            except KnownError as error:
                if error.code != "MEMORY_CONFLICT":
                    raise
                self._show_problem(Tr("memory.conflict"), can_overwrite=True)
                return
            if (self._project, self._path) != (call.project, call.path):
                self._drafts.keep(place, "")
            elif self.editor.toPlainText() == call.text:  # else typing went on, and the edit stays open
                self._file = saved
                self._close_editor()
                self.show_file(call.project, call.path)  # a read that began before the save is out of date
            self.edit_ended.emit()

        if self.is_editing and self._save.isEnabled():
            version = None if regardless else self._editing
            place = self._place
            call = WriteMemory(project=self._project, path=self._path, text=self.editor.toPlainText(), version=version)
            spawn(self, save(), busy=self._save)

    def show_error(self, error: Text) -> None:
        self._show_problem(error)

    @property
    def _place(self) -> str:
        return f"memory/{self._project}/{self._path}"

    async def _load(self) -> None:
        try:
            self._file = await self._link.call(ReadMemory(project=self._project, path=self._path))
        except KnownError as error:
            if error.code != "MEMORY_NOT_FOUND":
                raise
            self._file = MemoryText(path=self._path, text="", version="")
        draft = "" if self.is_editing else await self._drafts.read(self._place)
        self._edit.setEnabled(True)
        self.reader.show_markdown(self._file.text)
        if draft:
            version, _, text = draft.partition("\n")
            self._open_editor(version, text)
        elif not (self._file.version or self.is_editing):
            self.begin_edit()
        elif not self.is_editing:
            self._show_problem(None)
        self.reader.mark_words(self._words)
        if self._hit:
            self.tabs.choose("text")
            self.reader.go_to_mark(self._hit.text)
            self._hit = None
        self._arrange()
        if self._file.version:
            [latest] = await self._link.call(MemoryHistory(project=self._project, path=self._path, limit=1))
            self._by.set_text(f"{writer_name(latest.writer)} · {clock_time(latest.at)}")

    def _arrange(self) -> None:
        in_history = self.tabs.current == "history"
        self.tabs.setVisible(bool(self._file.version) or not self.is_editing)
        for button in (self._edit, self._remove):
            button.setVisible(not self.is_editing)
        for button in (self._discard, self._save):
            button.setVisible(self.is_editing)
        if in_history:
            self._body.show_widget(self.history)
            self.history.show_changes(self._project, self._path)
        else:
            self._body.show_widget(self.editor if self.is_editing else self.reader)

    def _open_editor(self, version: str, text: str) -> None:
        self._editing = None
        self.editor.setPlainText(text)
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        self._editing = version
        self.tabs.choose("text")
        self._arrange()

    def _close_editor(self) -> None:
        self._editing = None
        self._drafts.keep(self._place, "")
        self._show_problem(None)
        self.reader.show_markdown(self._file.text)
        self._arrange()
        self._edit.setFocus()

    def _keep_draft(self) -> None:
        if self.is_editing:
            self._drafts.keep(self._place, f"{self._editing}\n{self.editor.toPlainText()}")

    def _discard_edit(self) -> None:
        def bring_back() -> None:
            self._drafts.keep(place, draft)
            self.show_file(self._project, self._path)

        place = self._place
        draft = f"{self._editing}\n{self.editor.toPlainText()}"
        if self.editor.toPlainText() != self._file.text:
            toast_undo(self, Tr("memory.discarded"), bring_back)
        self._close_editor()
        self.edit_ended.emit()

    def _remove_file(self) -> None:
        async def remove(project: str, path: str) -> None:
            change = await self._link.call(RemoveMemory(project=project, path=path))
            undo = UndoMemory(project=project, commit=change.commit)
            toast_undo(self, Tr("memory.removed", path=path), lambda: spawn(self, self._link.call(undo)))

        spawn(self, remove(self._project, self._path), busy=self._remove)

    def _show_problem(self, text: Text | None, *, can_overwrite: bool = False) -> None:
        self._banner_room.setContentsMargins(16, 0 if text is None else 12, 16, 0)
        if text is None:
            self._problem.hide()
        elif can_overwrite:
            self._problem.show_message(text, "warning", Tr("memory.overwrite"), lambda: self.save(regardless=True))
        else:
            self._problem.show_error(text)
