"""Open requests, as `inbox` and `wait` print them."""

import json

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.terminal import fields, indented, styled
from quarterdeck.present.forms import fields_of
from quarterdeck.text.i18n import tr


def open_requests(cli: Cli) -> Json:
    """Each request also has `project_name`, `task` and `conversation_title`."""
    requests = cli.call("inbox")
    names = {each["id"]: each["name"] for each in cli.call("project.list")} if requests else {}
    for request in requests:
        asker = cli.call("conversation.get", conversation=request["conversation"])
        request["project_name"] = names.get(request["project"])
        request["task"] = asker["task"] and asker["task"]["id"]
        request["conversation_title"] = tr("board.coordinator") if asker["leads"] else asker["title"]
    return requests


def _asker(request: Json) -> str:
    return " · ".join(filter(None, [request["project_name"], request["task"], request["conversation_title"]]))


def _form(schema: Json) -> list[tuple[str, str]]:
    lines = []
    for field in fields_of(schema):
        lines.append((field.name, " · ".join(filter(None, [field.title, field.hint]))))
        for choice in field.choices:
            name = "" if choice.name == choice.value else choice.name
            words = " · ".join(filter(None, [name, choice.description]))
            lines.append((f"  {json.dumps(choice.value, ensure_ascii=False)}", words or " "))
    return lines


def show_request(request: Json) -> str:
    choices = [(each["id"], each["name"]) for each in request["options"]]
    choices += _form(request["form"] or {})
    hint = tr(f"cli_inbox.how_{request['kind']}", id=request["id"])
    if request["kind"] == "question" and request["options"]:
        hint = f"quarterdeck answer {request['id']} {request['options'][0]['id']}"
    rule = request["rule"] and tr("cli_inbox.always", rule=request["rule"])
    details = request["details"] if request["details"] != request["title"] else ""
    if request["kind"] == "question":
        details = details.removeprefix(request["title"] + "\n")
    if edits := [edit for edit in request.get("edits", []) if edit["hunks"]]:
        details = "\n".join(f"{edit['path']}\n{edit['hunks']}" for edit in edits)
    lines = [
        f"{styled('◆', 'waiting')} {styled(request['title'], 'bold')}",
        indented(styled(_asker(request), "muted")),
        indented(details.rstrip(), 4),
        indented(request["url"] or "", 4),
        indented(fields(choices)),
        *(indented(styled(each, "muted")) for each in (hint, rule) if each),
    ]
    return "\n".join(filter(None, lines))
