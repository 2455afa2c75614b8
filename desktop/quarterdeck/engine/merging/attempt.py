"""One attempt to land a batch: prepare the result, check it, and move the base once, to what passed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.faults import known
from quarterdeck.engine.merging.batches import Batch, Batches, Step
from quarterdeck.engine.merging.line import can_land
from quarterdeck.engine.merging.refusals import Refusal, WorkerCanFix
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.context import TaskContext, context_of
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.landing import land
from quarterdeck.repos.locks import exclusively
from quarterdeck.repos.refs import is_ancestor, resolve
from quarterdeck.store.transaction import Tx

_TRIES = 5  # the person may commit to the base while the check runs


def landing_lock(context: TaskContext) -> Path:
    """Projects may share a repository, so the queue's turn-taking is not enough."""
    return context.root / "landing"


@dataclass
class Result:
    """What became of an attempt's tasks. One that is in neither list is left for the next attempt."""

    landed: list[tuple[TaskContext, Landing]] = field(default_factory=list)
    refused: list[tuple[TaskContext, Refusal]] = field(default_factory=list)


class Attempt:
    """For one task that the person is merging, or for any number of approved ones. The caller records the result.

    An approved task stays `finished` until the base is about to move, so its worker can be spoken to meanwhile.
    """

    def __init__(self, core: Core, worktrees: TaskWorktrees, batches: Batches, contexts: Sequence[TaskContext]) -> None:
        self._store = core.store
        self._worktrees = worktrees
        self._batches = batches
        self._contexts = contexts
        self._is_merge = contexts[0].task.phase == "merging"
        # The conversations whose withdrawal would waste what is under way. None once it must run to its end.
        self.depends_on = {context.conversation for context in contexts}

    async def run(self) -> Result:
        try:
            async with exclusively(landing_lock(self._contexts[0])):
                return await self._after_crash() or await self._land()
        except Exception as error:
            fault = known(error)
            return Result(refused=[(context, fault) for context in self._contexts])

    async def _after_crash(self) -> Result | None:
        context = self._contexts[0]
        earlier = context.task.landing
        if earlier is None:
            return None
        tip = (await self._worktrees.base_tip(context))[1]
        is_there = await resolve(context.root, f"{earlier.after}^{{commit}}")
        if is_there and await is_ancestor(context.root, earlier.after, tip):
            return Result(landed=[(context, earlier)])
        if context.task.approval is None:
            return None
        await self._store.write_eventually(
            lambda tx: transitions.merge_failed(context_of(tx, context.conversation).task)
        )
        return Result()

    async def _land(self) -> Result:
        for _ in range(_TRIES):
            batch = await self._batches.stack(self._contexts, to_land=True)
            if not batch.steps:  # only now is each refusal about the base's real tip
                return Result(refused=batch.left_out)
            await self._show_in_batch(batch)
            steps, refused = await self._judge(batch)
            if not steps:
                return Result(refused=refused)
            self.depends_on = set()
            if not await self._intend(batch, steps):
                return Result()
            after = steps[-1].after
            if after == batch.tip or await land(steps[0].context.root, batch.base, batch.tip, after):
                return Result([(step.context, step.landing) for step in steps], refused)
            await self._drop_intent(steps)
        raise KnownError("tasks.BASE_KEEPS_MOVING", base=self._contexts[0].task.base)

    async def _judge(self, batch: Batch) -> tuple[list[Step], list[tuple[TaskContext, Refusal]]]:
        """The steps that may land, and the tasks that are to blame for the rest."""
        first = batch.steps[0]
        task = first.context.task
        if self._is_merge and task.merge_anyway:
            has_failed = task.check is not None and task.check.commit == task.head and not task.check.passed
            first.overruled |= has_failed or await self._batches.check(batch, 1, "merge") is not None
            return batch.steps, []
        failure = await self._batches.first_failure(batch, "merge")
        if failure is None:
            return batch.steps, []
        index, refusal = failure
        may_be_the_base = index == 0 and isinstance(refusal, WorkerCanFix)
        if may_be_the_base and await self._batches.base_fails(batch):  # no worker is paid to mend that
            key = "findings.MERGED_CHECK_FAILED" if self._is_merge else "merging.BASE_FAILS"  # scripts know the first
            error = KnownError(key, base=batch.base, command=first.context.repository.check)
            return [], [(step.context, error) for step in batch.steps]
        return batch.steps[:index], [(batch.steps[index].context, refusal)]

    async def _show_in_batch(self, batch: Batch) -> None:
        self.depends_on = {step.context.conversation for step in batch.steps}

        def show(tx: Tx) -> None:
            for step in batch.steps:
                context_of(tx, step.context.conversation).task.update_approval(in_batch=True)

        if not self._is_merge:
            await self._store.write_eventually(show)

    async def _intend(self, batch: Batch, steps: list[Step]) -> bool:
        """Written before the base moves, so that a crash can be sorted out. False if a task no longer stands."""

        def intend(tx: Tx) -> bool:
            contexts = [context_of(tx, step.context.conversation) for step in steps]
            if not all(still_stands(tx, step.context, now) for step, now in zip(steps, contexts, strict=True)):
                return False
            for step, context in zip(steps, contexts, strict=True):
                task = context.task
                if task.approval and not self._is_merge:
                    transitions.merge_requested(task, tx.now, by_rule=task.approval.by_rule)
                task.landing = step.landing
                task.base = batch.base
            return True

        return await self._store.write_eventually(intend)

    async def _drop_intent(self, steps: list[Step]) -> None:
        def drop(tx: Tx) -> None:
            for step in steps:
                task = context_of(tx, step.context.conversation).task
                task.landing = None
                if not self._is_merge:
                    transitions.merge_failed(task)

        await self._store.write_eventually(drop)


def still_stands(tx: Tx, seen: TaskContext, now: TaskContext) -> bool:
    """Whether the task still waits to land in the same way, with the same candidate, as when it was `seen`."""
    if (now.task.origin, now.task.head) != (seen.task.origin, seen.task.head):
        return False
    if seen.task.phase == "merging" or now.task.landing:
        return now.task.phase == "merging"
    return can_land(tx, now)
