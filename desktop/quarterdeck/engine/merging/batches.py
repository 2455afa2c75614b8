"""Puts tasks' changes on their base one after another, and checks the result as a whole. No branch moves."""

import asyncio
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.tasks import Landing
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.check_folders.slots import Priority
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.merging.hooks import CommitHooks
from quarterdeck.engine.merging.messages import messages_for
from quarterdeck.engine.merging.refusals import Refusal, WorkerCanFix
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.engine.tasks.predecessors import unmerged_predecessors
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.landing import require_clear_way
from quarterdeck.repos.landing_commits import prepare_landing
from quarterdeck.repos.merges import Change, clean_tree, trial_landing
from quarterdeck.repos.refs import commit_tree, tree_of


@dataclass
class Step:
    """One task's part of a batch: the commits from `before` to `after`."""

    context: TaskContext
    before: str
    after: str
    overruled: bool = False  # it lands although a check or a hook refused it

    @property
    def landing(self) -> Landing:
        assert self.context.task.head is not None
        return Landing(before=self.before, after=self.after, head=self.context.task.head, anyway=self.overruled)


@dataclass
class Batch:
    """The tasks that go on the base's tip together, and why each of the others does not."""

    base: str
    tip: str
    steps: list[Step] = field(default_factory=list)
    left_out: list[tuple[TaskContext, Refusal]] = field(default_factory=list)


class Batches:
    """For tasks of one repository and one base."""

    def __init__(self, core: Core, worktrees: TaskWorktrees, folders: CheckFolders, commands: TaskCommands) -> None:
        self._store = core.store
        self._worktrees = worktrees
        self._folders = folders
        self._commands = commands
        self._hooks = CommitHooks(folders, commands)

    async def stack(self, contexts: Sequence[TaskContext], *, to_land: bool) -> Batch:
        """In the given order, less those that conflict or lack a predecessor.

        With `to_land` the commits are the final ones, which hooks judge. Without, only their trees count.
        """
        batch = Batch(*await self._worktrees.base_tip(contexts[0]))
        for context in contexts:
            try:
                await self._require_predecessors(batch, context)
                batch.steps.append(await self._next_step(batch, context, to_land))
            except (WorkerCanFix, KnownError) as refusal:
                batch.left_out.append((context, refusal))
        return batch

    async def first_failure(self, batch: Batch, priority: Priority) -> tuple[int, Refusal] | None:
        """One run if the whole passes. Otherwise it bisects to a step that fails on top of steps that pass."""
        failure = await self.check(batch, len(batch.steps), priority)
        if failure is None:
            return None
        passing = 0
        failing = len(batch.steps)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if found := await self.check(batch, middle, priority):
                failing = middle
                failure = found
            else:
                passing = middle
        return passing, failure

    async def check(self, batch: Batch, count: int, priority: Priority) -> Refusal | None:
        """Of the first `count` steps. A failure is worded for the last of them."""
        steps = batch.steps[:count]
        first = steps[0].context
        last = steps[-1]
        command = first.repository.check
        if not command or last.after == batch.tip:
            return None
        try:
            result = await self._folders.check(first, last.after, priority=priority, log="merge")
        except KnownError as error:
            if not error.code.startswith("SETUP_"):
                raise
            await self._share_log(first, [last])
            return error
        await self._share_log(first, steps if result.passed else [last])
        if result.passed:
            return None
        failed = KnownError("tasks.MERGED_CHECK_FAILED", task=last.context.id, base=batch.base, command=command)
        return WorkerCanFix(failed, last.before, result.explanation())

    async def base_fails(self, batch: Batch) -> bool:
        """Whether the check fails with none of the batch. A known result is taken as it is."""
        try:
            return not (await self._folders.check(batch.steps[0].context, batch.tip, log="base")).passed
        except KnownError:
            return False

    async def _require_predecessors(self, batch: Batch, context: TaskContext) -> None:
        if context.task.built_on:
            stacked = {step.context.id for step in batch.steps}
            for earlier in await self._store.read(partial(unmerged_predecessors, context=context)):
                if earlier.id not in stacked:
                    raise KnownError("tasks.MERGE_PREDECESSOR_FIRST", task=context.id, earlier=earlier.id)

    async def _next_step(self, batch: Batch, context: TaskContext, to_land: bool) -> Step:
        root = context.root
        task = context.task
        rules = context.project.rules
        assert task.origin is not None and task.head is not None
        change = Change(task.origin, task.head)
        tip = batch.steps[-1].after if batch.steps else batch.tip
        try:
            tree = clean_tree(await trial_landing(root, tip, [change]))
        except KnownError as error:
            raise WorkerCanFix(error, tip) if error.code == "MERGE_CONFLICT" else error from None
        step = Step(context, before=tip, after=tip)
        if tree == await tree_of(root, tip):
            return step
        if not to_land:
            step.after = await commit_tree(root, tree, [tip], context.label)
            return step
        await require_clear_way(root, batch.base, tip, tree)  # rather than find out after a long check
        messages = await messages_for(context, change)
        if rules.hooks:
            try:
                messages = await self._hooks.judge(context, change, tip, tree, messages)
            except (WorkerCanFix, KnownError):
                if not task.merge_anyway:
                    raise
                step.overruled = True
        step.after = await prepare_landing(root, tip, change, rules.merge_method, messages)
        return step

    async def _share_log(self, first: TaskContext, steps: Sequence[Step]) -> None:
        source = self._commands.log(first, "merge")
        copies = [self._commands.log(step.context, "merge") for step in steps if step.context is not first]

        def copy() -> None:
            for log in copies:
                with suppress(OSError):
                    log.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source, log)

        await asyncio.to_thread(copy)
