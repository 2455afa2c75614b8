"""The engine's real transactions on real SQLite, with no agent, no git and nothing in the background.

Whoever holds it takes the scheduler's place, and so chooses the order in which things happen.
"""

import asyncio
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import AsyncMock, patch

from quarterdeck.domain.approvals import SeenTask
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Repository
from quarterdeck.domain.tasks import Check, Evidence, Landing, PullRequest
from quarterdeck.engine.core.agents.records import save_agent
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.core.timings import Timings
from quarterdeck.engine.core.turns.transactions import begin_turn, end_turn
from quarterdeck.engine.engine import Engine
from quarterdeck.engine.evidence.checks import Gathered
from quarterdeck.engine.merging.refusals import WorkerCanFix, record_refusal
from quarterdeck.engine.tasks import transitions
from quarterdeck.engine.tasks.context import context_of
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.store.tables.projects import ProjectRow

PROJECT = "shop"
# The repository does not exist, and a pull request has no comments.
_PAST_THE_GUARDS = ("ROLLED_BACK", "REPOSITORY_GONE", "NOTHING_TO_SEND")


class Books:
    def __init__(self, rules):
        self._folder = tempfile.TemporaryDirectory()
        self._runner = asyncio.Runner()
        self.store = self.run(Store.open(Path(self._folder.name)))
        self.engine = self.run(self._build_engine())
        self.run(self.engine.core.jobs.close())  # from here on every job is cancelled before it begins
        self.write(lambda tx: self._fill(tx, rules))

    async def _build_engine(self):
        engine = Engine(Core(self.store, None, Timings()))
        engine.tasks._parts.following.look = AsyncMock()  # there is no repository to look at
        return engine

    @staticmethod
    def _fill(tx, rules):
        save_agent(tx, "agent", ["agent"], {}, None)
        repository = Repository(name=PROJECT, path="/nowhere", base="main", check="check", run="run")
        tx.insert(ProjectRow(id=PROJECT, name=PROJECT, repositories=[repository], rules=rules))

    def close(self):
        self.run(self.store.close())
        self._runner.close()
        self._folder.cleanup()

    def run(self, work):
        return self._runner.run(work)

    def attempt(self, work):
        """False if it is refused."""
        with suppress(KnownError):
            self.run(work)
            return True
        return False

    def read(self, query):
        return self.run(self.store.read(query))

    def write(self, change):
        return self.run(self.store.write(change))

    def advance_queue(self):
        self.run(self.engine.tasks._parts.queue._advance(PROJECT))

    def begin_turn(self, conversation):
        def begin(tx):
            claim = begin_turn(tx, self.engine.core.hooks, conversation)
            if claim and claim.row.kind == "worker":
                task = context_of(tx, conversation).task
                task.start, task.head = task.start or "start", task.head or "start"
                task.origin = task.origin or "start"
                task.worktree = claim.row.folder
            return claim

        return self.write(begin)

    def end_turn(self, conversation, outcome, *, answered):
        def end(tx):
            if answered:
                Transcript(tx, conversation).add("agent", "An answer")
            end_turn(tx, self.engine.core.hooks, conversation, outcome)

        self.write(end)

    def end_check(self, conversation, *, files, passed):
        def record(tx):
            head = f"commit-{tx.now}"
            found = Gathered("main", "start", Evidence(commit=head, base_commit="base", files=files), [], "tree")
            found.compared.check = Check(passed=passed, commit=head, command="check") if files else None
            self.engine.tasks._parts.checks._record(tx, context_of(tx, conversation), found)

        self.write(record)

    def phase(self, conversation):
        return self.read(lambda tx: context_of(tx, conversation).task.phase)

    def act(self, action, caller, task):
        """Returns the refusal, if there is one."""
        tasks = self.engine.tasks
        pulls = self.engine.pulls
        named = (caller, PROJECT, task.id)
        going_back = self.engine.going_back
        services = {
            "message": lambda: tasks.message(*named, "More"),
            "merge": lambda: self.store.write(ask_for_merge),
            "send-findings": lambda: tasks.send_findings(*named, []),
            "approve": lambda: refusing(tasks.approve(caller, PROJECT, [SeenTask(task=task.id)])),
            "unapprove": lambda: refusing(tasks.unapprove(caller, PROJECT, [task.id])),
            "ask-review": lambda: self.engine.reviews.ask(*named, None),
            "send-review": lambda: self.engine.reviews.send_to_worker(*named),
            "try": lambda: tasks.preview(PROJECT, task.id, running=True),
            "rewind": lambda: going_back.rewind(*named, max(task.turns, default=1)),
            "discard": lambda: up_to_the_worktree(going_back.discard(*named, "cart.py")),
            "undo": lambda: going_back.undo(*named),
            "pr-open": lambda: pulls.open(*named),
            "pr-push": lambda: pulls.push(*named),
            "pr-send": lambda: pulls.send_feedback(*named),
            "unarchive": lambda: tasks.archive(*named, archived=False),
        }

        async def refusing(call):
            with patch.object(tasks._parts.worktrees, "is_edited", return_value=False):
                for each in (await call).refused:
                    raise each.reason.to_error()

        async def up_to_the_worktree(call):
            with patch.object(tasks._parts.worktrees, "make", side_effect=KnownError("tests.ROLLED_BACK")):
                await call

        def ask_for_merge(tx):
            context = context_of(tx, task.conversation)
            self.engine.tasks._parts.merges.enqueue(tx, caller, context, context.task.head, None)

        try:
            self.run(services[action]() if action in services else getattr(tasks, action)(*named))
        except KnownError as error:
            return error
        return None

    def would_take(self, action, caller, task):
        """Whether the real service gets past the task's state: to a write, which is rolled back, or to git."""
        write = self.store.write

        def then_roll_back(change):
            def attempt(tx):
                for each in getattr(change(tx), "refused", []):
                    raise each.reason.to_error()
                raise KnownError("tests.ROLLED_BACK")

            return write(attempt)

        no_programs = patch("asyncio.create_subprocess_exec", side_effect=KnownError("tests.ROLLED_BACK"))
        with patch.object(self.store, "write", then_roll_back), no_programs:
            return self.act(action, caller, task).code in _PAST_THE_GUARDS

    def set_pull_request(self, conversation, state):
        def record(tx):
            context_of(tx, conversation).task.pull_request = PullRequest(number=1, url="", state=state)

        self.write(record)

    def put_away(self, conversation):
        def record(tx):
            context = context_of(tx, conversation)
            context.worker.archived = True
            context.task.worktree = None

        self.write(record)

    def revert(self, conversation):
        def record(tx):
            context = context_of(tx, conversation)
            transitions.reverted(context.task, start="undone", head="offered-again")
            context.worker.held = True

        self.write(record)

    def end_merge(self, conversation, *, conflict):
        def record(tx):
            context = context_of(tx, conversation)
            if conflict:
                refusal = WorkerCanFix(KnownError("repos.MERGE_CONFLICT", files="a"), "tip")
                record_refusal(tx, context, refusal, "")
            else:
                landing = Landing(before="base", after="merged", head=context.task.head)
                self.engine.tasks._parts.merges.record_landing(tx, context, landing)

        self.write(record)
