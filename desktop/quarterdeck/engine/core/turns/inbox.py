"""What agents ask of the person: the inbox."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass

from quarterdeck.domain.base import Json
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.permissions import Action, is_allowed, pattern_for
from quarterdeck.domain.requests import Option, PermissionRule, Request, RuleKind
from quarterdeck.domain.updates import FormAsk, PermissionAsk
from quarterdeck.engine.core.budget import person_acted
from quarterdeck.engine.core.hooks import Hooks
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.core.requests.forms import check_form
from quarterdeck.engine.core.requests.rules import action_of, add_rule, rules_of
from quarterdeck.engine.core.requests.transactions import close_request, new_request, open_request, open_requests
from quarterdeck.engine.core.turns.messages import queue_message
from quarterdeck.engine.core.turns.questions import option_chosen, pass_on_answer
from quarterdeck.engine.core.turns.recorder import Recorder
from quarterdeck.store.store import Store
from quarterdeck.store.tables.conversations import ConversationRow, RequestRow
from quarterdeck.store.transaction import Tx

_REFUSED = "I refused that request: "


@dataclass(frozen=True)
class Reply:
    """The person's answer to a request."""

    option: str | None = None
    values: Json | None = None
    text: str | None = None
    always: bool = False
    reason: str = ""


@dataclass(frozen=True)
class _Waiting:
    conversation: str
    reply: asyncio.Future[Reply]
    action: Action | None


class Requests:
    """Puts agents' permission requests, forms and questions to the person, and returns the answers."""

    def __init__(self, store: Store, recorder: Recorder, hooks: Hooks) -> None:
        self._store = store
        self._recorder = recorder
        self._hooks = hooks
        self._waiting: dict[str, _Waiting] = {}

    async def inbox(self) -> list[Request]:
        return await self._store.read(open_requests)

    async def ask_permission(
        self, row: ConversationRow, ask: PermissionAsk, *, free_in_sandbox: bool = False
    ) -> str | None:
        is_free = ask.own_tool or (free_in_sandbox and _stays_in_sandbox(ask))
        verdict = "allow" if is_free else await self._hooks.policies[row.kind].judge(row, ask)
        if verdict == "refuse":
            return _option(ask.options, "reject_once", "reject_always")
        once = _option(ask.options, "allow_once")
        if verdict == "allow" and once:
            return once
        action = await asyncio.to_thread(action_of, ask, row.folder) if once else None
        if action and is_allowed(action, await self._store.read(lambda tx: rules_of(tx, row.project))):
            return once
        title = (ask.title or ask.command) if ask.command else _in_folder(row, ask.title or ask.kind)
        request = new_request(row, "permission", title, ask.details, options=ask.options)
        request.edits = [edit.model_copy(update={"path": _in_folder(row, edit.path)}) for edit in ask.edits]
        if action:
            request.rule = pattern_for(action)
            request.rule_kind = action.kind
        # What an agent's own "always" allows is up to the agent, and the person can neither see nor revoke it here.
        if once and (request.rule or row.kind != "chat"):
            request.options = [option for option in ask.options if option.kind != "allow_always"]
        return (await self._ask(request, action, ask.call_id)).option

    async def ask_form(self, row: ConversationRow, ask: FormAsk) -> Json | None:
        return (
            await self._ask(new_request(row, "form", ask.message, ask.message, form=ask.schema, url=ask.url))
        ).values

    async def ask_question(self, conversation: str, text: str) -> Request:
        """Stays open across turns and restarts. The answer reaches the agent as the person's message."""
        await self._recorder.flush()
        return await self._store.write(
            lambda tx: open_request(tx, new_request(tx.conversation(conversation), "question", text, text))
        )

    async def answer(self, caller: Caller, request_id: str, reply: Reply) -> Request:
        def record(tx: Tx) -> Request:
            row = tx.get(RequestRow, request_id)
            if row is None:
                raise KnownError("requests.REQUEST_NOT_FOUND", request=request_id)
            if not row.is_open:
                raise KnownError("requests.REQUEST_CLOSED", request=request_id)
            given = _checked(row.request, reply)
            person_acted(tx, row.request.project, caller)
            if row.request.kind == "question":
                pass_on_answer(tx, caller, row.request, given.text or "")
            if reason := reply.reason.strip():
                _give_reason(tx, caller, row, given, reason)
            request = self._settle(tx, row, given)
            if given.always and request.rule:
                self._allow(tx, request.project, request.rule_kind, request.rule)
            return request

        asked = await self._store.read(lambda tx: tx.get(RequestRow, request_id))
        if asked and asked.is_open and asked.request.form and reply.values is not None:
            await asyncio.to_thread(check_form, asked.request.form, reply.values)
        chosen = option_chosen(asked.request, reply.text or reply.option or "") if asked else None
        if asked and asked.is_open and chosen and not reply.reason.strip():  # only a refusal has a reason
            for hook in self._hooks.choosing:
                await hook(caller, asked.request, chosen)
            settled = await self._store.read(lambda tx: tx.get(RequestRow, request_id))
            if settled and settled.request.answer == chosen:
                return settled.request
        return await self._store.write(record)

    async def allow(self, caller: Caller, project: str, kind: RuleKind, pattern: str) -> PermissionRule:
        def allow(tx: Tx) -> PermissionRule:
            owner = find_project(tx, project)
            person_acted(tx, owner.id, caller)
            return self._allow(tx, owner.id, kind, pattern)

        return await self._store.write(allow)

    def is_asking(self, conversation: str) -> bool:
        return any(waiting.conversation == conversation for waiting in self._waiting.values())

    def withdraw(self, conversation: str) -> None:
        """Answers a conversation's open requests with "cancelled"."""
        for request_id, waiting in list(self._waiting.items()):
            if waiting.conversation == conversation:
                self._reply(request_id, Reply())

    def _allow(self, tx: Tx, project: str, kind: RuleKind, pattern: str) -> PermissionRule:
        """Adds the rule, and answers the open requests that it covers."""
        rule = add_rule(tx, project, kind, pattern)
        for row in tx.all(RequestRow, RequestRow.is_open):
            waiting = self._waiting.get(row.id)
            if row.request.project == project and waiting and waiting.action and is_allowed(waiting.action, [rule]):
                self._settle(tx, row, Reply(option=_option(row.request.options, "allow_once")))
        return rule

    def _settle(self, tx: Tx, row: RequestRow, reply: Reply) -> Request:
        tx.then(lambda: self._reply(row.id, reply))
        return close_request(
            tx, row, reply.option or reply.text or ("declined" if reply.values is None else "accepted")
        )

    async def _ask(self, request: Request, action: Action | None = None, call_id: str = "") -> Reply:
        def expire(tx: Tx) -> None:
            if (row := tx.get(RequestRow, request.id)) and row.is_open:
                close_request(tx, row, None)

        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting[request.id] = _Waiting(request.conversation, reply, action)
        try:
            await self._recorder.flush()
            await self._store.write_eventually(lambda tx: open_request(tx, request, call_id))
            return await reply
        finally:
            del self._waiting[request.id]
            if not reply.done() or reply.cancelled() or reply.result() == Reply():
                await self._store.write_eventually(expire)

    def _reply(self, request_id: str, reply: Reply) -> None:
        waiting = self._waiting.get(request_id)
        if waiting and not waiting.reply.done():
            waiting.reply.set_result(reply)


def _in_folder(row: ConversationRow, text: str) -> str:
    """Shortens the paths that lie in the conversation's folder."""
    return text.replace(f"{row.folder}{os.sep}", "") if row.folder else text


def _option(options: Sequence[Option], *kinds: str) -> str | None:
    return next((option.id for kind in kinds for option in options if option.kind == kind), None)


def _checked(request: Request, reply: Reply) -> Reply:
    if request.kind == "question":
        answer = reply.text or reply.option or ""
        return Reply(text=option_chosen(request, answer) or answer)
    if request.kind == "form":
        return Reply(values=reply.values)
    named = (reply.option or "").casefold()
    for field in ("id", "kind", "name"):
        for option in request.options:
            if getattr(option, field).casefold() == named:
                if reply.always and not (request.rule and option.kind == "allow_once"):
                    raise KnownError("requests.RULE_NOT_OFFERED")
                return Reply(option=option.id, always=reply.always)
    known = ", ".join(option.id for option in request.options)
    raise KnownError("requests.OPTION_NOT_FOUND", option=reply.option or "", known=known)


def _give_reason(tx: Tx, caller: Caller, row: RequestRow, given: Reply, reason: str) -> None:
    """ACP's answer has no room for words, so they follow it as a message."""
    request = row.request
    allows = any(option.id == given.option and option.kind.startswith("allow") for option in request.options)
    declines = any(option.id == given.text and option.kind.startswith("reject") for option in request.options)
    if allows or given.values is not None or (request.kind == "question" and not declines):
        raise KnownError("requests.REASON_NEEDS_REFUSAL")
    row.request = request.model_copy(update={"reason": reason})
    queue_message(tx, tx.conversation(row.conversation), _REFUSED + reason, role="user", caller=caller, now=True)


def _stays_in_sandbox(ask: PermissionAsk) -> bool:
    """A tool of the person's MCP servers may act anywhere, so `permissions` still decides on those."""
    is_about_files = bool(ask.paths) or ask.kind in ("read", "search", "edit", "delete", "move")
    return is_about_files or ask.command is not None or ask.kind == "fetch"
