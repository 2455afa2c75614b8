"""What agents ask of the person."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import blocks, fields, indented, said, styled
from quarterdeck.cli.values import json_object, typed_text
from quarterdeck.text.i18n import tr

_DECLINE = "decline"


def _request(request: Json) -> str:
    schema = request["form"] or {}
    choices = [(each["id"], each["name"]) for each in request["options"]]
    choices += [(name, each.get("title") or each.get("type")) for name, each in schema.get("properties", {}).items()]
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
        indented(details.rstrip(), 4),
        indented(request["url"] or "", 4),
        indented(fields(choices)),
        *(indented(styled(each, "muted")) for each in (hint, rule) if each),
    ]
    return "\n".join(filter(None, lines))


direct("inbox", "cli_inbox.inbox", "inbox", show=lambda found: blocks(*map(_request, found)) or tr("cli_inbox.empty"))


@command("answer REQUEST OPTION [--always] [--reason TEXT]", "cli_inbox.answer", show=said("cli_inbox.answered"))
def answer(cli: Cli, request: str, option: str, always: bool, reason: str | None) -> Json:
    why = {"reason": reason} if reason else {}
    kind = next((each["kind"] for each in cli.call("inbox") if each["id"] == request), None)
    if kind == "question":
        return cli.call("answer", request=request, text=typed_text(cli, option), **why)
    if kind == "form":
        values = None if option == _DECLINE else json_object(typed_text(cli, option))
        return cli.call("answer", request=request, values=values, **why)
    return cli.call("answer", request=request, option=option, always=always, **why)
