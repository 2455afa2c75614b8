"""Tasks, wakes, lanes and budgets, in any order."""

from collections import Counter
from dataclasses import replace
from typing import get_args

import pytest
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.conversations import Trouble
from quarterdeck.domain.entries import WakeItem
from quarterdeck.domain.projects import Rules
from quarterdeck.domain.task_states import Offer, is_repeat
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.engine.coordinator.handover import hand_over, new_coordinator
from quarterdeck.engine.core.budget import continue_project
from quarterdeck.engine.core.results import add_result
from quarterdeck.engine.core.turn_policy import Outcome
from quarterdeck.engine.tasks.context import context_of
from quarterdeck.engine.tasks.questions import ask_coordinator
from quarterdeck.engine.tasks.starting import start_tasks
from quarterdeck.store.cards import conversation_view, views
from quarterdeck.store.tables.projects import ResultRow
from quarterdeck.store.tables.tasks import TaskRow
from tests.properties.books import PROJECT, Books
from tests.support.examples import examples

PERSON, AGENT = Caller("tester"), Caller("tester", "agent")
TOKENS_A_TURN = 10
TRIED = set()  # trying every action after every step would be slow, so each situation is tried once
FAILED = Trouble(kind="failed", reason=Phrase.of("conversations.REFUSED"))

callers, picks = st.sampled_from([AGENT, PERSON]), st.integers(0, 5)
mostly = st.sampled_from([True, True, True, False])
all_rules = st.builds(
    Rules,
    max_workers=st.integers(1, 3),
    max_wakes=st.integers(1, 3),
    max_trigger_wakes=st.integers(1, 2),
    max_unreviewed=st.sampled_from([None, 1]),
    max_daily_tokens=st.sampled_from([None, 45]),
    check_retries=st.integers(0, 1),
    auto_merge=st.booleans(),
)


class Project(RuleBasedStateMachine):
    books = None

    @initialize(rules=all_rules, tasks=st.integers(1, 3))
    def begin(self, rules, tasks):
        def add_coordinator(tx):
            project = tx.project(PROJECT)
            project.coordinator = new_coordinator(tx, PERSON, project, "agent").id

        self.books, self.limits = Books(rules), rules
        self.books.write(add_coordinator)
        self.said = []
        self.carried, self.delivered, self.in_wake = set(), set(), {}  # results, as this test has seen them go
        self.wakes = self.trigger_wakes = self.tokens = 0
        self.follows_trigger = False
        for _ in range(tasks):
            self.start_task(AGENT, None)
        self.catch_up()

    def teardown(self):
        if self.books:
            self.books.close()

    def look(self):
        def read(tx):
            return tx.project(PROJECT), views(tx), tx.all(ResultRow, order=ResultRow.id)

        self.project, cards, self.results = self.books.read(read)
        self.cards = sorted(cards, key=lambda card: card.created_at)
        self.workers = sorted((card for card in cards if card.task), key=lambda card: int(card.task.id[1:]))
        self.lead = next(card for card in cards if card.leads)

    def running(self):
        return [card for card in [*self.workers, *self.cards] if card.turn != "idle"]

    def at_step(self, step):
        """Whatever the card shows in front of it."""
        query = "SELECT conversation FROM tasks WHERE phase = ? ORDER BY number"
        return [conversation for (conversation,) in self.books.read(lambda tx: tx.sql(query, step).fetchall())]

    def acted(self, caller, done=True):
        if done and caller.is_person:
            self.wakes, self.follows_trigger = 0, False

    # The person, the coordinator and the outside world

    @precondition(lambda self: len(self.workers) < 6)
    @rule(caller=callers, after=st.none() | picks)
    def start_task(self, caller, after):
        earlier = [] if after is None else [choose(self.workers, after).task.id]
        spec = TaskSpec(title="Work", brief="Do it", after=earlier)
        self.books.write(lambda tx: start_tasks(tx, caller, tx.project(PROJECT), [spec]))
        self.acted(caller)

    @rule(pick=st.none() | picks)
    def speak(self, pick):
        card, text = self.lead if pick is None else choose(self.workers, pick), f"Message {len(self.said)}"
        self.books.run(self.books.engine.conversations.send(PERSON, card.id, text))
        self.said.append(text)
        self.acted(PERSON)

    @rule(act=st.sampled_from(["message", "cancel", "resume", "accept", "recheck"]), caller=callers, pick=picks)
    def steer(self, act, caller, pick):
        caller = {"resume": PERSON, "recheck": PERSON, "message": AGENT}.get(act, caller)
        self.act(act, caller, choose(self.workers, pick))

    @precondition(lambda self: self.at_step("finished"))
    @rule(act=st.sampled_from(["merge", "merge", "approve", "unapprove"]), pick=picks)
    def merge(self, act, pick):
        conversation = choose(self.at_step("finished"), pick)
        self.act(act, PERSON, next(card for card in self.workers if card.id == conversation))

    @precondition(lambda self: self.at_step("merged"))
    @rule(pick=picks)
    def revert(self, pick):
        self.books.revert(choose(self.at_step("merged"), pick))

    @rule(pick=picks, state=st.sampled_from(["open", "open", "closed"]))
    def pull_request(self, pick, state):
        self.books.set_pull_request(choose(self.workers, pick).id, state)

    def at_rest(self):
        closed = ("finished", "cancelled", "merged", "accepted")
        return [card for card in self.workers if card.task.state in closed and not (card.task.step or card.queued)]

    @precondition(lambda self: self.at_rest())
    @rule(pick=picks)
    def archive(self, pick):
        self.books.put_away(choose(self.at_rest(), pick).id)

    def act(self, act, caller, card):
        """What the card offers the person is taken. Anything else is refused, or is a repeat and moves nothing."""
        phase = self.books.phase(card.id)
        error = self.books.act(act, caller, card.task)
        self.acted(caller, error is None)
        if not caller.is_person:
            return
        if act in card.task.actions:
            assert error is None
        else:
            assert self.books.phase(card.id) == phase

    @rule(pick=st.none() | picks)
    def stop(self, pick):
        self.books.run(
            self.books.engine.core.turns.stop((self.lead if pick is None else choose(self.workers, pick)).id)
        )

    @rule()
    def go_on(self):
        self.books.write(lambda tx: continue_project(tx, tx.project(PROJECT), PERSON))
        self.books.run(self.books.engine.conversations.resume(PERSON, self.lead.id))
        self.acted(PERSON)
        if self.project.paused and self.project.paused.code == "TRIGGER_CAP":
            self.trigger_wakes = 0
        if self.tokens >= (self.limits.max_daily_tokens or 0):
            self.tokens = 0

    @rule()
    def trigger(self):
        item = WakeItem(kind="trigger", summary=Phrase.of("lanes.queued"))
        self.books.write(lambda tx: add_result(tx, PROJECT, item, "An event", from_trigger=True))

    @precondition(lambda self: len(self.cards) - len(self.workers) < 3)
    @rule()
    def replace_coordinator(self):
        self.books.attempt(self.books.store.write(lambda tx: hand_over(tx, tx.project(PROJECT), "agent")))

    @precondition(lambda self: self.running())
    @rule()
    def crash(self):
        self.books.run(self.books.engine.core.turns.end_dead_turns())
        self.in_wake.clear()

    # Agents and git

    @precondition(lambda self: self.running())
    @rule(pick=picks, how=st.sampled_from(["well", "well", "well", "asking", "badly", "at once"]), then=mostly)
    def end_turn(self, pick, how, then):
        card = choose(self.running(), pick)
        if how == "asking" and card.task:
            self.books.attempt(
                self.books.store.write(lambda tx: ask_coordinator(tx, context_of(tx, card.id), "Which?"))
            )
        outcome = Outcome("end_turn", stopped=card.turn == "stopping", tokens=TOKENS_A_TURN)
        outcome.trouble = FAILED if how in ("badly", "at once") and not outcome.stopped else None
        self.books.end_turn(card.id, outcome, answered=how != "at once")
        self.tokens += TOKENS_A_TURN
        carried = self.in_wake.pop(card.id, set())
        self.delivered |= carried if outcome.completed and card.leads else set()
        if then:
            self.catch_up()

    @precondition(lambda self: self.at_step("checking"))
    @rule(pick=picks, files=mostly, passed=mostly, then=mostly)
    def end_check(self, pick, files, passed, then):
        self.books.end_check(choose(self.at_step("checking"), pick), files=int(files), passed=passed)
        if then:
            self.catch_up()

    def next_to_land(self):
        approved = [card.id for card in self.workers if card.task.approved and card.task.state == "finished"]
        return self.at_step("merging") or approved

    @precondition(lambda self: self.next_to_land())
    @rule(clean=mostly)
    def end_merge(self, clean):
        self.books.end_merge(self.next_to_land()[0], conflict=not clean)

    # The engine

    @rule()
    def catch_up(self):
        """Starts all that may start. What still waits after that must have a true reason."""
        changed = True
        while changed:
            self.books.advance_queue()
            self.look()
            paused = self.project.paused
            waiting = [card for card in self.cards if card.turn == "idle" and (card.queued or card.leads)]
            started = [card for card in waiting if self.begin_turn(card.id)]
            changed = started or self.project.paused != paused  # the engine moves the queue on after either
        lead, paused = self.lead, self.project.paused
        if lead.turn == "idle" and not (lead.held or (lead.trouble and lead.trouble.kind == "failed")):
            assert not lead.queued
            assert paused or all(result.delivered for result in self.results)
        for card in self.workers:
            if card.turn == "idle" and card.lane == "in_progress":
                assert self.is_true(card.reason.key, card), card.reason
            if card.lane in ("unread", "done"):
                assert card.task.state in ("finished", "cancelled", "merged", "accepted")

    def is_true(self, reason, card):
        states = {each.task.id: each for each in self.workers}
        match reason.rpartition(".")[2]:
            case "waiting_for_slot":
                return (
                    len({*self.at_step("checking"), *(w.id for w in self.workers if w.turn != "idle")})
                    >= self.limits.max_workers
                )
            case "waiting_for_project":
                return self.project.paused
            case "waiting_for_tasks":
                return any(states[each].lane != "done" or states[each].queued for each in card.task.after)
            case "in_line" | "behind":
                return card.task.approved
            case "awaiting_coordinator":
                lead = self.lead
                return lead.turn != "idle" or lead.held or lead.lane == "needs_you"
            case step:
                return card.id in self.at_step(step)

    def begin_turn(self, conversation):
        before = next(card for card in self.cards if card.id == conversation)
        claim = self.books.begin_turn(conversation)
        if claim:
            assert not before.held
            if (message := claim.messages[-1]).role == "wake":
                self.judge_wake(before, message)
        self.look()
        if claim and before.task:
            assert sum(card.turn != "idle" for card in self.workers) <= self.limits.max_workers
        return claim

    def judge_wake(self, card, message):
        pending = [result for result in self.results if not result.delivered]
        assert card.leads and not card.queued and not self.project.paused
        assert [item.repeated for item in message.wake] == [result.id in self.carried for result in pending]
        self.in_wake[card.id] = {result.id for result in pending}
        self.carried |= self.in_wake[card.id]
        self.follows_trigger |= any(result.from_trigger for result in pending)
        self.trigger_wakes += self.follows_trigger
        self.wakes += not self.follows_trigger
        assert self.wakes <= self.limits.max_wakes and self.trigger_wakes <= self.limits.max_trigger_wakes
        assert self.tokens < (self.limits.max_daily_tokens or float("inf"))

    @invariant()
    def the_books_agree(self):
        def read(tx):
            fresh = [conversation_view(tx, tx.conversation(card.id)) for card in self.cards]
            return fresh, tx.sql("SELECT text, role, state, conversation FROM messages").fetchall()

        self.look()
        fresh, messages = self.books.read(read)
        assert fresh == self.cards
        assert {result.id for result in self.results if result.delivered} == self.delivered
        assert Counter(text for text, role, *_ in messages if role == "user") == Counter(self.said)
        sending = {conversation for *_, state, conversation in messages if state == "sending"}
        assert sending == {card.id for card in self.running()}
        assert all(card.lane == "needs_you" for card in self.cards if card.trouble or card.asking is not None)
        assert not self.project.paused or (self.lead.lane == "needs_you" and self.lead.on_board)
        for card in self.workers:
            self.offers_exactly_what_no_guard_refuses(card)

    def offers_exactly_what_no_guard_refuses(self, card):
        task = card.task
        assert task.next_action in (None, *task.actions)
        facts = self.books.read(lambda tx: tx.get(TaskRow, card.id).facts(card))
        situation = repr(replace(facts, id=""))
        if situation in TRIED:
            return
        for act in get_args(Offer):
            taken = self.books.would_take(act, PERSON, task)
            assert (act in task.actions) == (taken and not is_repeat(act, facts)), (act, facts)
        TRIED.add(situation)


def choose(items, pick):
    return items[pick % len(items)]


def searching(count):
    return examples(
        count,
        stateful_step_count=40,
        phases=[Phase.generate],  # shrinking takes minutes
        suppress_health_check=list(HealthCheck),
    )


class TestProject(Project.TestCase):
    settings = searching(4)


@pytest.mark.slow
@pytest.mark.timeout(900)
class TestProjectAtLength(Project.TestCase):
    settings = searching(24)
