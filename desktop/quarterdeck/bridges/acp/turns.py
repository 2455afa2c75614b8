"""A client's prompt, from sending it to the end of its turn."""

import asyncio
from contextlib import suppress

from acp import RequestError

from quarterdeck.api.client import Client
from quarterdeck.api.methods.conversations import Rename, Send, Stop, Unqueue, Upload, WaitForTurn
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.bridges.acp import directory
from quarterdeck.bridges.acp.session import EditorSession, Spoken
from quarterdeck.domain.errors import KnownError

_STOP_REASONS = ("end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled")


def protocol_error(error: KnownError) -> RequestError:
    code = -32002 if directory.is_not_found(error) else -32603
    if error.code in ("TITLE_EMPTY", "SUBAGENT_SESSION"):
        code = -32602
    return RequestError(code, str(error), {"code": error.code})


async def send(client: Client, session: EditorSession, text: str, files: list[Upload]) -> Spoken:
    target = await directory.find(client, session.id)
    spoken = Spoken(text)
    session.spoken.append(spoken)  # first, because the transcript may show it before the engine answers
    try:
        if target.conversation and not target.leads:
            sent = await client.call(Send(conversation=target.conversation.id, text=text, files=files))
        else:
            async with session.telling:  # the client must not see a generated title in between
                sent = await client.call(Say(project=target.project.id, text=text, files=files))
                if target.conversation is None and target.title:
                    await client.call(Rename(conversation=sent.conversation, title=target.title))
    except BaseException:
        session.spoken.remove(spoken)
        raise
    spoken.message = sent.message
    session.refresh_soon()
    return spoken


async def finish(client: Client, session: EditorSession, spoken: Spoken) -> str | RequestError:
    """The turn's stop reason or its failure, once the client has been told all that the turn said."""
    assert spoken.message is not None
    turn = asyncio.create_task(client.call(WaitForTurn(message=spoken.message)))
    outcome: str | RequestError = "cancelled"
    try:
        await asyncio.wait((turn, spoken.abandoned), return_when=asyncio.FIRST_COMPLETED)
        if turn.done():
            reason = turn.result().stop_reason
            outcome = reason if reason in _STOP_REASONS else "end_turn"
    except KnownError as error:
        if not spoken.abandoned.done():
            outcome = protocol_error(error)
    finally:
        turn.cancel()
    with suppress(KnownError):  # the conversation or the engine may be gone
        await session.catch_up()
    ending = (
        {"stopReason": outcome}
        if isinstance(outcome, str)
        else {"stopReason": "error", "error": outcome.to_error_obj()}
    )
    await session.end_turn(spoken, ending)
    return outcome


async def cancel(client: Client, session: EditorSession) -> None:
    """Takes back this client's queued prompts, and stops the turn."""
    conversation = (await directory.find(client, session.id)).conversation
    if conversation is None:
        return
    queued = {message.id for message in conversation.queued}
    for spoken in list(session.spoken):
        if spoken.message in queued:
            spoken.abandon()
            with suppress(KnownError):  # its turn has begun meanwhile, and is stopped below
                await client.call(Unqueue(message=spoken.message))
    if conversation.turn != "idle" or queued:
        await client.call(Stop(conversation=conversation.id))
