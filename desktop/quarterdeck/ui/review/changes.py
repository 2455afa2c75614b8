"""The Changes tab: the file tree, the diff and the controls above them."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget

from quarterdeck.api.methods.tasks import GetDiff, MarkViewed
from quarterdeck.domain.diffs import Diff, LineComment, ReviewDraft
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.findings import Place
from quarterdeck.domain.tasks import Task
from quarterdeck.present.changed_file import ShownFile
from quarterdeck.present.diff_marks import marks_by_path
from quarterdeck.present.diff_rows import shown_lines
from quarterdeck.present.paths import FilePlace
from quarterdeck.ui import going_back
from quarterdeck.ui.review.actions import ActionRunner
from quarterdeck.ui.review.arrangement import Arrangement
from quarterdeck.ui.review.context import around, has_hidden_lines, learn_whole, reveal_comments
from quarterdeck.ui.review.diff_files import prepare_files
from quarterdeck.ui.review.diff_view import DiffView
from quarterdeck.ui.review.find_bar import DiffFind, is_find_key
from quarterdeck.ui.review.findings import FindingsPanel
from quarterdeck.ui.review.page import TaskPage
from quarterdeck.ui.review.tree import FileTree
from quarterdeck.ui.review.unsent import UnsentReviews
from quarterdeck.ui.widgets import (
    Callback,
    ElidedLabel,
    EmptyState,
    Hairline,
    IconButton,
    Label,
    Menu,
    Select,
    Tr,
    column,
    row,
    spawn,
)


def _scopes(turns: list[int]) -> list[tuple[str, Tr]]:
    single = [(str(turn), Tr("reading.turn", turn=turn)) for turn in reversed(turns)]
    return [("all", Tr("review.all_changes")), ("since", Tr("review.since_review")), *single]


def _outgrew_approval(task: Task) -> bool:
    return task.approval_ended is not None and task.reviewed_commit != (task.evidence and task.evidence.commit)


class ChangesPage(TaskPage):
    """The task's diff: all of it, since the last review, or of one turn."""

    comments_changed = Signal()
    file_requested = Signal(object)  # FilePlace

    def __init__(self, actions: ActionRunner) -> None:
        super().__init__(actions.link)
        self.commit: str | None = None  # the one on screen
        self.unsent = UnsentReviews(self.link, self)
        self.findings = FindingsPanel(actions)
        self._actions = actions
        self._diff: Diff | None = None
        self._state_at_load = ""  # of the task: what a worker left uncommitted is not the person's once it finishes
        self._query: GetDiff | None = None  # that gave the diff
        self._turns: list[int] = []
        self.review: ReviewDraft | None = None  # of the task on show, once it is read
        self._comments_are_stale = False
        self._approval_ended = False  # as of the last load
        self._places: dict[str, tuple[int, int]] = {}  # the scroll position and cursor of tasks seen before
        self.view = DiffView()
        self.tree = FileTree()
        self.find_bar = DiffFind(self.view)
        self._scope = Select(Tr("review.scope"), _scopes([]), ghost=True)
        self._rewind_button = IconButton("history", Tr("reading.rewind_here"), on_click=self._rewind_here)
        self._rewind_button.hide()
        self._progress = ElidedLabel("", "small", "muted")
        self._added = Label("", "small", "success")
        self._removed = Label("", "small", "failed")
        self._empty = EmptyState("file-diff", "")
        self._stack = QStackedWidget()
        self.arrangement = Arrangement(self, self._stack, self.tree, self.view)
        self._stack.addWidget(self.arrangement.splitter)
        self._stack.addWidget(self._empty)
        self._progress.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        counts = (self._progress, 6, self._added, self._removed, 4)
        self._find_button = IconButton("search", Tr("review.find"), on_click=self.find_bar.open)
        left = (self.arrangement.tree_button, self._scope, self._rewind_button)
        right = (self._find_button, self.arrangement.split_button)
        tools = row(*left, *counts, *right, spacing=4, margins=(10, 5), grow=self._progress)
        self._under_findings = Hairline()
        above = self.findings, self._under_findings, tools, Hairline(), self.find_bar, self.banner
        self.setLayout(column(*above, self._stack, spacing=0, grow=self._stack))
        self.setFocusProxy(self.view)
        keys: dict[str, Callback] = {
            "T": self.arrangement.toggle_tree,
            "S": self.arrangement.toggle_split,
            "R": self._toggle_scope,
            "H": partial(self._step_turn, -1),
            "L": partial(self._step_turn, 1),
            "F": self._open_whole_file,
            "Shift+D": self._discard_file,
        }
        for key, action in keys.items():
            self.view.bind(key, action)
        self.view.context_requested.connect(self._on_context_requested)
        self.view.menu_opening.connect(self._add_file_entries)
        self.find_bar.closed.connect(self._on_find_closed)
        self._scope.chosen.connect(self.reload)
        self.tree.file_chosen.connect(self._on_file_chosen)
        self.findings.place_chosen.connect(self._on_place_chosen)
        self.findings.next_mark_requested.connect(self._to_next_mark)
        self.view.reached.connect(self.tree.mark)
        self.view.viewed_toggled.connect(self._on_viewed_toggled)
        self.view.comments_changed.connect(self._on_comments_changed)

    @property
    def sent_comments(self) -> list[LineComment]:
        return self._diff.sent_comments if self._diff else []

    @property
    def _turn(self) -> int | None:
        return int(self._scope.current) if self._scope.current.isdecimal() else None

    def show_task(self, task: Task) -> None:
        if task.turns != self._turns:
            self._turns = task.turns
            self._scope.set_items(_scopes(task.turns))
        super().show_task(task)
        self._show_findings()

    def _show_findings(self) -> None:
        """They can arrive after the diff, from a later run of the check."""
        if self.task is None:
            return
        self.findings.show_task(self.task, [file.path for file in self.view.files])
        self._under_findings.setHidden(self.findings.isHidden())
        since = self._scope.current == "since"
        record = self.task.model_dump() | {"state": self._state_at_load}
        marks = marks_by_path(record, self._diff, since_review=since) if self._diff else {}
        if self._query and self._query.turn:  # they are about the latest commit
            marks = {}
        changed = [file for file in self.view.files if file.marks != marks.get(file.path, [])]
        for file in changed:
            file.marks = marks.get(file.path, [])
        if changed:
            self._show_files(self.view.files)

    def _on_place_chosen(self, place: Place) -> None:
        file = next((each for each in self.view.files if each.path == place.path), None)
        if file is None:
            self.file_requested.emit(FilePlace(place.path, place.line))
            return
        self.view.show_line(place.path, place.line, place.side)
        self.view.setFocus()
        if place.line and place.side == "new" and all(line.new != place.line for line in shown_lines(file)):
            spawn(self, self._expand(file, [around(place.line)], place.line))

    def _on_context_requested(self, file: ShownFile, numbers: list[range]) -> None:
        spawn(self, self._expand(file, numbers))

    async def _expand(self, file: ShownFile, numbers: list[range], go_to: int | None = None) -> None:
        if self._query is None or not has_hidden_lines(file):
            return
        await learn_whole(self.link, self._query, file)
        file.reveal(*numbers)
        file.folded = False
        self._show_files(self.view.files)
        if go_to and file in self.view.files:
            self.view.show_line(file.path, go_to, "new")

    async def _reveal_comments(self) -> None:
        comments = [*self.view.comments, *self.sent_comments]
        commented = {comment.path for comment in comments}
        for file in [each for each in self.view.files if each.path in commented]:
            if self._query and await reveal_comments(self.link, self._query, file, comments):
                self._show_files(self.view.files)

    def _open_whole_file(self) -> None:
        if (row := self.view.row) and row.file.file.change != "deleted":
            self.file_requested.emit(FilePlace(row.file.path, row.new.new if row.new else None))

    def _discard_file(self) -> None:
        if (row := self.view.row) and self._turn is None:
            self._actions.attempt(lambda target: going_back.discard(target, row.file.path))

    def _rewind_here(self) -> None:
        if turn := self._turn:
            self._actions.attempt(lambda target: going_back.rewind(target, turn))

    def _add_file_entries(self, menu: Menu) -> None:
        menu.addSeparator()
        menu.add(Tr("reading.expand_all"), self.view.expand_all, shortcut="Shift+E")
        menu.add(Tr("reading.open_whole"), self._open_whole_file, shortcut="F")
        if self.view.can_comment and self._turn is None:
            menu.add(Tr("reading.discard_this"), self._discard_file, shortcut="Shift+D")

    def _step_turn(self, direction: int) -> None:
        """All the changes come after the last turn."""
        scopes = [*map(str, self._turns), "all"]
        at = scopes.index(self._scope.current) if self._turn else len(self._turns)
        self._scope.choose(scopes[max(0, min(at + direction, len(self._turns)))])
        self.reload()

    def _to_next_mark(self) -> None:
        self.view.to_next_mark()
        self.view.setFocus()

    def start_over(self, task: Task) -> None:
        self.view.close_editor()
        if self.task and self.view.files and self._scope.current == "all":
            self._places[self.task.conversation] = self.view.top, self.view.at
        self.commit = None
        self._diff = None
        self._approval_ended = False
        self._scope.choose("all")
        self.review = None
        self.view.comments = []
        # The footer counts the comments whichever tab is in view. `load` tries again, and reports a failure.
        spawn(self, self.read_review(task), key="review", on_error=lambda error: None)
        self._show_files([])
        self._stack.setCurrentWidget(self.arrangement.splitter)

    async def read_review(self, task: Task) -> ReviewDraft:
        """The task's unsent review. While the task is on show, the diff edits its comments in place."""
        if self.review and self._is_on_show(task):
            return self.review
        review = await self.unsent.read(task.conversation)
        if not self._is_on_show(task):
            return review
        if self.review is None:
            self.review = review
            self.view.comments = review.comments
            self.comments_changed.emit()
        return self.review

    def _is_on_show(self, task: Task) -> bool:
        return self.task is not None and self.task.conversation == task.conversation

    def version(self, task: Task) -> Hashable:
        worker = self.link.conversations.get(task.conversation)
        progress = worker.active_at if worker and task.state == "working" else None  # the diff has uncommitted work too
        evidence = task.evidence
        compared = evidence and (evidence.commit, evidence.base_commit, evidence.tests_edited)
        return task.state, progress, compared, task.undoes and task.undoes.model_dump_json(), _outgrew_approval(task)

    async def load(self, task: Task) -> None:
        self._follow_approval(task)
        since = self._scope.current == "since"
        await self.read_review(task)
        query = GetDiff(project=task.project, task=task.id, since_review=since, turn=self._turn)
        diff = await self.link.call(query)
        files = await prepare_files(diff, {each.path: each for each in self.view.files})
        if not self._is_on_show(task):
            return
        self.commit = None if query.turn else diff.commit
        self._query = query
        self.view.can_comment = task.state not in ("merged", "accepted")
        self._rewind_button.setVisible(query.turn is not None and self.view.can_comment)
        if files != self.view.files:  # or the selection would go
            self._show_files(files)
        self._diff = diff
        self._state_at_load = task.state
        self._show_findings()
        if files and (place := self._places.pop(task.conversation, None)):
            self.view.move_to(place[1])
            self.view.verticalScrollBar().setValue(place[0])
        self._explain_empty(task, query)
        if not files and self.view.hasFocus():
            self._scope.setFocus()
        for tool in (self.arrangement.tree_button, self._find_button, self.arrangement.split_button):
            tool.setVisible(bool(files))
        self._stack.setCurrentWidget(self.arrangement.splitter if files else self._empty)
        self.setFocusProxy(self.view if files else self._scope)
        self._reveal_comments_soon()

    def _explain_empty(self, task: Task, query: GetDiff) -> None:
        if query.since_review:
            self._empty.set_content("circle-check", Tr("review.nothing_new"), Tr("review.nothing_new_body"))
        elif query.turn:
            self._empty.set_content("file-diff", Tr("reading.turn_changed_nothing", turn=query.turn))
        elif task.evidence is None or task.state in ("queued", "working"):
            self._empty.set_content("file-diff", Tr("review.nothing_yet"), Tr("review.nothing_yet_body"))
        else:
            self._empty.set_content("file-diff", Tr("review.no_changes"), Tr("review.no_changes_body"))

    def _reveal_comments_soon(self) -> None:
        """A comment that cannot be placed shows at the top of its file, so a failure needs no notice."""
        spawn(self, self._reveal_comments(), key="reveal", on_error=lambda error: None)

    def _follow_approval(self, task: Task) -> None:
        """What the person approved needs no second reading, so the page turns to what has changed since."""
        ended = _outgrew_approval(task)
        if ended and not self._approval_ended:
            self._scope.choose("since")
        self._approval_ended = ended

    def _show_files(self, files: list[ShownFile]) -> None:
        self.view.files = files
        self.view.rebuild()
        self.find_bar.count_again()
        self._show_summary()

    def _show_summary(self) -> None:
        files = [each.file for each in self.view.files]
        self.tree.show_files(self.view.files)
        viewed = sum(file.viewed for file in files)
        summary = Tr("review.viewed_count" if viewed else "review.file_count", viewed=viewed, count=len(files))
        self._progress.set_text(summary if files else "")
        added = sum(file.added for file in files)
        removed = sum(file.removed for file in files)
        for label, sign, count in ((self._added, "+", added), (self._removed, "−", removed)):
            label.set_text(f"{sign}{count:,}")
            label.setVisible(count > 0)

    def _toggle_scope(self) -> None:
        self._scope.choose("all" if self._scope.current == "since" else "since")
        self.reload()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.findings.set_room(self.height() * 2 // 5)
        self.arrangement.fit()

    def event(self, event: QEvent) -> bool:
        if is_find_key(event):
            return self.find_bar.take_key(event)
        return super().event(event)

    def _on_find_closed(self) -> None:
        self.setFocus()

    def _on_file_chosen(self, path: str) -> None:
        self.arrangement.hide_tree_if_above()
        self.view.show_file(path)
        self.view.setFocus()

    def _on_viewed_toggled(self, shown: ShownFile) -> None:
        self._show_summary()
        if (task := self.task) and self._turn is None:  # one turn's part of a file is not the file
            mark = MarkViewed(project=task.project, task=task.id, path=shown.path, viewed=shown.file.viewed)
            spawn(self, self.link.call(mark), on_error=partial(self._on_mark_refused, shown, not mark.viewed))

    def _on_mark_refused(self, shown: ShownFile, viewed: bool, error: KnownError) -> None:
        shown.file.viewed = viewed
        self._show_files(self.view.files)
        self.show_error(error)

    def on_comments_changed_elsewhere(self) -> None:
        self._on_comments_changed()
        self._comments_are_stale = True

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._comments_are_stale:
            self._comments_are_stale = False
            self.view.rebuild()
            self._reveal_comments_soon()

    def _on_comments_changed(self) -> None:
        if self.task and self.review:
            self.unsent.keep(self.task.conversation, self.review)
        self.comments_changed.emit()
