"""A task's pull request."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.facts import TONE_STYLES
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import Cell, blocks, fields, indented, phrase, said, styled, table
from quarterdeck.present.evidence import ci_tone
from quarterdeck.text.i18n import tr


def _remark(remark: Json) -> str:
    place = ":".join(str(part) for part in (remark["path"], remark["line"]) if part)
    verdict = tr(f"cli_pr.{remark['verdict']}") if remark["verdict"] else ""
    heading = "  ".join(filter(None, (styled(remark["author"], "bold"), styled(place, "code"), verdict)))
    return indented(f"{heading}\n{indented(remark['text'].strip())}".rstrip())


def _run(run: Json) -> list[Cell]:
    state = tr(f"cli_pr.{run['state']}")
    return [(state, TONE_STYLES[ci_tone(run["state"])]), run["name"], run["url"]]


def _show(pull: Json) -> str:
    facts = [(tr(f"cli_pr.name_{name}"), tr(f"cli_pr.{pull[name]}")) for name in ("state", "checks", "review")]
    runs = [_run(run) for run in pull["runs"]]
    warnings = (phrase(pull["problem"]), pull["unpushed"] and tr("cli_pr.unpushed"))
    return blocks(
        f"{styled('#' + str(pull['number']), 'code')}  {pull['url']}\n{fields(facts)}",
        "\n".join(f"  {styled('◆', 'waiting')} {each}" for each in warnings if each),
        table(runs, indent=2) if runs else None,
        *map(_remark, pull["remarks"]),
    )


direct(
    "pr open PROJECT TASK [--title TITLE] [--body TEXT] [--draft]",
    "cli_pr.open_help",
    "pull.open",
    show=lambda task: tr("cli_pr.opened", id=task["id"], url=task["pull_request"]["url"]),
)


@command("pr show PROJECT TASK", "cli_pr.show", show=_show)
def show(cli: Cli, project: str, task: str) -> Json:
    pull = cli.call("pull.refresh", project=project, task=task)["pull_request"]
    return {**pull, **cli.call("pull.details", project=project, task=task)}


direct("pr push PROJECT TASK", "cli_pr.push", "pull.push", show=said("cli_pr.pushed"))
direct("pr send PROJECT TASK", "cli_pr.send", "pull.send", show=said("cli_pr.sent"))
