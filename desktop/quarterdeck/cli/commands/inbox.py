"""What agents ask of the person."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.requests import open_requests, show_request
from quarterdeck.cli.terminal import blocks, said
from quarterdeck.cli.values import json_object, typed_text
from quarterdeck.text.i18n import tr

_DECLINE = "decline"


@command("inbox", "cli_inbox.inbox", show=lambda found: blocks(*map(show_request, found)) or tr("cli_inbox.empty"))
def inbox(cli: Cli) -> Json:
    return open_requests(cli)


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
