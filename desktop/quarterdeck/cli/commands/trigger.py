"""Triggers."""

import getpass
import secrets
import sys

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import Cell, blocks, fields, indented, phrase, said, styled, table, when
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.decoding import decode_text
from quarterdeck.text.i18n import tr

_SOURCE = (
    "[--schedule WHEN] [--zone ZONE] [--github pulls|comments|checks]... [--repository NAME]"
    " [--host ADDRESS] [--port N] [--user MEMBER]... [--channel CHANNEL]..."
)
# Each option's kind of source, and its field there.
_FIELDS = {
    "schedule": ("schedule", "when"),
    "zone": ("schedule", "zone"),
    "github": ("github", "events"),
    "repository": ("github", "repository"),
    "host": ("webhook", "host"),
    "port": ("webhook", "port"),
    "user": ("slack", "users"),
    "channel": ("slack", "channels"),
}
_PROMPTS = {
    "slack": {"app_token": "cli_trigger.ask_app_token", "bot_token": "cli_trigger.ask_bot_token"},
    "webhook": {"webhook": "cli_trigger.ask_secret"},
}
_SECRETS_BYTES = 16_384
_STYLES = {"proposed": "waiting", "active": "good", "paused": "muted"}


def _state(trigger: Json) -> Cell:
    return tr(f"triggers.state_{trigger['state']}"), "failed" if trigger["problem"] else _STYLES[trigger["state"]]


def _warning(text: str) -> str:
    return f"{styled('◆', 'waiting')} {text}" if text else ""


def _list(triggers: Json) -> str:
    rows: list[list[Cell]] = [
        [(each["name"], "bold"), _state(each), when(each["next_run"]), phrase(each["summary"])] for each in triggers
    ]
    problems = [_warning(f"{each['name']}: {phrase(each['problem'])}") for each in triggers if each["problem"]]
    return blocks(table(rows, header=tr("cli_trigger.header")), *problems) if rows else tr("cli_trigger.empty")


def _show(trigger: Json) -> str:
    facts = [
        (tr("cli_trigger.state"), tr(f"triggers.state_{trigger['state']}")),
        (tr("cli_trigger.source"), phrase(trigger["summary"])),
        (tr("cli_trigger.next_run"), when(trigger["next_run"])),
        (tr("cli_trigger.last_fired"), when(trigger["last_fired"])),
        (tr("cli_trigger.undelivered"), trigger["undelivered"] or None),
        (tr("cli_trigger.secrets"), trigger["secrets_in"] and tr(f"triggers.secrets_{trigger['secrets_in']}")),
    ]
    return blocks(
        f"{styled(trigger['name'], 'bold')}\n{fields(facts)}",
        indented(trigger["instruction"]),
        _warning(phrase(trigger["problem"])),
    )


def _added(trigger: Json) -> str:
    return blocks(
        _show(trigger),
        None if trigger["has_coordinator"] else _warning(tr("triggers.no_coordinator")),
        None if trigger["at_login"] else tr("cli_trigger.offer_login"),
    )


def _history(firings: Json) -> str:
    def line(firing: Json) -> list[Cell]:
        repeats = tr("triggers.repeats", count=firing["repeats"]) if firing["repeats"] else ""
        state = tr(f"triggers.firing_{'replied' if firing['replied'] else firing['state']}")
        return [when(firing["at"]), state, phrase(firing["title"]), (repeats or phrase(firing["problem"]), "muted")]

    return table(map(line, firings)) if firings else tr("triggers.no_history")


def _source(options: dict[str, Json], kinds: set[str]) -> Json:
    given = {_FIELDS[name]: value for name, value in options.items() if value not in (None, [])}
    kinds = kinds | {kind for kind, _ in given}
    if len(kinds) != 1:
        raise KnownError("cli_trigger.ONE_SOURCE")
    return {"kind": kinds.pop()} | {field: value for (_, field), value in given.items()}


def _secrets(kind: str) -> Json:
    """From standard input: arguments show in the process list, and the environment would reach the agents."""

    prompts = _PROMPTS.get(kind, {})
    if not prompts or not sys.stdin:
        lines = []
    elif sys.stdin.isatty():
        lines = [getpass.getpass(tr(prompt) + " ") for prompt in prompts.values()]
    else:
        lines = decode_text(sys.stdin.buffer.read(_SECRETS_BYTES), "stdin").split("\n")
        if sum(bool(line.strip()) for line in lines) >= len(prompts):  # else a blank line keeps that secret as it is
            lines = [line for line in lines if line.strip()]
    return dict.fromkeys(prompts, "") | {name: line.strip() for name, line in zip(prompts, lines, strict=False)}


def _save(cli: Cli, new_secrets: bool, **trigger: Json) -> Json:
    typed = _secrets(trigger["source"]["kind"]) if new_secrets else {}
    made_up = secrets.token_urlsafe(32) if typed == {"webhook": ""} and not cli.as_json else None
    saved = cli.call("trigger.save", **trigger, secrets={"webhook": made_up} if made_up else typed)
    if made_up:
        print(tr("cli_trigger.new_secret", secret=made_up), end="\n\n", file=sys.stderr)
    return saved


@command(f"trigger add PROJECT NAME TEXT [--webhook] [--slack] {_SOURCE}", "cli_trigger.add", show=_added)
def add(cli: Cli, project: str, name: str, text: str, webhook: bool, slack: bool, **options: Json) -> Json:
    from quarterdeck.system.autostart import starts_at_login

    source = _source(options, {kind for kind, chosen in (("webhook", webhook), ("slack", slack)) if chosen})
    if source["kind"] == "schedule" and "when" not in source:
        raise KnownError("cli_trigger.ONE_SOURCE")
    has_coordinator = cli.call("project.get", project=project)["coordinator"] is not None
    saved = _save(cli, True, project=project, name=name, instruction=text, source=source)
    return saved | {"has_coordinator": has_coordinator, "at_login": None if cli.machine else starts_at_login(cli.home)}


@command(
    f"trigger edit PROJECT TRIGGER [--name NAME] [--instruction TEXT] [--secrets] {_SOURCE}",
    "cli_trigger.edit",
    show=_show,
)
def edit(
    cli: Cli, project: str, trigger: str, name: str | None, instruction: str | None, secrets: bool, **options: Json
) -> Json:
    old = cli.call("trigger.get", project=project, trigger=trigger)
    source = old["source"] | _source(options, {old["source"]["kind"]})
    if source.get("channels") == [""]:
        source["channels"] = []
    words = {"name": name or old["name"], "instruction": instruction or old["instruction"]}
    return _save(cli, secrets, project=project, trigger=old["id"], source=source, **words)


@command(
    "trigger preview WHEN [--zone ZONE] [--count N]",
    "cli_trigger.preview",
    show=lambda runs: "\n".join(map(when, runs)),
)
def preview(cli: Cli, when: str, zone: str | None, count: int | None) -> Json:
    return cli.call("trigger.preview", schedule={"when": when, "zone": zone}, count=count or 5)


direct("trigger list PROJECT", "cli_trigger.list", "trigger.list", show=_list)
direct("trigger show PROJECT TRIGGER", "cli_trigger.show", "trigger.get", show=_show)
direct("trigger history PROJECT TRIGGER [--limit N]", "cli_trigger.history", "trigger.history", show=_history)
direct("trigger run PROJECT TRIGGER", "cli_trigger.run", "trigger.run", show=said("cli_trigger.ran"))
direct("trigger pause PROJECT TRIGGER", "cli_trigger.pause", "trigger.pause", show=said("cli_trigger.paused"))
direct("trigger resume PROJECT TRIGGER", "cli_trigger.resume", "trigger.pause", show=_show, paused=False)
direct("trigger confirm PROJECT TRIGGER", "cli_trigger.confirm", "trigger.confirm", show=_show)
direct("trigger remove PROJECT TRIGGER", "cli_trigger.remove", "trigger.remove", show=said("cli_trigger.removed"))
