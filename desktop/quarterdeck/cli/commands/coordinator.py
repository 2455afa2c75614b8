"""A project's coordinator."""

from pathlib import Path

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.messages import show_sent, uploads, with_answer
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import said


@command(
    "say PROJECT TEXT [--agent NAME] [--role NAME] [--model NAME] [--effort NAME] [--attach FILE]... [--separate]"
    " [--now] [--wait]",
    "cli_chat.say",
    show=show_sent,
)
def say(
    cli: Cli,
    project: str,
    text: str,
    agent: str | None,
    role: str | None,
    attach: list[Path],
    separate: bool,
    now: bool,
    wait: bool,
    **choice: str | None,
) -> Json:
    files = uploads(attach)
    sent = cli.call(
        "coordinator.say",
        project=project,
        text=text,
        agent=agent,
        role=role,
        files=files,
        now=now,
        separate=separate,
        **choice,
    )
    return with_answer(cli, sent, wait)


@command(
    "coordinator replace PROJECT [--agent NAME] [--model NAME] [--effort NAME]",
    "cli_chat.replace",
    show=said("cli_chat.replaced"),
)
def replace(cli: Cli, project: str, **choice: str | None) -> Json:
    conversation = cli.call("coordinator.replace", project=project, **choice)
    return {"conversation": conversation["id"], **conversation}


@command("coordinator promote ID", "cli_chat.promote", show=said("cli_chat.promoted"))
def promote(cli: Cli, id: str) -> Json:
    conversation = cli.call("coordinator.promote", conversation=id)
    return {"conversation": conversation["id"], **conversation}


@command("coordinator prompt", "cli_chat.prompt", show=lambda value: str(value["text"]))
def prompt(cli: Cli) -> Json:
    return {"text": cli.call("coordinator.prompt")}
