"""Cards and a review with findings. They are put into the window's mirror, so no runner of tests is needed."""

from quarterdeck.domain.checked_tests import CheckedTests
from quarterdeck.domain.events import ConversationChanged, ConversationRemoved
from quarterdeck.domain.finding_kinds import tests_changed_finding
from quarterdeck.domain.findings import Place
from quarterdeck.domain.lanes import place
from quarterdeck.text.i18n import tr
from quarterdeck.ui.widgets import Dialog
from tests.screens import scene
from tests.support.findings import TOTAL, every_kind
from tests.support.window import click, find, until


def _with(card, findings, *, number=None, **counts):
    tests = CheckedTests(**{"passed": 212, "failed": 0, "skipped": 0} | counts) if counts else None
    card = card.model_copy(deep=True, update={"unread": False, "id": card.id + str(number or "")})
    task = card.task
    task.id = f"T{number}" if number else task.id
    task.findings = findings
    task.warnings = [each.text for each in findings]
    task.check = task.check.model_copy(update={"tests": tests, "passed": not counts.get("failed")})
    task.evidence.conflicts = ["README.md"] if any(each.kind == "conflict" for each in findings) else []
    task.actions = [*task.actions, "send-findings"]
    return place(card)


async def findings(window, project):
    workspace, link = window.workspace, window.workspace.local
    card = scene.task(link, "Add coupon codes to checkout")
    commit = card.task.evidence.commit
    every = every_kind(commit)
    kinds = {each.kind: each for each in reversed(every)}
    changed = tests_changed_finding([TOTAL], commit, [Place(path="shop/cart.py", line=21)], every[0].versions)
    reviewed = _with(card, [changed, kinds["stray_files"], kinds["unproved"]], new=3)
    reviewed.task.evidence.tests_edited = 2
    cards = [
        reviewed,
        _with(card, [], number=7, new=3),
        _with(card, [kinds["base_failing"]], number=8, failed=69, failed_names=[TOTAL, "test_tax", "test_empty"]),
        _with(card, [kinds["conflict"]], number=9),
        _with(card, [kinds["clash"], *every[1:6]], number=10, new=0),
    ]
    for each in cards:
        link.apply(ConversationChanged(conversation=each))
    workspace.open_project(link, project.id)
    yield "findings-board", window
    workspace.open_conversation(link, reviewed)
    review = window.workbench.review
    await until(lambda: review.changes.view.files)
    review.changes.view.to_next_mark()
    yield "findings-review", window
    await click(review, tr("findings.compare"))
    yield "findings-evidence", (dialog := find(window, Dialog))
    dialog.reject()
    review.tabs.choose("checks")
    yield "findings-checks", window
    review.tabs.choose("changes")
    link.apply(ConversationChanged(conversation=card))
    for each in cards[1:]:
        link.apply(ConversationRemoved(conversation=each.id))
