"""Tasks, their review and their merge."""

import re

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.facts import TONE_STYLES, in_a_line
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import Cell, blocks, fields, indented, phrase, said, styled, table
from quarterdeck.domain.errors import KnownError
from quarterdeck.present.evidence import (
    Fact,
    approval_fact,
    change_facts,
    check_fact,
    edited_tests_fact,
    exit_code_fact,
    failed_tests,
    stale_fact,
)
from quarterdeck.present.findings import finding_fact, place_name, warning_facts
from quarterdeck.present.plain_text import one_line
from quarterdeck.present.verdicts import opinion_summary, review_fact, verdict_fact
from quarterdeck.system.command_lines import join_command
from quarterdeck.text.amounts import cost_text
from quarterdeck.text.i18n import tr, translate

_STATE_STYLES = {"working": "accent", "blocked": "waiting", "interrupted": "waiting", "failed": "failed"}
_PATCH_STYLES = (("diff ", "bold"), ("@@", "code"), ("+", "good"), ("-", "failed"))
_COMMENT = re.compile(r"(.+?):(-?)(\d{1,9}):\s*(.+)", re.DOTALL)


def _state(task: Json) -> tuple[str, str]:
    if task["state"] == "finished" and (approval := approval_fact(task)):
        return str(approval.text), "accent"
    if task["state"] == "finished" and task.get("reviewer"):
        return tr("reviews.under_review", task=task["reviewer"]), "accent"
    if (opinion := opinion_summary(task)) and opinion.tone == "warning":
        return str(opinion.text), "waiting"
    name = translate(f"cli_task.state_{task['state']}", {}, fallback=task["state"])
    return name, _STATE_STYLES.get(task["state"], "good" if task["state"] == "finished" else "muted")


def _changes(task: Json) -> str:
    if task["evidence"] and not task["evidence"]["files"]:
        return tr("evidence.files", count=0)
    return in_a_line(change_facts(task["evidence"]))


def _check(task: Json) -> tuple[str, str]:
    fact = check_fact(task)
    return (str(fact.text), TONE_STYLES[fact.tone]) if fact else ("", "")


def _check_in_full(task: Json) -> str:
    remarks = [str(fact.text) for fact in (exit_code_fact(task), edited_tests_fact(task)) if fact]
    return "  ".join([f"{styled(*_check(task))} {task['check']['commit'][:8]}", *remarks])


def _finding(task: Json, finding: Json) -> str:
    fact = finding_fact(task, finding)
    mark = styled("▲" if finding["holds"] else "○", TONE_STYLES[fact.tone])
    lines = [f"  {mark} {fact.text}  {styled(finding['id'], 'muted')}", indented(str(fact.detail), 6)]
    for versions in finding["versions"]:
        for side in ("before", "after"):
            lines.append(indented(styled(tr(f"findings.{side}", name=one_line(versions["name"])), "muted"), 6))
            lines.append(indented(versions[side].rstrip(), 8))
    return "\n".join(filter(None, lines))


def _offer_to_allow(task: Json, blocked: Json) -> str:

    words = ["quarterdeck", "project", "allow", task["project"], blocked["path"], *["--write"] * blocked["write"]]
    return tr("sandbox.allow_with", command=join_command(words))


def _opinions(task: Json) -> list[str]:
    def line(fact: Fact) -> str:
        return f"  {styled('▲' if fact.tone == 'warning' else '○', TONE_STYLES[fact.tone])} {fact.text}"

    verdict = verdict_fact(task)
    review = review_fact(task)
    parts = [line(verdict)] if verdict else []
    if review:
        comments = [f"{styled(place_name(each), 'code')}  {each['text']}" for each in task["review"]["comments"]]
        parts.append("\n".join([line(review), *(indented(each, 6) for each in comments)]))
    return parts


def _next_step(task: Json) -> str | None:
    """As a command to copy."""
    action = task.get("next_action")
    return styled(f"quarterdeck task {action} {task['project']} {task['id']}", "code") if action else None


def _show(task: Json) -> str:
    details = task["details"]
    waiting = task["waiting"] if task["state"] == "queued" else None  # an approved task's state says it
    warnings = [phrase(waiting), *(str(fact.text) for fact in warning_facts(task))]
    if (blocked := task.get("blocked")) and blocked["can_allow"]:
        warnings.append(_offer_to_allow(task, blocked))
    if stale := stale_fact(task):
        warnings.append(str(stale.detail))
    facts = [
        (tr("cli_task.state"), styled(*_state(task))),
        (tr("cli_task.next"), _next_step(task)),
        (tr("cli_task.changed"), _changes(task)),
        (tr("cli_task.check"), task["check"] and _check_in_full(task)),
        (tr("evidence.failed_tests"), "\n".join(failed_tests(task))),
        (tr("cli_task.turns"), ", ".join(map(str, task.get("turns", [])))),
        (tr("models.model"), " · ".join(filter(None, (task.get("model"), task.get("effort"))))),
        (tr("usage.cost"), None if task.get("cost") is None else cost_text(task["cost"], task["cost_is_partial"])),
        (tr("cli_task.after"), ", ".join(task["after"])),
        (tr("cli_task.branch"), f"{task['branch']} → {details['base']}"),
        (tr("cli_task.commits"), "\n".join(details["commits"])),
        (tr("cli_task.worktree"), task["worktree"]),
        (tr("sandbox.heading"), tr("sandbox.on") if task.get("sandboxed") else None),
        (tr("cli_task.disk"), f"{max(details['disk_bytes'] / 2**20, 0.1):.1f} MB" if details["disk_bytes"] else None),
        (tr("cli_task.pull_request"), task["pull_request"] and task["pull_request"]["url"]),
        (tr("cli_task.preview"), task["preview_url"]),
        (tr("cli_task.conversation"), task["conversation"]),
    ]
    return blocks(
        f"{styled(task['id'], 'code')}  {styled(task['title'], 'bold')}\n{fields(facts)}",
        *_opinions(task),
        *(_finding(task, finding) for finding in task.get("findings", [])),
        indented(styled(tr("cli_task.findings_hint"), "muted")) if "send-findings" in task.get("actions", []) else None,
        "\n".join(f"  {styled('◆', 'waiting')} {each}" for each in warnings if each),
        indented(details["brief"].strip()),
    )


def _list(tasks: Json) -> str:
    def row(task: Json) -> list[Cell]:
        return [(task["id"], "code"), task["title"], _state(task), (_changes(task), "muted"), _check(task)]

    return table(map(row, tasks), header=tr("cli_task.columns")) if tasks else tr("cli_task.none")


def _patch(diff: Json) -> str:
    def coloured(line: str) -> str:
        return styled(line, next((style for start, style in _PATCH_STYLES if line.startswith(start)), ""))

    def file(each: Json) -> str:
        patch = each["patch"].removesuffix("\n") or tr("cli_task.not_shown", path=each["path"])
        return "\n".join(map(coloured, patch.split("\n")))

    # Before the first file, where `git apply` passes over them.
    notes = [(test["path"], tr("findings.edited_test", name=test["name"])) for test in diff.get("edited_tests", [])]
    notes += [(path, tr("findings.uncommitted")) for path in diff.get("uncommitted", [])]
    heading = [styled(one_line(f"# {path}: {note}"), "waiting") for path, note in notes]
    return "\n".join([*heading, *map(file, diff["files"])]) or tr("cli_task.no_changes")


def _went_back(task: Json) -> str:
    return "\n".join([phrase(task["undoes"]), tr("cli_task.undo_hint")])


@command(
    "task start PROJECT TITLE --brief TEXT [--agent NAME] [--after TASK]... [--role NAME] [--repository NAME]"
    " [--key KEY] [--model NAME] [--effort NAME]",
    "cli_task.start",
    show=said("cli_task.started"),
)
def start(cli: Cli, project: str, **spec: object) -> Json:
    return cli.call("task.start", project=project, spec=spec)


direct("task list PROJECT", "cli_task.list", "task.list", show=_list)


@command("task show PROJECT TASK", "cli_task.show", show=_show)
def show(cli: Cli, project: str, task: str) -> Json:
    details = cli.call("task.details", project=project, task=task)
    return {**cli.call("task.get", project=project, task=task), "details": details}


@command("task diff PROJECT TASK [--since-review] [--turn N] [--context N]", "cli_task.diff", show=_patch)
def diff(cli: Cli, project: str, task: str, since_review: bool, **given: int | None) -> Json:
    scope = {name: value for name, value in given.items() if value is not None}
    found = cli.call("task.diff", project=project, task=task, since_review=since_review, **scope)
    return {**found, "patch": "".join(each["patch"] for each in found["files"])}


direct("task file PROJECT TASK PATH", "cli_task.file", "task.file", show=lambda file: file["text"].removesuffix("\n"))
direct("task files PROJECT TASK", "cli_task.files", "task.files", show=lambda paths: "\n".join(map(one_line, paths)))
direct("task rewind PROJECT TASK --turn N", "cli_task.rewind", "task.rewind", show=_went_back)
direct("task discard PROJECT TASK PATH", "cli_task.discard", "task.discard", show=_went_back)
direct("task undo PROJECT TASK", "cli_task.undo", "task.undo", show=said("cli_task.undone"))
direct("task type PROJECT TASK TEXT", "cli_task.type", "task.try_input", show=said("cli_task.typed"))


@command("task log PROJECT TASK [--of setup|check|merge|run]", "cli_task.log", show=lambda value: str(value["text"]))
def log(cli: Cli, project: str, task: str, of: str | None) -> Json:
    return {"text": cli.call("task.log", project=project, task=task, log=of or "check")}


direct(
    "task merge PROJECT TASK [--commit HASH] [--message TEXT] [--anyway]",
    "cli_task.merge",
    "task.merge",
    show=said("cli_task.merged"),
)
direct("task move PROJECT TASK [--before TASK] [--last]", "queue.move_help", "task.move", show=said("queue.moved"))
direct("task revert PROJECT TASK", "cli_task.revert", "task.revert", show=said("cli_task.reverted"))
direct("task accept PROJECT TASK", "cli_task.accept", "task.accept", show=said("cli_task.accepted"))
direct("task cancel PROJECT TASK", "cli_task.cancel", "task.cancel", show=said("cli_task.cancelled"))
direct("task resume PROJECT TASK [--agent NAME]", "cli_task.resume", "task.resume", show=said("cli_task.resumed"))
direct(
    "task archive PROJECT TASK [--discard-ignored]", "cli_task.archive", "task.archive", show=said("cli_task.archived")
)
direct("task unarchive PROJECT TASK", "cli_task.unarchive", "task.archive", show=said("cli_task.back"), archived=False)
direct("task recheck PROJECT TASK", "cli_task.recheck", "task.recheck", show=lambda task: _list([task]))


def _line_comment(text: str) -> Json:
    if not (match := _COMMENT.fullmatch(text)):
        raise KnownError("cli_task.BAD_COMMENT", comment=text)
    return {"path": match[1], "side": "old" if match[2] else "new", "line": int(match[3]), "text": match[4]}


@command("task review PROJECT TASK [TEXT] [--comment COMMENT]...", "cli_task.review", show=said("cli_task.reviewed"))
def review(cli: Cli, project: str, task: str, text: str | None, comment: list[str]) -> Json:
    comments = [_line_comment(each) for each in comment]
    return cli.call("task.review", project=project, task=task, text=text or "", comments=comments)


@command("task send-findings PROJECT TASK [FINDING]...", "cli_task.send_findings", show=said("cli_task.findings_sent"))
def send_findings(cli: Cli, project: str, task: str, finding: list[str]) -> Json:
    return cli.call("task.send_findings", project=project, task=task, findings=finding)


direct("task send-review PROJECT TASK", "reviews.send_help", "task.send_review", show=said("reviews.sent"))


@command("task viewed PROJECT TASK PATH [--undo]", "cli_task.viewed", show=said("cli_task.marked"))
def viewed(cli: Cli, project: str, task: str, path: str, undo: bool) -> Json:
    cli.call("task.viewed", project=project, task=task, path=path, viewed=not undo)
    return {"path": path, "viewed": not undo}


direct(
    "task ask-review PROJECT TASK [--agent NAME]",
    "cli_task.ask_review",
    "task.ask_review",
    show=said("cli_task.started"),
)


@command(
    "task try PROJECT TASK [--stop]",
    "cli_task.try",
    show=lambda task: tr("cli_task.trying", **task) if task["preview_url"] else tr("cli_task.not_trying", **task),
)
def try_it(cli: Cli, project: str, task: str, stop: bool) -> Json:
    return cli.call("task.try", project=project, task=task, running=not stop)
