"""A worker's turns."""

import asyncio
import logging
import shlex
from functools import cache

from quarterdeck.agents.session import Access
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Permissions
from quarterdeck.domain.updates import PermissionAsk
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.requests.transactions import expire_requests
from quarterdeck.engine.core.turn_policy import Outcome, SessionSettings, TurnPolicy, Verdict, inside_folder
from quarterdeck.engine.core.turns.messages import messages_in
from quarterdeck.engine.core.turns.recap import recap_of
from quarterdeck.engine.tasks.admission import admit, free_slots
from quarterdeck.engine.tasks.checks import Checks
from quarterdeck.engine.tasks.context import TaskContext, case_of, cases_numbered, landed_heads
from quarterdeck.engine.tasks.ports import PORTS_A_TASK
from quarterdeck.engine.tasks.queue import stopped_by_person
from quarterdeck.engine.tasks.reports import report
from quarterdeck.engine.tasks.workshop import Workshop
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
    def __init__(self, core: Core, workshop: Workshop, checks: Checks) -> None:
        self._store = core.store
        self._workshop = workshop
        self._checks = checks

    def session_settings(self, tx: Tx, row: ConversationRow) -> SessionSettings:
        return SessionSettings(_ACCESS[tx.project(row.project).rules.permissions], own_tools=True, persons_tools=True)

    def may_start(self, tx: Tx, row: ConversationRow) -> bool:
        project = tx.project(row.project)
        return free_slots(tx, project) > 0 and row.id in (case.conversation for case in admit(tx, project).admitted)

    def started(self, tx: Tx, row: ConversationRow) -> None:
        task = case_of(tx, row.id).task
        sending = messages_in(tx, row.id, "sending")
        if any(message.role == "user" for message in sending):
            task.returns = 0
        if not (row.introduced or row.recap or any(message.text == task.brief for message in sending)):
            row.recap = recap_of(f"Instruction: {task.brief}")  # cancelled before its brief was sent
        task.phase, task.turn_began = "working", tx.now
        task.waiting, task.urged, task.question = None, False, None
        if task.evidence:
            task.evidence = task.evidence.model_copy(update={"stale": True})
        expire_requests(tx, row.id, questions=True)

    async def before_turn(self, row: ConversationRow) -> None:
        await self._workshop.interrupt(row.id)
        case = await self._workshop.prepare(row.id)
        if case.task.take_in:
            await self._workshop.take_in_base(case, await self._store.read(lambda tx: landed_heads(tx, case)))

    async def preface(self, row: ConversationRow) -> str:
        return "" if row.introduced else await self._store.read(lambda tx: _introduction(tx, case_of(tx, row.id)))

    async def after_turn(self, row: ConversationRow, outcome: Outcome) -> None:
        case = await self._workshop.case(row.id)
        if outcome.trouble and outcome.trouble.reason.code.startswith("SETUP_"):
            outcome.details = await self._workshop.excerpt(case, "setup")
        # After a whole turn the check commits, and says so if it cannot.
        elif case.task.set_up and (not outcome.completed or case.task.question is not None):
            try:
                await self._workshop.save(case, head=await self._workshop.commit(case))
            except KnownError as error:
                log.warning("%s stays uncommitted: %s", case.id, error.in_english())

    def ended(self, tx: Tx, row: ConversationRow, message: MessageRow, outcome: Outcome) -> None:
        case = case_of(tx, row.id)
        task = case.task
        if task.phase != "working":  # cancelled or merged elsewhere meanwhile
            row.trouble = None
            for unsent in messages_in(tx, row.id, "unsent"):  # what is queued came after that, and still goes
                unsent.state = "done"
        elif outcome.stopped:
            row.trouble = stopped_by_person() if row.held else None
        elif outcome.trouble:
            # A restart or a usage limit is for the person; the coordinator could only make it worse.
            if outcome.trouble.kind == "failed":
                report(tx, case, outcome.trouble.reason, outcome.details)
        elif task.question is not None:
            task.phase = "asking"
        else:
            task.unreported = True
            self._checks.ask_for(tx, case)

    async def after_late_output(self, row: ConversationRow) -> None:
        await self._checks.recheck_if_edited(await self._workshop.case(row.id), by_worker=True)

    async def judge(self, row: ConversationRow, ask: PermissionAsk) -> Verdict:
        case = await self._workshop.case(row.id)
        if case.project.rules.permissions == "trust":
            return "allow"
        if ask.command is not None:
            return "allow" if ask.command.strip() in _own_commands(case) else "ask"
        inside = ask.kind in _FILE_KINDS and ask.paths and await asyncio.to_thread(_all_inside, row, ask.paths)
        return "allow" if inside else "ask"


def _own_commands(case: TaskContext) -> set[str]:
    """Exactly these: a longer command that begins with one is another command."""
    commands = [command.strip() for command in (case.repository.setup, case.repository.check) if command]
    commands += [f"cd {shlex.quote(str(case.folder))} && {command}" for command in commands]
    wrapped = (shlex.join([shell, flag, each]) for each in commands for shell in _SHELLS for flag in ("-c", "-lc"))
    return {*commands, *wrapped}


def _all_inside(row: ConversationRow, paths: list[str]) -> bool:
    try:
        return all(inside_folder(row, path) for path in paths)
    except (KnownError, OSError, RuntimeError):
        return False


def _introduction(tx: Tx, case: TaskContext) -> str:
    task, repository = case.task, case.repository
    lines = [f"- This is task {task.id}, on branch `{task.branch}`, to be merged into `{task.base}`."]
    if earlier := cases_numbered(tx, task.project, task.built_on):
        lines.append(f"- It starts on top of the work of {', '.join(each.id for each in earlier)}.")
    if repository.setup:
        lines.append(f"- `{repository.setup}` has been run for you.")
    if repository.check:
        lines.append(f"- The project's check is `{repository.check}`. Typed exactly so, it needs no permission.")
    if task.port:
        lines.append(f"- If you start a server, use ports {task.port} to {task.port + PORTS_A_TASK - 1}.")
    return "\n\n".join([_frame(), "\n".join(lines)])
