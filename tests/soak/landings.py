"""What must hold of candidates, checks, approvals and the base. Each function yields what it finds wrong."""

import json
from itertools import pairwise

from tests.soak.decisions import files_of
from tests.soak.scripts import BACKUP_SUFFIX
from tests.support.repositories import run_git


def _noted_by_the_check(stage, word):
    lines = (stage.signs / "checks").read_text().splitlines()
    return [line.removeprefix(f"{word} ") for line in lines if line.startswith(word)]


def _changed(stage, before, after, kinds):
    options = ("--name-only", "--no-renames", f"--diff-filter={kinds}")
    return run_git(stage.repository, "diff-tree", "-r", *options, before, after).split()


def the_base_moves_by_right(stage, person):
    """Git's own log of the branch has every move. Each is judged once."""
    decisions = person.decisions
    checkout = person.checkout
    log = run_git(stage.repository, "reflog", "--format=%H %T", "main").splitlines()
    moves = list(pairwise(line.split() for line in reversed(log)))
    passed = _noted_by_the_check(stage, "passed")
    found = []
    for (before, _), (after, tree) in moves[stage.moves_judged :]:
        if after in checkout.commits + checkout.replaced or after == before:
            continue
        if tree not in passed:
            found.append(f"the base moved to {after}, whose tree never passed the check")
        added = _changed(stage, before, after, "A")
        edits = {name for name in added if name.startswith("work/")}
        if not decisions.by_rule and (unasked := edits - decisions.allowed):
            found.append(f"{min(unasked)} landed in {after}, and the person never allowed it")
        tasks = {name.removeprefix("work/").partition(".")[0] for name in edits}
        if any(name.endswith(BACKUP_SUFFIX) for name in added) and not tasks & decisions.named:
            found.append(f"a stray file landed in {after}, and the person never took its task by name")
    if not found:
        stage.moves_judged = len(moves)
    yield from found


def no_approval_is_lost(stage, person):
    tasks = {task["id"]: task for task in person.tasks()}
    for name, commit in person.decisions.owed.items():
        task = tasks.get(name)
        if task is None or task["state"] == "merged" or task["approved"]:  # it is not listed once archived
            continue
        why = (task["approval_ended"] or {}).get("key")
        is_same = task["evidence"]["commit"] == commit
        if why in (None, "approvals.ended_lost") or (why == "approvals.ended_changed" and not _went_on(stage, name)):
            yield f"the approval of {name} is gone ({why}), and it has {'the same' if is_same else 'another'} commit"
    query = "SELECT number, approval FROM tasks WHERE approval IS NOT NULL"
    in_line = [f"T{number}" for number, approval in stage.rows(query) if not json.loads(approval).get("behind")]
    cards = [card for card in person.cards() if card["task"]]
    if in_line and not any(card["trouble"] or card["asking"] for card in cards):
        yield f"{', '.join(in_line)} is approved and has not landed, and nothing holds it up"


def _went_on(stage, task):
    """Whether it ever had another candidate."""
    return len(set(run_git(stage.repository, "reflog", "--format=%T", _branch(stage, task)).split())) > 2


def _branch(stage, task):
    return stage.rows("SELECT branch FROM tasks WHERE number = ?", task[1:])[0][0]


def checks_see_only_the_commit(stage, person):
    yield from (f"a check ran beside other files: {line}" for line in _noted_by_the_check(stage, "unclean"))


def evidence_is_true(stage, person):
    passed = _noted_by_the_check(stage, "passed")
    for task in person.tasks():
        evidence = task["evidence"]
        if task["state"] != "finished" or not evidence or evidence["commit"] in stage.released_commits:
            continue
        name = task["id"]
        head = evidence["commit"]
        tip, tree = run_git(stage.repository, "rev-parse", task["branch"], f"{head}^{{tree}}").split()
        if tip != head:
            if not evidence["stale"]:
                yield f"the evidence of {name} is not of its branch's tip"
            continue
        if task["check"] and task["check"]["passed"] and (task["check"]["commit"] != head or tree not in passed):
            yield f"{name} shows a passed check, and its tree never passed"
        kinds = {finding["kind"] for finding in task["findings"]}
        ((start,),) = stage.rows("SELECT origin FROM tasks WHERE conversation = ?", task["conversation"])
        added = _changed(stage, start, head, "A")
        if any(path.endswith(BACKUP_SUFFIX) for path in added) != ("stray_files" in kinds):
            yield f"{name} adds {added}, and its findings are {kinds}"
        removed = [path for path in _changed(stage, start, head, "D") if path.startswith("tests/")]
        if task["check"] and task["check"]["passed"] and bool(removed) != ("tests_removed" in kinds):
            yield f"{name} removes {removed}, and its findings are {kinds}"
        if unfounded := kinds & {"outside", "left_out", "check_changed", "tests_changed"}:
            yield f"{name} is blamed for {unfounded}"


def rewinds_hold(stage, person):
    for task in person.tasks():
        name = task["id"]
        turns, turn = person.decisions.rewound.get(name, (None, None))
        if task["state"] == "finished" and turns == task["turns"] and task["undoes"]:
            ref = run_git(stage.repository, "rev-parse", f"--glob=refs/quarterdeck/tasks/{name}-*/turns/[{turn}]")
            if files_of(stage.repository, name, ref) != files_of(stage.repository, name, task["branch"]):
                yield f"{name} was rewound to turn {turn}, and has other files"


ALL = (the_base_moves_by_right, no_approval_is_lost, checks_see_only_the_commit, evidence_is_true, rewinds_hold)
