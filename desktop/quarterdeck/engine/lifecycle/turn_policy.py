"""A worker's turns."""

import asyncio
import logging
import shlex
from functools import cache

from quarterdeck.agents.session import Access
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.output_filters import without_filters
from quarterdeck.domain.permissions import command_action, runs_check
from quarterdeck.domain.projects import Permissions
from quarterdeck.domain.tasks import BLOCKED
from quarterdeck.domain.updates import PermissionAsk
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.requests.transactions import expire_requests
from quarterdeck.engine.core.turn_policy import Outcome, SessionSettings, TurnPolicy, Verdict, inside_folder
from quarterdeck.engine.core.turns.messages import messages_in
from quarterdeck.engine.core.turns.recap import recap_of
from quarterdeck.engine.evidence.checks import Checks
from quarterdeck.engine.reviews import reading
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.admission import admit, free_slots
from quarterdeck.engine.tasks.blocked import note_blocked_calls
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.commit_drafts import log_examples, take_draft
from quarterdeck.engine.tasks.context import (
    TaskContext,
    context_of,
    contexts_numbered,
    load_context,
)
from quarterdeck.engine.tasks.jobs import TaskJobs
from quarterdeck.engine.tasks.neighbours import about_neighbours
from quarterdeck.engine.tasks.ports import PORTS_A_TASK
from quarterdeck.engine.tasks.queue import stopped_by_person
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.worktrees import TaskWorktrees
from quarterdeck.repos.side_work import note_stashes
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.assets import asset

_ACCESS: dict[Permissions, Access] = {"ask": "edit", "auto": "auto", "trust": "trust"}
_SHELLS = ("bash", "/bin/bash", "/usr/bin/bash", "/bin/zsh", "/bin/sh")  # some agents send the whole argument list
_FILE_KINDS = ("read", "search", "edit", "delete", "move")

log = logging.getLogger(__name__)


@cache
def _frame() -> str:
    return asset("resources/prompts/worker.md").read_text(encoding="utf-8").strip()


class WorkerPolicy(TurnPolicy):
    """Prepares the worktree before a worker's turn, judges its requests, and moves the task on afterwards."""

    def __init__(
        self, core: Core, worktrees: TaskWorktrees, commands: TaskCommands, jobs: TaskJobs, checks: Checks
    ) -> None:
        self._core = core
        self._store = core.store
        self._worktrees = worktrees
        self._commands = commands
        self._jobs = jobs
        self._checks = checks

    def session_settings(self, tx: Tx, row: ConversationRow) -> SessionSettings:
        context = context_of(tx, row.id)
        if context.task.reviews:
            return SessionSettings("read_only", own_tools=True)
        access = _ACCESS[context.project.rules.permissions]
        return SessionSettings(access, own_tools=True, persons_tools=True, start_in=context.repository.folder)

    def may_start(self, tx: Tx, row: ConversationRow) -> bool:
        project = tx.project(row.project)
        return free_slots(tx, project) > 0 and row.id in (
            context.conversation for context in admit(tx, project).admitted
        )

    def started(self, tx: Tx, row: ConversationRow) -> None:
        task = context_of(tx, row.id).task
        sending = messages_in(tx, row.id, "sending")
        if any(message.role == "user" for message in sending):
            task.returns = 0
        if not (row.introduced or row.recap or any(message.text == task.brief for message in sending)):
            row.recap = recap_of(f"Instruction: {task.brief}")  # cancelled before its brief was sent
        task.warn(BLOCKED, None)
        transitions.turn_started(task, tx.now)
        expire_requests(tx, row.id, questions=True)

    async def before_turn(self, row: ConversationRow) -> None:
        await self._jobs.interrupt(row.id)
        context = await self._worktrees.prepare(row.id)
        await self._worktrees.take_in_base(context)
        await note_stashes(context.folder)

    async def preface(self, row: ConversationRow) -> str:
        if row.introduced:
            return row.reminder or ""
        context = await load_context(self._store, row.id)
        if context.task.reviews:
            return await reading.introduction(self._store, context)
        introduction = await self._store.read(lambda tx: _introduction(tx, context_of(tx, row.id)))
        examples = await log_examples(context)
        return "\n\n".join(filter(None, [introduction, examples, row.reminder]))

    async def after_turn(self, row: ConversationRow, outcome: Outcome) -> None:
        context = await load_context(self._store, row.id)
        if context.task.reviews and context.task.worktree:
            await reading.undo_changes(self._store, context)
        elif outcome.completed:
            await take_draft(self._store, context)
        if context.worker.sandboxed:
            await note_blocked_calls(self._core, context)
        if outcome.trouble and outcome.trouble.reason.code.startswith("SETUP_"):
            outcome.details = await self._commands.excerpt(context, "setup")
        # After a whole turn the check commits, and says so if it cannot.
        elif context.task.set_up and (not outcome.completed or context.task.question is not None):
            try:
                await self._worktrees.take_candidate(row.id)
            except KnownError as error:
                log.warning("%s stays uncommitted: %s", context.id, error.in_english())

    def ended(self, tx: Tx, row: ConversationRow, message: MessageRow, outcome: Outcome) -> None:
        context = context_of(tx, row.id)
        task = context.task
        if outcome.completed:
            row.reminder = None
        if task.phase != "working":  # cancelled or merged elsewhere meanwhile
            row.trouble = None
            for unsent in messages_in(tx, row.id, "unsent"):  # what is queued came after that, and still goes
                unsent.state = "done"
        elif outcome.stopped:
            row.trouble = stopped_by_person() if row.held else None
        elif outcome.trouble:
            # A restart or a usage limit is for the person; the coordinator could only make it worse.
            if outcome.trouble.kind == "failed" and not task.reviews_by_rule:
                report(tx, context, outcome.trouble.reason, outcome.details)
        else:
            transitions.turn_ended(task)
            if task.question is None:
                tx.then(lambda: self._checks.begin(context))

    async def after_late_output(self, row: ConversationRow) -> None:
        context = await load_context(self._store, row.id)
        if context.task.reviews and context.task.worktree:
            await reading.undo_changes(self._store, context)
        await self._checks.recheck_if_edited(context, by_worker=True)

    async def judge(self, row: ConversationRow, ask: PermissionAsk) -> Verdict:
        context = await load_context(self._store, row.id)
        if context.task.reviews:
            reads = reading.only_reads(ask) and await asyncio.to_thread(_all_inside, row, ask.paths)
            return "allow" if reads else "refuse"
        if context.project.rules.permissions == "trust":
            return "allow"
        if ask.command is not None:
            return "allow" if _is_own_command(context, ask.command) else "ask"
        if ask.protected:
            return "ask"
        inside = ask.kind in _FILE_KINDS and ask.paths and await asyncio.to_thread(_all_inside, row, ask.paths)
        return "allow" if inside else "ask"


def _is_own_command(context: TaskContext, command: str) -> bool:
    """The project's setup or check, the check's runner with other arguments, or any of them with trimmed output."""
    own = _own_commands(context)
    (script,) = command_action(command).targets
    if command.strip() in own or own.intersection(without_filters(script)):
        return True
    folder = str(context.working_folder)
    check = (context.repository.check or "").strip()
    return bool(check) and runs_check(script.removeprefix(f"cd {shlex.quote(folder)} && "), check, folder)


def _own_commands(context: TaskContext) -> set[str]:
    commands = [command.strip() for command in (context.repository.setup, context.repository.check) if command]
    commands += [f"cd {shlex.quote(str(context.working_folder))} && {command}" for command in commands]
    wrapped = (shlex.join([shell, flag, each]) for each in commands for shell in _SHELLS for flag in ("-c", "-lc"))
    return {*commands, *wrapped}


def _all_inside(row: ConversationRow, paths: list[str]) -> bool:
    try:
        return all(inside_folder(row, path) for path in paths)
    except (KnownError, OSError, RuntimeError):
        return False


def _introduction(tx: Tx, context: TaskContext) -> str:
    task = context.task
    repository = context.repository
    lines = [f"- This is task {task.id}, on branch `{task.branch}`, to be merged into `{task.base}`."]
    if earlier := contexts_numbered(tx, task.project, task.built_on):
        lines.append(f"- It starts on top of the work of {', '.join(each.id for each in earlier)}.")
    if repository.folder:
        lines.append(f"- You start in the project's folder, `{repository.folder}`. Your worktree is {context.folder}.")
    if repository.setup:
        lines.append(f"- `{repository.setup}` has been run for you.")
    if repository.check:
        lines.append(
            f"- The project's check is `{repository.check}`. It needs no permission, nor does its test runner."
        )
    if context.project.rules.sandbox:
        lines.append(
            "- You run in a sandbox: you can write only to your worktree, /tmp and the package caches, and the"
            " person's home folder is hidden. git can read but not stage or commit; your changes are committed for"
            " you. If the sandbox blocks something that you need, name the path in your report."
        )
    if task.port:
        lines.append(f"- If you start a server, use ports {task.port} to {task.port + PORTS_A_TASK - 1}.")
    return "\n\n".join([_frame(), "\n".join(lines), *about_neighbours(tx, context)])
