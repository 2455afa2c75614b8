"""What the person's review needs: the diff, viewed marks and comments."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from quarterdeck.domain.callers import Caller
from quarterdeck.domain.diffs import Diff, DiffScope, LineComment, ReviewDraft, TaskFile
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import INLINE_BODY_BYTES
from quarterdeck.domain.tasks import Task
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.turns.messages import queue_message
from quarterdeck.engine.tasks.checkpoints import checkpoint_of
from quarterdeck.engine.tasks.context import TaskContext, change_task, context_of
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.candidates import work_so_far
from quarterdeck.repos.diffs import changed_paths, changes_between, commit_subjects, read_diff
from quarterdeck.repos.merges import apply_change, fork_point
from quarterdeck.repos.reading import file_at, files_at, tree_path
from quarterdeck.repos.refs import resolve, tree_of
from quarterdeck.repos.wording import printable
from quarterdeck.store.transaction import Tx


@dataclass(frozen=True)
class _Span:
    origin: str
    head: str
    latest: str  # `head`, or the worktree's tree while work is uncommitted


class Reviewing:
    """Reads a task's changes, and keeps track of what the person has seen of them."""

    def __init__(self, core: Core, worktrees: TaskWorktrees) -> None:
        self._store = core.store
        self._worktrees = worktrees

    async def diff(self, context: TaskContext, scope: DiffScope) -> Diff:
        return await self._diff(context, await self._span(context), scope)

    async def _diff(self, context: TaskContext, span: _Span | None, scope: DiffScope) -> Diff:
        if scope.turn is not None:
            return await _diff_of_turn(context, scope.turn, scope)
        if span is None:
            return Diff(base="", commit="")
        old = await self._as_reviewed(context, span) if scope.since_review else span.origin
        diff = await _read(context, old, span.latest, scope)
        diff.sent_comments = context.task.sent_comments or []
        if context.task.viewed:
            blobs = await _blobs(context, span)
            for file in diff.files:
                file.viewed = file.path in blobs and context.task.viewed.get(file.path) == blobs[file.path]
        diff.commit = span.head
        if span.head == context.task.head:
            diff.edited_tests = context.task.edited_tests or []
        if span.latest != span.head:
            diff.uncommitted = [printable(path) for path in await changed_paths(context.root, span.head, span.latest)]
        return diff

    async def diff_for_person(self, context: TaskContext, scope: DiffScope) -> Diff:
        """It commits nothing. The edits that it shows go in with the merge that follows, and later ones do not."""
        span = await self._span(context)
        if span and span.latest != span.head and scope.turn is None and not scope.paths:
            self._worktrees.note_shown(context, span.latest)
        return await self._diff(context, span, scope)

    async def files(self, context: TaskContext) -> list[str]:
        return await files_at(context.root, await self._latest(context))

    async def file(self, context: TaskContext, path: str) -> TaskFile:
        path = tree_path(path)
        return TaskFile(path=path, text=await file_at(context.root, await self._latest(context), path))

    async def _latest(self, context: TaskContext) -> str:
        """A task that has not begun has the base's files."""
        span = await self._span(context)
        return span.latest if span else (await self._worktrees.base_tip(context))[1]

    async def commits(self, context: TaskContext) -> list[str]:
        span = await self._span(context, uncommitted=False)
        return await commit_subjects(context.root, span.origin, span.head) if span else []

    async def mark_viewed(self, context: TaskContext, path: str, viewed: bool) -> None:
        span = await self._span(context)
        blobs = await _blobs(context, span) if span else {}
        if viewed and path not in blobs:
            raise KnownError("tasks.FILE_NOT_CHANGED", task=context.id, path=path)

        def mark(_: Tx, context: TaskContext) -> None:
            others = {name: blob for name, blob in context.task.viewed.items() if name != path}
            context.task.viewed = others | {path: blobs[path]} if viewed else others
            if span and viewed and blobs.items() <= context.task.viewed.items():  # the whole change has been read
                context.task.reviewed = span.head

        await change_task(self._store, context.conversation, mark)

    async def send_comments(
        self, caller: Caller, context: TaskContext, comments: Sequence[LineComment], text: str
    ) -> Task:
        """With nothing to send, it only notes the commit as reviewed."""
        span = await self._span(context, uncommitted=False)

        def send(tx: Tx) -> Task:
            current = context_of(tx, context.conversation)
            current.task.reviewed = span.head if span else None
            current.worker.unread = False
            if comments:
                current.task.sent_comments = list(comments)
            if comments or text.strip():
                message = queue_message(tx, current.worker, review_message(comments, text), role="user", caller=caller)
                if comments and len(message.text.encode()) <= INLINE_BODY_BYTES:  # a longer one is shown in parts
                    ordered = sorted(comments, key=lambda each: (each.path, each.line))
                    message.review = ReviewDraft(comments=ordered, summary=text.strip())
            return current.view(tx)

        return await self._store.write(send)

    async def _span(self, context: TaskContext, *, uncommitted: bool = True) -> _Span | None:
        task = context.task
        if task.head is None or task.origin is None or task.start is None:
            return None
        if task.phase == "merged":
            return _Span(task.origin, task.head, task.head)
        head = await resolve(context.root, f"refs/heads/{task.branch}") or task.head
        if uncommitted and task.worktree and task.set_up:
            with suppress(KnownError):  # the branch still has something to show
                origin, latest = await work_so_far(await self._worktrees.source(context))
                return _Span(origin, head, head if latest == await tree_of(context.root, head) else latest)
        if head == task.head:
            return _Span(task.origin, head, head)
        tip = (await self._worktrees.base_tip(context))[1]
        return _Span(await fork_point(context.root, tip, head, task.start), head, head)

    async def _as_reviewed(self, context: TaskContext, span: _Span) -> str:
        """The reviewed commit, moved onto whatever of the base the task has taken in since."""
        reviewed = context.task.reviewed
        if reviewed is None or not await resolve(context.root, f"{reviewed}^{{commit}}"):
            return span.origin
        earlier = await resolve(context.root, context.refs.start_of(reviewed))
        earlier = earlier or await fork_point(context.root, span.origin, reviewed, context.task.start or span.origin)
        if earlier == span.origin:
            return reviewed
        return (await apply_change(context.root, span.origin, earlier, reviewed)).tree


async def _read(context: TaskContext, old: str, new: str, scope: DiffScope) -> Diff:
    paths = [tree_path(path) for path in scope.paths]
    return await read_diff(context.root, old, new, context=scope.context, paths=paths)


async def _diff_of_turn(context: TaskContext, turn: int, scope: DiffScope) -> Diff:
    """What the turn took in from the base is not its change."""
    if scope.since_review:
        raise KnownError("reading.ONE_SCOPE")
    checkpoint = checkpoint_of(context.task, turn)
    began = checkpoint.began
    if began is None:
        old = checkpoint.start
    elif began.start == checkpoint.start:
        old = began.head
    else:
        old = (await apply_change(context.root, checkpoint.start, began.start, began.head)).tree
    return await _read(context, old, checkpoint.head, scope)


async def _blobs(context: TaskContext, span: _Span) -> dict[str, str]:
    changes = await changes_between(context.root, span.origin, span.latest)
    return {printable(change.path): change.blobs[1] for change in changes}


def review_message(comments: Sequence[LineComment], text: str) -> str:
    parts = [text.strip()]
    for comment in sorted(comments, key=lambda each: (each.path, each.line)):
        place = f"`{comment.path}:{comment.line}`" + (" (before your change)" if comment.side == "old" else "")
        quote = "".join(f"> {line}\n" for line in comment.quote.splitlines())
        parts.append(f"{place}\n{quote}\n{comment.text.strip()}")
    return "\n\n".join(filter(None, parts))
