"""What a reviewer is given to read, and what keeps it to reading."""

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.diffs import patch_text
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import fenced, is_from_engine
from quarterdeck.domain.updates import PermissionAsk
from quarterdeck.engine.core.turns.messages import GO_ON
from quarterdeck.engine.reviews.reviewers import reviewed_by
from quarterdeck.engine.tasks.context import TaskContext, change_task
from quarterdeck.engine.tasks.reports import facts, review_text
from quarterdeck.repos.diffs import changed_paths, read_diff
from quarterdeck.repos.git import git
from quarterdeck.repos.refs import fresh_ref, resolve
from quarterdeck.repos.snapshots import snapshot, working_tree
from quarterdeck.repos.wording import name_some, printable
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx
from quarterdeck.text.assets import asset

PAGE_CHARACTERS = 40_000
_FOLLOW_UPS = 8


async def diff_under_review(store: Store, reviewer: TaskContext) -> str:
    reviewed = await store.read(lambda tx: reviewed_by(tx, reviewer))
    origin = reviewer.task.reviews_from or (reviewed and reviewed.task.origin)  # an earlier release kept none
    if not origin or reviewer.task.start is None:
        raise KnownError("tasks.NOTHING_TO_REVIEW", task=f"T{reviewer.task.reviews}")
    return patch_text(await read_diff(reviewer.root, origin, reviewer.task.start))


async def introduction(store: Store, reviewer: TaskContext) -> str:
    """What was asked, what the engine found and the diff. Nothing that the worker said, which would sway it."""
    frame = asset("resources/prompts/reviewer.md").read_text(encoding="utf-8").strip()
    diff = await diff_under_review(store, reviewer)
    parts = [frame, *await store.read(lambda tx: _about_the_task(tx, reviewer))]
    parts.append(fenced("diff", diff[:PAGE_CHARACTERS], PAGE_CHARACTERS))
    if len(diff) > PAGE_CHARACTERS:
        parts.append("That is only the diff's first page. Read the others with `read_diff`.")
    return "\n\n".join(parts)


def _about_the_task(tx: Tx, reviewer: TaskContext) -> list[str]:
    reviewed = reviewed_by(tx, reviewer)
    if reviewed is None:
        return []
    task = reviewed.task
    parts = [fenced(f"{task.id} brief", task.brief, 12_000)]
    later = Transcript(tx, task.conversation).of_roles("user", "brief")[1:]
    asked = [each.text for each in later if not is_from_engine(each.text) and each.text != GO_ON]
    parts += [fenced(f"{task.id} later instruction", text, 2000) for text in asked[-_FOLLOW_UPS:]]
    if task.head == reviewer.task.start:
        parts.append("\n".join(facts(tx, reviewed)))
    if task.review and not task.review.ready and task.current_review is None:
        parts.append(f"The work has been revised since this review. {review_text(task.review)}")
    return parts


def only_reads(ask: PermissionAsk) -> bool:
    return ask.kind in ("read", "search", "think") and ask.command is None


async def undo_changes(store: Store, reviewer: TaskContext) -> None:
    """For an agent whose adapter cannot be kept from writing. What it wrote is saved first."""
    folder = reviewer.folder
    start = reviewer.task.start
    assert start is not None
    paths = await changed_paths(folder, start, await working_tree(folder))
    if not paths and await resolve(folder, "HEAD") == start:
        return
    ref = fresh_ref("drift")
    await snapshot(folder, ref, f"Changes made by the reviewer {reviewer.id}")
    await git(folder, "checkout", "--quiet", "--force", "-B", reviewer.task.branch, start)
    await git(folder, "clean", "--quiet", "-ffd")
    undone = Phrase.of("reviews.changes_undone", files=name_some([printable(path) for path in paths]), ref=ref)
    await change_task(store, reviewer.conversation, lambda tx, context: context.note(tx, undone))
