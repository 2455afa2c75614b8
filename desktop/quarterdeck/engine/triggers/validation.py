"""Tidies what was typed for a trigger, or says what is wrong with it. Blocks."""

import ipaddress
import re
import socket
import time
from typing import get_args

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.titles import tidy_title
from quarterdeck.domain.triggers import (
    INSTRUCTION_CHARACTERS,
    WEBHOOK_HOST,
    ForgeEvent,
    GitHubSource,
    ScheduleSource,
    SlackSource,
    Source,
    TriggerSecrets,
    WebhookSource,
)
from quarterdeck.engine.core.lookup import find_repository
from quarterdeck.engine.triggers.schedules import Schedule
from quarterdeck.store.tables.projects import ProjectRow

_NAME_CHARACTERS = 80
_SHORTEST_SECRET = 16


def checked_words(name: str, instruction: str) -> tuple[str, str]:
    name = tidy_title(name)[:_NAME_CHARACTERS].rstrip()
    instruction = instruction.strip()
    if not name:
        raise KnownError("triggers.NAME_EMPTY")
    if not instruction:
        raise KnownError("triggers.INSTRUCTION_EMPTY")
    if len(instruction) > INSTRUCTION_CHARACTERS:
        raise KnownError("triggers.INSTRUCTION_TOO_LONG", limit=INSTRUCTION_CHARACTERS)
    return name, instruction


def checked_source(project: ProjectRow, source: Source) -> Source:
    match source:
        case ScheduleSource():
            schedule = Schedule(source)
            schedule.next_run(time.time())
            return ScheduleSource(when=" ".join(source.when.split()), zone=schedule.zone.key if schedule.zone else None)
        case GitHubSource():
            if not source.events:
                raise KnownError("triggers.NO_EVENTS")
            events = [event for event in get_args(ForgeEvent) if event in source.events]
            return GitHubSource(events=events, repository=find_repository(project, source.repository).name)
        case WebhookSource():
            return _checked_address(source)
    if not source.users:
        raise KnownError("triggers.NO_USERS")
    return SlackSource(
        users=_slack_ids(source.users, "UW", "triggers.NOT_A_MEMBER_ID"),
        channels=_slack_ids(source.channels, "CGD", "triggers.NOT_A_CHANNEL_ID"),
    )


def check_secrets(source: Source, secrets: TriggerSecrets) -> None:
    if isinstance(source, WebhookSource) and len(secrets.webhook) < _SHORTEST_SECRET:
        raise KnownError("triggers.SECRET_TOO_SHORT", limit=_SHORTEST_SECRET)
    if isinstance(source, SlackSource):
        if not re.fullmatch(r"xapp-[!-~]+", secrets.app_token):
            raise KnownError("triggers.NOT_AN_APP_TOKEN")
        if not re.fullmatch(r"xoxb-[!-~]+", secrets.bot_token):
            raise KnownError("triggers.NOT_A_BOT_TOKEN")


def _checked_address(source: WebhookSource) -> WebhookSource:
    typed = source.host.strip().strip("[]")
    try:
        address = ipaddress.ip_address(WEBHOOK_HOST if typed in ("", "localhost") else typed)
    except ValueError:
        raise KnownError("triggers.NOT_AN_ADDRESS", host=source.host) from None
    if not 0 <= source.port <= 65535:
        raise KnownError("triggers.NOT_A_PORT", port=source.port)
    if source.port:
        return WebhookSource(host=str(address), port=source.port)
    try:
        with socket.socket(socket.AF_INET6 if address.version == 6 else socket.AF_INET) as trial:
            trial.bind((str(address), 0))
            return WebhookSource(host=str(address), port=trial.getsockname()[1])
    except OSError as error:
        raise KnownError("triggers.CANNOT_LISTEN", host=address, port=0, cause=error.strerror) from error


def _slack_ids(typed: list[str], initials: str, refusal: str) -> list[str]:
    """Names can be changed by their owners, so only ids will do."""
    ids = [each.strip() for each in typed]
    for each in ids:
        if not re.fullmatch(f"[{initials}][A-Z0-9]{{2,}}", each):
            raise KnownError(refusal, id="xox…" if each.startswith(("xox", "xapp")) else each)
    return list(dict.fromkeys(ids))
