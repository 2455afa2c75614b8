"""Approving tasks, and taking that back."""

import re

import quarterdeck.cli.commands.task  # noqa: F401 - help lists those commands before these
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import Cell, blocks, harmless, phrase, table
from quarterdeck.domain.errors import KnownError
from quarterdeck.present.evidence import approval_fact
from quarterdeck.text.i18n import tr

_AT_COMMIT = re.compile(r"(.+)@([0-9a-fA-F]{4,64})")


def _seen(text: str) -> Json:
    match = _AT_COMMIT.fullmatch(text)
    return {"task": match[1], "commit": match[2]} if match else {"task": text}


def _show(decisions: Json) -> str:
    def row(task: Json) -> list[Cell]:
        fact = approval_fact(task)
        standing = fact.text if fact else tr("lanes.merged" if task["state"] == "merged" else "approvals.not_approved")
        return [(task["id"], "code"), task["title"], (str(standing), "muted")]

    tasks = sorted(decisions["tasks"], key=lambda task: task["place_in_line"] or 0)
    left_out = "\n".join(tr("approvals.left_out", reason=phrase(each["reason"])) for each in decisions["not_ready"])
    return blocks(table(map(row, tasks)) if tasks else tr("approvals.none"), left_out)


def _unless_refused(cli: Cli, decisions: Json) -> Json:
    """One refusal fails the command, which still says what became of the other tasks."""
    if not decisions["refused"]:
        return decisions
    first, *others = (each["reason"] for each in decisions["refused"])
    cli.partial = decisions
    cli.hint = "\n".join(map(phrase, others))
    if not cli.as_json and (decisions["tasks"] or decisions["not_ready"]):
        print(_show(harmless(decisions)).removesuffix("\n"), flush=True)
    raise KnownError(first["key"], **first["params"])


@command("task approve PROJECT [TASK]... [--ready]", "approvals.approve_help", show=_show)
def approve(cli: Cli, project: str, task: list[str], ready: bool) -> Json:
    return _unless_refused(cli, cli.call("task.approve", project=project, tasks=list(map(_seen, task)), ready=ready))


@command("task unapprove PROJECT TASK...", "approvals.unapprove_help", show=_show)
def unapprove(cli: Cli, project: str, task: list[str]) -> Json:
    return _unless_refused(cli, cli.call("task.unapprove", project=project, tasks=task))
