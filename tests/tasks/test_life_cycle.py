"""What a task offers in each state, and that its life cycle stays in one place."""

import ast
from pathlib import Path

import pytest

import quarterdeck
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Trouble
from quarterdeck.domain.task_states import TaskFacts, actions_of, next_action_of, refusal

SOURCE = Path(quarterdeck.__file__).parent
FAILED = Trouble(kind="failed", reason=Phrase.of("conversations.REFUSED"))
WORK = {"has_branch": True, "has_worktree": True, "has_changes": True}


def nodes_in(folder, mentioning=""):
    for path in (SOURCE / folder).rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        if mentioning in text:
            name = path.relative_to(SOURCE).as_posix()
            yield from ((name, node) for node in ast.walk(ast.parse(text)))


def test_only_transitions_assigns_a_phase():
    assigning = {
        path
        for folder in ("engine", "server", "store")
        for path, node in nodes_in(folder, "phase")
        if (isinstance(node, ast.Attribute) and node.attr == "phase" and isinstance(node.ctx, ast.Store))
        or (isinstance(node, ast.Call) and ast.unparse(node.func) == "TaskRow" and "phase=" in ast.unparse(node))
    }
    assert assigning == {"engine/tasks/transitions.py"}


@pytest.mark.parametrize("folder", ["server/handlers", "server/tools"])
def test_handlers_and_tools_call_the_task_service_and_write_nothing_themselves(folder):
    behind = tuple(f"quarterdeck.engine.{name}" for name in ("tasks", "evidence", "merging"))
    for path, node in nodes_in(folder):
        if isinstance(node, ast.ImportFrom):
            assert not node.module.startswith(behind), path
        if isinstance(node, ast.Attribute):
            assert not ast.unparse(node).endswith(("store.write", "store.write_eventually", "._parts")), path


@pytest.mark.parametrize(
    ("facts", "actions", "next_action"),
    [
        ({"phase": "queued", "has_queued_message": True}, "resume cancel archive", None),
        ({"phase": "working", "turn": "running", **WORK}, "ask-review try cancel archive", None),
        (
            {"phase": "working", "trouble": FAILED, "has_branch": True},
            "resume recheck discard cancel archive",
            "resume",
        ),
        (
            {"phase": "finished", **WORK},
            "merge approve accept recheck ask-review try discard pr-open cancel archive",
            "merge",
        ),
        ({"phase": "finished", "has_branch": True}, "accept recheck discard cancel archive", "accept"),
        ({"phase": "merging", **WORK}, "ask-review try cancel archive", None),
        ({"phase": "merging", "is_landing": True, **WORK}, "ask-review try", None),
        ({"phase": "merged", "has_branch": True}, "recheck revert archive", None),
        ({"phase": "cancelled", "held": True, "has_branch": True}, "resume recheck discard archive", "resume"),
        ({"phase": "cancelled", "archived": True}, "resume unarchive", "unarchive"),
    ],
)
def test_a_task_offers_what_its_state_allows(facts, actions, next_action):
    task = TaskFacts(id="T1", **facts)
    assert actions_of(task) == actions.split()
    assert next_action_of(task) == next_action


def test_only_the_person_may_leave_changes_behind_or_call_off_a_merge():
    assert refusal("accept", TaskFacts(id="T1", phase="finished", by_person=False, **WORK)).code == "HAS_CHANGES"
    assert refusal("cancel", TaskFacts(id="T1", phase="merging", by_person=False, **WORK)).code == "LANDING_NOW"
