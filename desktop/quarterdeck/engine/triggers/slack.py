"""Hears Slack over Socket Mode, and posts the coordinator's answers in the threads that asked."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from sqlmodel import col

from quarterdeck.domain.base import Json, Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import shortened
from quarterdeck.domain.triggers import SlackSource
from quarterdeck.engine.triggers.listener import Listener
from quarterdeck.engine.triggers.mrkdwn import to_mrkdwn
from quarterdeck.engine.triggers.transactions import Incoming, announce
from quarterdeck.store.tables.triggers import FiringRow, TriggerRow
from quarterdeck.store.transaction import Tx
from quarterdeck.system.tls import tls_context

PING_SECONDS = 10.0
STEADY_SECONDS = 10.0  # a connection that ends sooner counts as a failure, so that we back off
_CONNECT_SECONDS = 30
_REPLY_CHARACTERS = 12_000
_WRITTEN_BY_A_PERSON = (None, "file_share", "thread_broadcast")
_REVOKED = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
_PASSING = ("internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org")

# The SDK's own log holds whole messages and the connection's ticket.
_unheard = logging.Logger(__name__, logging.CRITICAL + 1)


class _Socket(SocketModeClient):
    """One connection. Left to itself the SDK would retry a revoked token for ever, and tell nobody."""

    def __init__(self, app_token: str, web: AsyncWebClient) -> None:
        super().__init__(app_token, logger=_unheard, web_client=web, ping_interval=PING_SECONDS)
        self.lost = asyncio.Event()

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.lost.set()


class Slack:
    """Shares one Slack connection among the triggers that use the same app."""

    def __init__(self) -> None:
        # Slack sends an event down just one of an app's connections, so each connection serves all of its triggers.
        self._sharing: dict[str, list[Listener]] = {}

    async def listen(self, listener: Listener) -> None:
        secrets = await listener.secrets()
        address = os.environ.get("QUARTERDECK_SLACK_API") or AsyncWebClient.BASE_URL
        web = AsyncWebClient(secrets.bot_token, base_url=address, ssl=tls_context(), logger=_unheard, retry_handlers=[])
        sharing = self._sharing.setdefault(secrets.app_token, [])
        sharing.append(listener)
        try:
            while True:
                await _answer_of(web.auth_test(), "bot")
                began = time.monotonic()
                await _converse(listener, sharing, web, secrets.app_token)
                if time.monotonic() - began < STEADY_SECONDS:
                    raise KnownError("triggers.SLACK_DROPPED")
                listener.failures = 0
        except _SlowDown as pause:
            await listener.report(pause)
            await asyncio.sleep(max(pause.seconds, 1))
        finally:
            sharing.remove(listener)


async def _converse(listener: Listener, sharing: list[Listener], web: AsyncWebClient, app_token: str) -> None:
    """Returns when the connection ends."""

    async def on_message(_: AsyncBaseSocketModeClient, message: Json, raw: str | None) -> None:
        if message.get("type") == "hello":
            await listener.report(None)
        elif envelope := message.get("envelope_id"):
            event = (message.get("payload") or {}).get("event") or {}
            receipts = [await each.record([heard]) for each in list(sharing) if (heard := _heard(each.row, event))]
            if "full" not in receipts:  # what is not acknowledged, Slack sends again
                await socket.send_socket_mode_response({"envelope_id": envelope})
            if event.get("type") in ("tokens_revoked", "app_uninstalled"):
                socket.lost.set()

    url = (await _answer_of(web.apps_connections_open(app_token=app_token), "app"))["url"]
    socket = _Socket(app_token, web)
    socket.wss_uri = url
    socket.message_listeners.append(on_message)
    posting = asyncio.create_task(_post_replies(listener, web))
    posting.add_done_callback(lambda _: socket.lost.set())
    try:
        await asyncio.wait_for(socket.connect(), _CONNECT_SECONDS)  # type: ignore[no-untyped-call]
        await socket.lost.wait()
        if posting.done():
            posting.result()
    except TimeoutError:
        raise KnownError("triggers.SLACK_DROPPED") from None
    finally:
        posting.cancel()
        await socket.close()  # type: ignore[no-untyped-call]
        await asyncio.gather(posting, return_exceptions=True)


def _heard(row: TriggerRow, event: dict[str, Any]) -> Incoming | None:
    source = row.source
    kind = event.get("type")
    assert isinstance(source, SlackSource)
    if kind != "app_mention" and not (kind == "message" and event.get("channel") in source.channels):
        return None
    if event.get("user") not in source.users or event.get("bot_id") or event.get("subtype") not in _WRITTEN_BY_A_PERSON:
        return None
    channel = event["channel"]
    stamp = event["ts"]
    text = str(event.get("text", "")).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    # Not the event's id: a mention in a chosen channel comes as two events.
    title = Phrase.of("triggers.slack_message", user=event["user"], channel=channel)
    return Incoming(f"{channel}/{stamp}", title, text, thread=f"{channel}/{event.get('thread_ts') or stamp}")


async def _post_replies(listener: Listener, web: AsyncWebClient) -> None:
    unposted = (FiringRow.trigger == listener.row.id, col(FiringRow.reply).is_not(None))
    while True:
        listener.has_replies.clear()
        while firing := await listener.store.read(lambda tx: tx.first(FiringRow, *unposted, order=FiringRow.id)):
            posting = asyncio.ensure_future(_post(listener, web, firing))
            try:
                await asyncio.shield(posting)
            except asyncio.CancelledError:
                with suppress(KnownError, TimeoutError):  # one that is cut off now would be posted twice
                    await asyncio.wait_for(posting, 5)
                raise
            except _SlowDown as pause:
                await asyncio.sleep(pause.seconds)
        await listener.has_replies.wait()


async def _post(listener: Listener, web: AsyncWebClient, firing: FiringRow) -> None:
    def settle(tx: Tx) -> None:
        if saved := tx.get(FiringRow, firing.id):
            saved.reply = None
            saved.replied = problem is None
            saved.problem = problem
            announce(tx, listener.row)

    channel, _, thread = (firing.thread or "").partition("/")
    text = await asyncio.to_thread(to_mrkdwn, shortened(firing.reply or "", _REPLY_CHARACTERS))
    problem = None
    try:
        call = web.chat_postMessage(
            channel=channel, thread_ts=thread, text=text, unfurl_links=False, unfurl_media=False
        )
        await _answer_of(call, "bot")
    except KnownError as error:
        if error.code != "SLACK_REFUSED":
            raise
        problem = Phrase.from_error(error)  # an archived channel must not hold up the replies behind it
    await listener.store.write_eventually(settle)


class _SlowDown(KnownError):
    def __init__(self, seconds: int) -> None:
        super().__init__("triggers.SLACK_RATE_LIMITED", seconds=seconds)
        self.seconds = seconds


async def _answer_of(call: Awaitable[AsyncSlackResponse], token: str) -> AsyncSlackResponse:
    try:
        return await call
    except SlackApiError as error:
        response = error.response
        if not isinstance(response, AsyncSlackResponse):  # its body was not JSON
            raise KnownError("triggers.SLACK_UNREACHABLE", cause=f"HTTP {response.status}") from None
        cause = response.data.get("error") if isinstance(response.data, dict) else None
        if response.status_code == 429 or cause in ("ratelimited", "rate_limited"):
            wait = str(response.headers.get("Retry-After", ""))
            raise _SlowDown(int(wait) if wait.isdecimal() else 30) from None
        if cause in _REVOKED:
            key = "triggers.SLACK_APP_REVOKED" if token == "app" else "triggers.SLACK_BOT_REVOKED"
            raise KnownError(key, cause=cause) from None
        if cause is None or cause in _PASSING or response.status_code >= 500:
            raise KnownError("triggers.SLACK_UNREACHABLE", cause=cause or f"HTTP {response.status_code}") from None
        raise KnownError("triggers.SLACK_REFUSED", cause=cause) from None
    except (aiohttp.ClientError, OSError) as error:
        raise KnownError("triggers.SLACK_UNREACHABLE", cause=type(error).__name__) from None
