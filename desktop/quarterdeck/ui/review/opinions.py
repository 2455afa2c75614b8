"""The coordinator's verdict and the second reader's, as rows above the diff."""

from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from quarterdeck.api.methods.tasks import PassOnReview
from quarterdeck.domain.diffs import LineComment
from quarterdeck.domain.findings import Place
from quarterdeck.domain.tasks import Task
from quarterdeck.present.findings import place_name
from quarterdeck.present.plain_text import one_line
from quarterdeck.present.verdicts import review_fact, verdict_fact
from quarterdeck.ui.review.actions import ActionRunner
from quarterdeck.ui.review.fact_row import fact_row
from quarterdeck.ui.widgets import Button, ElidedLabel, Label, Tr, row

_LINK_CHARACTERS = 28


def opinion_rows(
    task: Task, paths: Collection[str], actions: ActionRunner, go_to: Callable[[Place], None]
) -> list[QWidget]:
    """`paths` are the files that the diff has."""
    record = task.model_dump()
    rows = []
    if verdict := verdict_fact(record):
        rows.append(fact_row(verdict, [], None))
    if (review := review_fact(record)) and task.review:
        send = None
        if "send-review" in task.actions and (task.review.comments or not task.review.ready):
            send = Button(Tr("findings.send"), on_click=lambda: actions.attempt(lambda each: each.call(PassOnReview)))
        rows.append(fact_row(review, [_comment(each, paths, go_to) for each in task.review.comments], send))
    return rows


def _comment(comment: LineComment, paths: Collection[str], go_to: Callable[[Place], None]) -> QLayout:
    """One about a file that the diff lacks has no line to show it on, so it is given in full here."""
    place = Place(path=comment.path, line=comment.line, side=comment.side)
    name = place_name(place.model_dump())
    name = name if len(name) <= _LINK_CHARACTERS else "…" + name[1 - _LINK_CHARACTERS :]
    start: Label = ElidedLabel(one_line(comment.text), "small", "muted")
    if comment.path not in paths:
        start = Label(one_line(comment.text), "small", "muted", wrap=True, selectable=True)
    return row(Button(name, "link", on_click=partial(go_to, place)), start, spacing=4, grow=start)
