"""Runs each conversation's turns, one at a time."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Trouble, TroubleKind
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.fences import fenced, from_engine
from quarterdeck.domain.updates import TurnEnd
from quarterdeck.engine.core.agents import Agents
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.core.hooks import Hooks
from quarterdeck.engine.core.jobs import Jobs
from quarterdeck.engine.core.timings import Timings
from quarterdeck.engine.core.turn_policy import Outcome
from quarterdeck.engine.core.turns import attachments
from quarterdeck.engine.core.turns.inbox import Requests
from quarterdeck.engine.core.turns.live import Live
from quarterdeck.engine.core.turns.recorder import Recorder
from quarterdeck.engine.core.turns.sessions import Sessions
from quarterdeck.engine.core.turns.steering import Steering
from quarterdeck.engine.core.turns.transactions import CRASHED, Claim, begin_turn, dead_turns, end_turn, give_up_turn
from quarterdeck.store.announcements import ConversationReleased, MessageQueued, TurnEnded
from quarterdeck.store.store import Store
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.transaction import Tx

_MAY_START_A_TURN = (MessageQueued, TurnEnded, ConversationReleased)
_MAYBE_REPEATED = "This was sent as your last turn broke off. If you have it already, do not act on it twice."
_CUT_OFF = {"max_tokens": "MAX_TOKENS", "max_turn_requests": "MAX_TURN_REQUESTS", "refusal": "REFUSED"}


@dataclass
class _Run:
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    over: asyncio.Event = field(default_factory=asyncio.Event)
    hold: bool = False  # kept here too, since Stop's own write may fail
    live: Live | None = None  # set once the prompt is about to go
    steering: Steering | None = None


class Turns:
    """Starts, stops and ends turns, one at a time for each conversation."""

    def __init__(
        self,
        store: Store,
        jobs: Jobs,
        hooks: Hooks,
        agents: Agents,
        sessions: Sessions,
        recorder: Recorder,
        requests: Requests,
        timings: Timings,
    ) -> None:
        self._store = store
        self._jobs = jobs
        self._hooks = hooks
        self._agents = agents
        self._sessions = sessions
        self._recorder = recorder
        self._requests = requests
        self._timings = timings
        self._runs: dict[str, _Run] = {}

    async def end_dead_turns(self) -> None:
        for conversation, outcome in (await self._store.write(dead_turns)).items():
            await self._end(conversation, outcome, None)

    async def start(self) -> None:
        self._store.bus.on_any(_MAY_START_A_TURN, lambda news: self.kick(news.conversation, news.project))
        query = (
            "SELECT DISTINCT c.id, c.project FROM messages JOIN conversations AS c ON c.id = conversation"
            " WHERE state = 'queued'"
        )
        for conversation, project in await self._store.read(lambda tx: tx.sql(query).fetchall()):
            self.kick(conversation, project)

    @property
    def any_running(self) -> bool:
        return bool(self._runs)

    def kick(self, conversation: str, project: str) -> None:
        """Starts the conversation's next turn if it has one and may."""
        run = self._runs.get(conversation)
        if run and run.steering:
            run.steering.look()
        self._jobs.pump((self, conversation), lambda: self._begin(conversation), project=project)

    async def stop(self, conversation: str, *, hold: bool = True) -> None:
        """Returns once the turn is over. The agent hears first, so Stop works even while the store does not."""

        def mark(tx: Tx) -> None:
            row = tx.conversation(conversation)
            row.held = row.held or hold
            if row.turn != "idle":
                row.turn = "stopping"
                row.trouble = None
                tx.then(interrupt)  # it may have begun just now

        def interrupt() -> None:
            if run := self._runs.get(conversation):
                run.stop.set()

        interrupt()
        if run := self._runs.get(conversation):
            run.hold |= hold
        await self._store.write(mark)
        if run:
            run.hold = False  # the hold is stored now, so the person's next message can lift it
        run = self._runs.get(conversation)
        if run and run.stop.is_set():
            await run.over.wait()

    async def _begin(self, conversation: str) -> None:
        def begin(tx: Tx) -> None:
            if claim := begin_turn(tx, self._hooks, conversation):
                tx.then(lambda: self._launch(claim))

        def refuse(tx: Tx, trouble: Trouble) -> None:
            row = tx.get(ConversationRow, conversation)
            if row and row.turn == "idle":
                row.trouble = trouble

        try:
            await self._store.write_eventually(begin)
        except Exception as error:
            await self._store.write_eventually(partial(refuse, trouble=_trouble(error)))

    def _launch(self, claim: Claim) -> None:
        run = self._runs[claim.row.id] = _Run()
        self._jobs.spawn(self._run(claim, run))

    async def _run(self, claim: Claim, run: _Run) -> None:
        row = claim.row
        try:
            outcome = await self._attend(claim, run)
        except asyncio.CancelledError:
            if run.steering:
                run.steering.abandon()
            raise
        except Exception as error:
            outcome = Outcome("error", trouble=_trouble(error))
        self._requests.withdraw(row.id)
        if run.steering:
            await run.steering.close(self._timings.stop_grace if run.stop.is_set() else None)
        await self._recorder.flush()
        try:
            await self._hooks.policies[row.kind].after_turn(row, outcome)
        except Exception as error:
            outcome.trouble = outcome.trouble or _trouble(error)
        outcome.stopped = run.stop.is_set()
        await self._end(row.id, outcome, run)

    async def _end(self, conversation: str, outcome: Outcome, run: _Run | None) -> None:
        def end(tx: Tx, fault: Trouble | None = None) -> None:
            if run:
                tx.then(lambda: self._retire(conversation, run))
                row = tx.get(ConversationRow, conversation)
                if row and run.hold:
                    row.held = True
            if fault:
                give_up_turn(tx, conversation, fault)
            else:
                end_turn(tx, self._hooks, conversation, outcome)

        try:
            await self._store.write_eventually(end)
        except Exception as error:
            await self._store.write_eventually(partial(end, fault=_trouble(error)))

    def _retire(self, conversation: str, run: _Run) -> None:
        del self._runs[conversation]
        self._sessions.rest(conversation)
        run.over.set()

    async def _attend(self, claim: Claim, run: _Run) -> Outcome:
        """Waits for the agent's part of the turn to end, by itself or by Stop."""
        row = claim.row
        prompt = asyncio.create_task(self._prompt(claim, run))
        stop = asyncio.create_task(run.stop.wait())
        try:
            await asyncio.wait([prompt, stop], return_when=asyncio.FIRST_COMPLETED)
            if not prompt.done() and run.live:
                self._requests.withdraw(row.id)
                self._jobs.spawn(_cancel(run.live))
                await asyncio.wait([prompt], timeout=self._timings.stop_grace)
        finally:
            ignored_cancel = prompt.cancel()
            stop.cancel()
            await asyncio.wait([prompt, stop])
        error = None if prompt.cancelled() else prompt.exception()
        if run.live and (error or run.stop.is_set()):
            run.live.forget_calls()
        if ignored_cancel or (run.live and not run.live.connection.alive):
            await self._sessions.close(row.id)
        if run.stop.is_set():
            return Outcome(stopped=True)
        if error:
            return await self._failed(claim, run, error)
        end = prompt.result()
        outcome = Outcome(end.stop_reason, tokens=end.tokens)
        if code := _CUT_OFF.get(end.stop_reason):
            outcome.trouble = Trouble(kind="failed", reason=Phrase.of(f"conversations.{code}"))
        return outcome

    async def _failed(self, claim: Claim, run: _Run, error: BaseException) -> Outcome:
        outcome = Outcome("error", trouble=_trouble(error))
        if isinstance(error, KnownError):
            with suppress(KnownError):  # the turn's own failure says more than a full disk does
                await self._agents.note_failure(claim.row.agent, error)
            if error.code == "AGENT_SIGNED_OUT":  # a new process is what picks up a new sign-in
                await self._sessions.close(claim.row.id)
            if error.code == "AGENT_CRASHED" and run.live:
                outcome.stop_reason = CRASHED
                outcome.details = run.live.connection.stderr_tail
        return outcome

    async def _prompt(self, claim: Claim, run: _Run) -> TurnEnd:
        conversation = claim.row.id
        await self._hooks.policies[claim.row.kind].before_turn(claim.row)
        live = await self._sessions.open(conversation)
        text = await self._compose(live, claim)
        attached = [each for message in claim.messages for each in message.attachments]
        files = [await asyncio.to_thread(attachments.load, self._store.home, each) for each in attached]

        def running(tx: Tx) -> float:
            row = tx.conversation(conversation)
            if row.turn == "starting":
                row.turn = "running"
            return tx.project(row.project).rules.stall_minutes

        watch = asyncio.create_task(self._watch_for_stall(live, await self._store.write_eventually(running)))
        run.live = live
        run.steering = Steering(self._store, self._recorder, live)
        try:
            return await live.connection.prompt(text, files)
        finally:
            watch.cancel()

    async def _compose(self, live: Live, claim: Claim) -> str:
        row = live.row
        text = "\n\n".join(map(_with_lead_in, claim.messages))
        notes = [await self._hooks.policies[row.kind].preface(row)]
        if not row.introduced:
            notes += [await briefing(row, text) for briefing in self._hooks.briefing]
        notes.append(row.recap or "")
        parts = [from_engine(*notes) if any(notes) else "", "" if row.introduced else row.prefix, text]
        return "\n\n".join(filter(None, parts))

    async def _watch_for_stall(self, live: Live, minutes: float) -> None:
        """Warns of silence, but never ends the turn. The monotonic clock leaves out the machine's sleep."""

        def warn(tx: Tx, reason: Phrase | None) -> None:
            row = tx.conversation(live.row.id)
            if row.turn == "running":
                row.trouble = Trouble(kind="stalled", reason=reason) if reason else None

        activity = asyncio.Event()
        live.activity_callback = activity.set
        live.last_activity = time.monotonic()
        while True:
            activity.clear()
            left = live.last_activity + minutes * 60 - time.monotonic()
            if left > 0:
                await asyncio.sleep(left)
            elif self._requests.is_asking(live.row.id):
                await activity.wait()
            else:
                reason = Phrase.of("conversations.STALLED", count=max(1, round(minutes)))
                await self._store.write_eventually(partial(warn, reason=reason))
                await activity.wait()
                await self._store.write_eventually(partial(warn, reason=None))


def _with_lead_in(message: MessageRow) -> str:
    if message.steering == "unconfirmed":
        return f"{from_engine(_MAYBE_REPEATED)}\n\n{message.text}"
    if message.question is None:
        return message.text
    lead_in = from_engine("The person answers this question of yours:", fenced("question", message.question))
    return f"{lead_in}\n\n{message.text}"


async def _cancel(live: Live) -> None:
    with suppress(KnownError):  # it has died already, which ends the turn too
        await live.connection.cancel()


def _trouble(error: BaseException) -> Trouble:
    error = known(error)
    kind: TroubleKind = "limit" if error.code == "USAGE_LIMIT" else "failed"
    return Trouble(kind=kind, reason=Phrase.from_error(error))
