"""The engine's evidence about a task, in words. Every client takes its wording from here.

Tasks come as plain JSON, so that the command line needs no pydantic.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from quarterdeck.present.plain_text import one_line
from quarterdeck.text.i18n import Tr, TrValue
from quarterdeck.text.names import name_few, short_test_name

Record = Mapping[str, Any]
Tone = Literal["muted", "accent", "success", "warning", "failed"]

_CONFLICTS_NAMED = 8
_CI_LOOKS: dict[str, tuple[str, Tone]] = {
    "passed": ("circle-check", "success"),
    "failed": ("circle-x", "failed"),
    "pending": ("clock", "muted"),
}


@dataclass(frozen=True)
class Fact:
    """One thing that is known. Each client has its own colour for a tone, and may leave out the icon and detail."""

    text: str | Tr
    tone: Tone = "muted"
    icon: str | None = None
    detail: str | Tr = ""
    joined: bool = False  # sits close to the one before


def change_facts(evidence: Record | None) -> list[Fact]:
    """How many files changed, then the lines added and the lines removed."""
    if not evidence or not evidence["files"]:
        return []
    return [
        Fact(Tr("evidence.files", count=evidence["files"])),
        Fact(f"+{evidence['added']}", "success", joined=True),
        Fact(f"−{evidence['removed']}", "failed", joined=True),
    ]


def check_fact(task: Record) -> Fact | None:
    """Green only when there is nothing more to know."""
    check = task["check"]
    evidence = task["evidence"]
    if task["step"] == "checking":
        return Fact(Tr("evidence.check_running"), "muted", "clock")
    if check is None:
        return None
    detail = _check_detail(check)
    if evidence and evidence["commit"] != check["commit"]:
        return Fact(Tr("evidence.check_stale"), "warning", "history", detail)
    text = _check_text(check)
    tests = check.get("tests")
    if not check["passed"]:
        return Fact(text, "failed", "circle-x", detail)
    if any(finding["holds"] for finding in task.get("findings", [])) or (tests and tests["failed"]):
        return Fact(text, "warning", "shield-alert", detail)
    if conflict_fact(task) or (tests and not tests["passed"]):
        return Fact(text, "muted", "circle-dashed", detail)
    return Fact(text, "muted" if stale_fact(task) else "success", "circle-check", detail)


def _check_text(check: Record) -> Tr:
    tests = check.get("tests")
    if check["timed_out"]:
        return Tr("evidence.check_timed_out")
    if tests is None:
        return Tr("evidence.check_passed" if check["passed"] else "evidence.check_failed")
    if tests["failed"]:
        names = name_few([short_test_name(name) for name in tests["failed_names"]], tests["failed"])
        key = "evidence.tests_failed" if tests["failed_names"] else "evidence.tests_failed_unnamed"
        return Tr(key, failed=tests["failed"], tests=one_line(names))
    if not check["passed"]:
        return Tr("evidence.check_failed_elsewhere" if tests["passed"] else "evidence.check_failed")
    if not tests["passed"]:
        return Tr("evidence.tests_none")
    return Tr("evidence.tests_passed_new" if tests["new"] else "evidence.tests_passed", **tests)


def _check_detail(check: Record) -> Tr:
    seconds = f"{check['seconds']:.1f}" if check["seconds"] < 10 else round(check["seconds"])
    run = Tr("evidence.check_detail", command=check["command"], commit=check["commit"][:7], seconds=seconds)
    if tests := check.get("tests"):
        return Tr("evidence.tests_detail", run=run, **tests)
    return run if check["timed_out"] else Tr("evidence.exit_code_detail", run=run)


def exit_code_fact(task: Record) -> Fact | None:
    """Goes beside a check that gave no results for single tests."""
    check = task["check"]
    if check is None or check.get("tests") or check["timed_out"] or task["step"] == "checking":
        return None
    return Fact(Tr("evidence.exit_code_only"), joined=True)


def failed_tests(task: Record) -> list[str]:
    """Their whole names, a line each."""
    tests = task["check"] and task["check"].get("tests")
    if not tests:
        return []
    names = [one_line(name) for name in tests["failed_names"]]
    rest = tests["failed"] - len(names)
    return [*names, f"… (+{rest})"] if names and rest > 0 else names


def edited_tests_fact(task: Record) -> Fact | None:
    count = task["evidence"] and task["evidence"].get("tests_edited")
    return Fact(Tr("findings.edited_tests", count=count), "muted", "pencil") if count else None


def unchecked_fact() -> Fact:
    return Fact(Tr("evidence.check_none"), "muted", "circle-dashed", Tr("evidence.check_none_detail"))


def stale_fact(task: Record) -> Fact | None:
    """Nothing when only the base has moved and the merge was tried again, which is so after every landing."""
    evidence = task["evidence"]
    if not evidence or not evidence["stale"] or evidence.get("tried_on"):
        return None
    return Fact(Tr("evidence.stale"), "warning", "history", Tr("evidence.stale_detail"))


def conflict_fact(task: Record) -> Fact | None:
    paths = task["evidence"]["conflicts"] if task["evidence"] else []
    if not paths:
        return None
    named = paths[:_CONFLICTS_NAMED]
    if len(paths) > _CONFLICTS_NAMED:
        named.append("…")
    return Fact(Tr("evidence.conflicts", count=len(paths)), "failed", "triangle-alert", "\n".join(named))


def merge_fact(task: Record) -> Fact | None:
    """The merge itself, or else what the trial merge found."""
    evidence = task["evidence"]
    if task["state"] == "merged":
        detail = Tr("evidence.merged_detail", commit=task["merge_commit"][:7]) if task["merge_commit"] else ""
        return Fact(Tr("lanes.merged"), "success", "git-merge", detail)
    if not evidence or not evidence["files"] or task["state"] == "accepted":
        return None
    trial = Tr("evidence.merges_cleanly_detail", commit=evidence["base_commit"][:7])
    if evidence.get("tried_on"):
        trial = Tr("evidence.merges_cleanly_moved", commit=evidence["tried_on"][:7])
    clean = Fact(Tr("evidence.merges_cleanly"), "success", "circle-check", trial)
    return conflict_fact(task) or stale_fact(task) or clean


def approval_fact(task: Record) -> Fact | None:
    """An engine from before approvals sends no such field."""
    if not task.get("approved"):
        return None
    waiting = task["waiting"] if task["state"] == "finished" else None
    text = Tr(waiting["key"], **waiting["params"]) if waiting else Tr("approvals.in_line", place=task["place_in_line"])
    return Fact(text, "accent", "list-checks")


def pull_fact(pull: Record) -> Fact:
    """The most pressing thing about a pull request."""
    news = _pull_news(pull)
    tones: dict[str, Tone] = {
        "failed": "failed",
        "changes_requested": "warning",
        "approved": "success",
        "merged": "success",
    }
    return Fact(TrValue("evidence.pull_", news, number=pull["number"]), tones.get(news, "muted"), "git-pull-request")


def _pull_news(pull: Record) -> str:
    if pull["state"] in ("open", "draft"):
        if pull["checks"] == "failed":
            return "failed"
        if pull["review"] == "changes_requested":
            return "changes_requested"
        if pull["checks"] == "pending":
            return "pending"
        if pull["review"] == "approved":
            return "approved"
    return str(pull["state"])


def pull_facts(pull: Record) -> list[Fact]:
    """A pull request's state, CI, review and comments, each by itself."""
    facts = [Fact(TrValue("evidence.pull_", pull["state"], number=pull["number"]), icon="git-pull-request")]
    if pull["checks"] != "none":
        facts.append(Fact(TrValue("evidence.ci_", pull["checks"]), ci_tone(pull["checks"])))
    if pull["review"] != "none":
        facts.append(
            Fact(TrValue("evidence.", pull["review"]), "success" if pull["review"] == "approved" else "warning")
        )
    if pull["comments"]:
        facts.append(Fact(Tr("evidence.comments", count=pull["comments"])))
    return facts


def ci_tone(state: str) -> Tone:
    return _CI_LOOKS.get(state, _CI_LOOKS["pending"])[1]


def ci_run_fact(state: str, name: str, summary: str) -> Fact:
    icon, tone = _CI_LOOKS.get(state, _CI_LOOKS["pending"])
    return Fact(TrValue("evidence.run_", state, name=name), tone, icon, summary)
