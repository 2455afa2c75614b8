"""The File tab: any file as the task has it."""

from collections.abc import Hashable, Sequence
from functools import partial

from PySide6.QtCore import Signal

from quarterdeck.api.methods.task_files import ListTaskFiles, ReadTaskFile
from quarterdeck.domain.diffs import TaskFile
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Task
from quarterdeck.present.changed_file import printable
from quarterdeck.present.diff_marks import sent_mark
from quarterdeck.present.paths import FilePlace, files_meant, files_named
from quarterdeck.ui.review.changes import ChangesPage
from quarterdeck.ui.review.file_reader import FileReader
from quarterdeck.ui.review.page import TaskPage
from quarterdeck.ui.shell.palette import Palette
from quarterdeck.ui.widgets import Row, Tr, column, spawn, toast


class FilePicker(Palette):
    """Finds a file by part of its name. `name:120` goes to that line."""

    def __init__(self, page: "FilePage", paths: Sequence[str]) -> None:
        self._page = page
        self._paths = paths
        super().__init__(page.window(), Tr("reading.open_placeholder"), [], lambda _: None)

    def show_paths(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._narrow()

    def rows_for(self, query: str) -> list[Row]:
        wanted = FilePlace.parse(query.removesuffix(":"))
        rows = []
        for path in files_named(wanted.path, self._paths):
            folder, _, name = printable(path).rpartition("/")
            open_it = partial(self._page.open, FilePlace(path, wanted.line))
            rows.append(Row(path, name, icon="file", trailing=folder, value=open_it))
        return rows or [Row("", str(Tr("widgets.no_match")), icon="search", value=lambda: None)]


class FilePage(TaskPage):
    """Its comments are part of the same review as the diff's."""

    opened = Signal()

    def __init__(self, changes: ChangesPage) -> None:
        super().__init__(changes.link)
        self._changes = changes
        self.reader = FileReader()
        self.setLayout(column(self.banner, self.reader, spacing=0, grow=self.reader))
        self.setFocusProxy(self.reader)
        self.reader.view.comments_changed.connect(changes.on_comments_changed_elsewhere)

    def start_over(self, task: Task) -> None:
        self.reader.clear()

    def version(self, task: Task) -> Hashable:
        return self._changes.version(task)

    async def load(self, task: Task) -> None:
        """Follows the task, and keeps the reader's place."""
        view = self.reader.view
        if (shown := self.reader.file) is None:
            return
        view.rebuild()  # comments may have changed in the diff
        file = await self._read(task, shown.path)
        if self.reader.file is shown and file.text != shown.file.patch:
            line = view.row.line("new") if view.row else None
            self._show(task, file, line.new if line else None)

    def pick(self, query: str = "") -> None:
        """The files that the task changed come first, and are there before the engine has listed the rest."""
        if (task := self.task) is None:
            return
        changed = [each.path for each in self._changes.view.files if each.file.change != "deleted"]
        picker = FilePicker(self, changed)
        picker.field.setText(query)

        async def list_the_rest() -> None:
            paths = await self.link.call(ListTaskFiles(project=task.project, task=task.id))
            picker.show_paths(list(dict.fromkeys([*changed, *paths])))

        spawn(picker, list_the_rest())

    def open(self, place: FilePlace) -> None:
        if self.task:
            spawn(self, self._open(self.task, place), key="open", on_error=lambda error: toast(self, error, "failed"))

    async def _open(self, task: Task, place: FilePlace) -> None:
        try:
            file = await self._read(task, place.path)
        except KnownError as error:
            if error.code not in ("NO_SUCH_FILE", "PATH_NOT_RELATIVE"):
                raise
            meant = await self._files_meant(task, place.path)
            if not meant:
                raise
            if len(meant) > 1:
                self.pick(f"{place.path}:{place.line}" if place.line else place.path)
                return
            file = await self._read(task, meant[0])
        review = await self._changes.read_review(task)
        if self.task and self.task.conversation == task.conversation:
            self.reader.clear()
            self.reader.view.comments = review.comments
            self.opened.emit()
            self._show(task, file, place.line)
            self.setFocus()

    def _show(self, task: Task, file: TaskFile, line: int | None) -> None:
        self.banner.hide()
        self.reader.view.can_comment = task.state not in ("merged", "accepted")
        sent = [each for each in self._changes.sent_comments if each.path == file.path and each.side == "new"]
        self.reader.show_file(file, line, [sent_mark(each) for each in sent])

    async def _read(self, task: Task, path: str) -> TaskFile:
        return await self.link.call(ReadTaskFile(project=task.project, task=task.id, path=path))

    async def _files_meant(self, task: Task, written: str) -> list[str]:
        files = await self.link.call(ListTaskFiles(project=task.project, task=task.id))
        project = self.link.projects.get(task.project)
        checkouts = [f"{each.path}/" for each in project.repositories] if project else []
        return files_meant(written, files, folders=[f"/{task.project}/", *checkouts])
