"""Spending, and the summary on return."""

import time

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import Cell, blocks, phrase, styled, table, when
from quarterdeck.domain.errors import KnownError
from quarterdeck.text.amounts import cap_text, cost_text, tokens_text
from quarterdeck.text.i18n import tr

_BAR = 20
_SHOWN_TASKS = 15
_YEAR = 366


def _spent(spent: Json) -> list[str]:
    return [
        tokens_text(spent["tokens"], spent["turns_without_tokens"]),
        cost_text(spent["cost"], spent["turns_without_cost"]),
    ]


def _cap(cap: Json) -> list[Cell]:
    used = cap_text(cap["rule"], cap["used"])
    if cap["limit"] is None:
        return [tr(f"usage.{cap['rule']}"), (cap["rule"], "code"), tr("usage.uncapped", used=used), ""]
    share = tr("usage.share", used=used, limit=cap_text(cap["rule"], cap["limit"] + cap["granted"]))
    gap = tr("usage.unenforced", agents=", ".join(cap["unenforced"])) if cap["unenforced"] else ""
    return [tr(f"usage.{cap['rule']}"), (cap["rule"], "code"), share, (gap, "waiting")]


def _usage(usage: Json) -> str:
    days = [each for each in usage["days"] if each["spent"]["turns"]]
    measure = "cost" if usage["total"]["tokens"] is None else "tokens"
    most = max((each["spent"][measure] or 0 for each in days), default=0) or 1

    def section(heading: str, rows: list[list[Cell]]) -> str:
        more = "|" * (len(rows[0]) - 3) if rows else ""
        return table(rows, header=f"{heading}|{tr('usage.tokens')}|{tr('usage.cost')}{more}") if rows else ""

    def bar(spent: Json) -> Cell:
        return "▇" * round(_BAR * (spent[measure] or 0) / most), "accent"

    def name(task: Json) -> str:
        title = tr("usage.coordinator") if task["kind"] == "coordinator" else task["title"][:50]
        return f"{task['task'] or ''} {title}"

    return blocks(
        styled(phrase(usage["paused"]), "waiting"),
        None if days else tr("usage.nothing"),
        section(tr("usage.by_day"), [[each["day"], *_spent(each["spent"]), bar(each["spent"])] for each in days]),
        section(tr("usage.by_agent"), [[each["agent"], *_spent(each["spent"])] for each in usage["agents"]]),
        section(tr("usage.by_task"), [[name(each), *_spent(each["spent"])] for each in usage["tasks"][:_SHOWN_TASKS]]),
        table(map(_cap, usage["caps"]), whole=4),
    )


def _summary(summary: Json) -> str:
    projects = summary.get("projects", [])
    names = {each["project"]: each["name"] for each in projects}
    parts = {
        "waiting": summary["waiting"] + [each for each in summary["finished"] if each.get("awaits_decision")],
        "finished": [each for each in summary["finished"] if not each.get("awaits_decision")],
        "merged": summary["merged"],
    }
    costs: list[list[Cell]] = [[each["name"], *_spent(each["spent"])] for each in projects if each["spent"]["turns"]]

    def section(name: str) -> str:
        rows: list[list[Cell]] = [
            [
                (f"{names.get(each['project'], '')} {each['task']['id'] if each['task'] else ''}".strip(), "code"),
                each["title"],
                (phrase(each["reason"]), "muted"),
            ]
            for each in parts[name]
        ]
        return f"{styled(tr(f'cli_usage.{name}'), 'bold')}\n{table(rows, indent=2)}" if rows else ""

    tokens, cost = _spent(summary["spent"])
    news = blocks(
        *map(section, ("waiting", "finished", "merged")),
        tr("cli_usage.running", count=summary["running"]) if summary["running"] else None,
        tr("cli_usage.spent", tokens=tokens, cost=cost) if summary["spent"]["turns"] else None,
        table(costs, indent=2) if len(costs) > 1 else None,
    )
    return blocks(styled(tr("cli_usage.since", time=when(summary["since"])), "muted"), news or tr("cli_usage.quiet"))


@command("usage PROJECT [--days N]", "cli_usage.usage", show=_usage)
def usage(cli: Cli, project: str, days: int | None) -> Json:
    if days is not None and not 1 <= days <= _YEAR:
        raise KnownError("cli_usage.DAYS_OUT_OF_RANGE", limit=_YEAR)
    return cli.call("usage", project=project, days=days or 14)


@command("summary [PROJECT] [--hours N] [--all]", "cli_usage.summary", show=_summary)
def summary(cli: Cli, project: str | None, hours: int | None, all: bool) -> Json:
    since = max(time.time() - 3600 * (12 if hours is None else hours), 1)
    return cli.call("summary", since=since, project=project, everyone=all)
