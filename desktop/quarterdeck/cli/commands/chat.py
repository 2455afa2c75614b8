"""Conversations."""

from pathlib import Path

from quarterdeck.cli.commands.board import MARKS, SHORT_ID
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.messages import show_sent, uploads, with_answer
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import Cell, blocks, fields, phrase, said, styled, table, when
from quarterdeck.cli.transcript import read_entries, show_entries
from quarterdeck.domain.errors import KnownError
from quarterdeck.text.i18n import tr


def _kind(conversation: Json) -> str:
    if conversation["task"]:
        return str(conversation["task"]["id"])
    if conversation["coordinator"]:
        return tr("cli_chat.kind_coordinator") if conversation["leads"] else tr("cli_chat.kind_fork")
    return ""


def _list(conversations: Json) -> str:
    def row(each: Json) -> list[Cell]:
        identity: list[Cell] = [MARKS.get(each["mark"], ""), (each["id"][:SHORT_ID], "code")]
        title: Cell = each["title"] or (tr("export.untitled"), "muted")
        return [*identity, title, _kind(each), each["agent"], (when(each["changed_at"] or each["created_at"]), "muted")]

    if not conversations:
        return tr("cli_chat.none")
    return table(map(row, conversations), header=tr("cli_chat.columns"), whole=2)


def _transcript(conversation: Json) -> str:
    facts = [conversation["id"][:SHORT_ID], _kind(conversation), conversation["agent"], phrase(conversation["reason"])]
    lines = [styled(conversation["title"], "bold"), styled(" · ".join(filter(None, facts)), "muted")]
    lines.append(show_entries(conversation["entries"], conversation["agent"]))
    queued = [tr("cli_chat.queued", id=each["id"], text=each["preview"]) for each in conversation["queued"]]
    return blocks("\n".join(lines), "\n".join(queued))


def _options(conversation: Json) -> str:
    rows = [
        [each["id"], (str(each["value"]), "bold"), (", ".join(choice["id"] for choice in each["choices"]), "muted")]
        for each in conversation["options"]
    ]
    return table(rows, header=tr("cli_chat.option_columns"), whole=3) if rows else tr("cli_chat.no_options")


def _commands(commands: Json) -> str:
    return fields((f"/{each['name']}", each["description"] or "-") for each in commands) or tr("cli_chat.no_commands")


def _sessions(sessions: Json) -> str:
    rows = [[each["id"], each["title"], each["updated"] or "", each["conversation"] or ""] for each in sessions]
    return table(rows, header=tr("cli_chat.session_columns")) if rows else tr("cli_chat.no_sessions")


direct(
    "chat new PROJECT [--agent NAME] [--role NAME] [--model NAME] [--effort NAME]",
    "cli_chat.new",
    "conversation.new",
    show=said("cli_chat.made"),
)
direct("chat list [PROJECT] [--archived] [--limit N]", "cli_chat.list", "conversation.list", show=_list)


@command("chat show ID [--last N]", "cli_chat.show", show=_transcript)
def show(cli: Cli, id: str, last: int | None) -> Json:
    entries = read_entries(cli, id, last)
    try:
        cli.call("conversation.seen", conversation=id)
    except KnownError as error:
        if error.key != "api.REFUSED_TO_AGENT":  # an agent may read, but that is not the person seeing it
            raise
    return {**cli.call("conversation.get", conversation=id), "entries": entries}


def _sent(cli: Cli, sent: Json, wait: bool) -> Json:
    sent = with_answer(cli, sent, wait)
    return {**cli.call("conversation.get", conversation=sent["conversation"]), **sent}


@command("chat send ID TEXT [--attach FILE]... [--now] [--wait]", "cli_chat.send", show=show_sent)
def send(cli: Cli, id: str, text: str, attach: list[Path], now: bool, wait: bool) -> Json:
    return _sent(cli, cli.call("conversation.send", conversation=id, text=text, files=uploads(attach), now=now), wait)


@command("chat edit ID N TEXT [--summary] [--wait]", "cli_chat.edit", show=show_sent)
def edit(cli: Cli, id: str, n: int, text: str, summary: bool, wait: bool) -> Json:
    return _sent(cli, cli.call("conversation.edit", conversation=id, position=n, text=text, summary=summary), wait)


@command("chat unqueue MESSAGE", "cli_chat.unqueue", show=lambda value: str(value["text"]))
def unqueue(cli: Cli, message: str) -> Json:
    return {"text": cli.call("conversation.unqueue", message=message)}


direct("chat stop ID", "cli_chat.stop", "conversation.stop", show=said("cli_chat.stopped"))
direct("chat resume ID", "cli_chat.resume", "conversation.resume", show=said("cli_chat.resumed"))
direct(
    "chat resume-all [PROJECT]",
    "cli_chat.resume_all",
    "conversation.resume_all",
    show=lambda resumed: tr("cli_chat.resumed_all", count=len(resumed)),
)
direct("chat rename ID TITLE", "cli_chat.rename", "conversation.rename", show=said("cli_chat.renamed"))
direct("chat assign ID ASSIGNEE", "cli_chat.assign", "conversation.assign", show=said("cli_chat.assigned"))
direct("chat fork ID [--worktree] [--summary]", "cli_chat.fork", "conversation.fork", show=said("cli_chat.made"))
direct("chat make-task ID", "cli_chat.make_task", "conversation.make_task", show=said("cli_chat.made_task"))
direct("chat archive ID", "cli_chat.archive", "conversation.archive", show=said("cli_chat.archived"))
direct("chat unarchive ID", "cli_chat.unarchive", "conversation.archive", show=said("cli_chat.back"), archived=False)
direct("chat delete ID", "cli_chat.delete", "conversation.delete", show=said("cli_chat.deleted"))
direct("chat options ID", "cli_chat.options", "conversation.get", show=_options)


@command("chat set ID OPTION VALUE", "cli_chat.set", show=_options)
def set_option(cli: Cli, id: str, option: str, value: str) -> Json:
    offered = cli.call("conversation.get", conversation=id)["options"]
    is_switch = any(each["id"] == option and isinstance(each["value"], bool) for each in offered)
    if is_switch and value.lower() not in ("true", "false"):
        raise KnownError("cli.NOT_A_CHOICE", value=value, choices="true, false")
    chosen = value.lower() == "true" if is_switch else value
    return cli.call("conversation.set_option", conversation=id, option=option, value=chosen)


direct("chat commands ID", "cli_chat.commands", "conversation.commands", show=_commands)


@command("chat export ID", "cli_chat.export", show=lambda value: str(value["text"]))
def export(cli: Cli, id: str) -> Json:
    return {"id": id, "text": cli.call("conversation.export", conversation=id)}


@command("chat attachment ID ATTACHMENT FILE", "cli_chat.attachment", show=said("cli.saved"))
def save_attachment(cli: Cli, id: str, attachment: str, file: Path) -> Json:
    import base64

    data = base64.b64decode(cli.call("conversation.attachment", conversation=id, attachment=attachment))
    try:
        with file.open("xb") as output:
            output.write(data)
    except OSError as error:
        raise KnownError("cli.FILE_UNWRITABLE", path=file, cause=error.strerror) from error
    return {"path": str(file), "size": len(data)}


direct("chat sessions PROJECT --agent NAME", "cli_chat.sessions", "session.list", show=_sessions)
direct("chat import PROJECT SESSION --agent NAME", "cli_chat.import", "session.import", show=said("cli_chat.made"))
