"""Builds the parts behind the task service."""

from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.core.core import Core
from quarterdeck.engine.evidence.checks import Checks
from quarterdeck.engine.evidence.overlap_watcher import OverlapWatcher
from quarterdeck.engine.evidence.together import Together
from quarterdeck.engine.following.lost_work import LostWork
from quarterdeck.engine.following.service import Following
from quarterdeck.engine.lifecycle.actions import TaskActions
from quarterdeck.engine.lifecycle.reviewing import Reviewing
from quarterdeck.engine.lifecycle.turn_policy import WorkerPolicy
from quarterdeck.engine.merging.approvals import Approvals
from quarterdeck.engine.merging.batches import Batches
from quarterdeck.engine.merging.forge_merges import ForgeMerges
from quarterdeck.engine.merging.queue import MergeQueue
from quarterdeck.engine.reviews.rounds import Rounds
from quarterdeck.engine.tasks.archive import Archive
from quarterdeck.engine.tasks.checkouts import Checkouts
from quarterdeck.engine.tasks.commands import TaskCommands
from quarterdeck.engine.tasks.jobs import TaskJobs
from quarterdeck.engine.tasks.previews import Previews
from quarterdeck.engine.tasks.queue import Queue
from quarterdeck.engine.tasks.worktrees import TaskWorktrees


class TaskParts:
    """Each part is given only those built before it."""

    def __init__(self, core: Core) -> None:
        self.jobs = TaskJobs(core)
        self.commands = TaskCommands(core)
        self.checkouts = Checkouts(core.home)
        self.folders = CheckFolders(core, self.commands, self.checkouts)
        self.worktrees = TaskWorktrees(core, self.commands)
        self.previews = Previews(core, self.worktrees, self.commands, self.checkouts)
        self.archive = Archive(core, self.worktrees, self.previews)
        self.queue = Queue(core)
        self.overlaps = OverlapWatcher(core)
        self.batches = Batches(core, self.worktrees, self.folders, self.commands)
        self.merges = MergeQueue(core, self.worktrees, self.batches, self.commands, self.jobs, self.archive)
        self.rounds = Rounds(self.merges.ask_by_rule)
        self.checks = Checks(
            core, self.worktrees, self.commands, self.folders, self.jobs, self.archive, self.rounds.after_check
        )
        self.together = Together(core, self.worktrees, self.folders, self.merges.ask_by_rule)
        self.approvals = Approvals(core, self.worktrees, self.checks, self.merges)
        self.forge_merges = ForgeMerges(core, self.merges, self.checks)
        self.following = Following(core, self.merges, LostWork(core.store, self.worktrees, self.checks))
        self.actions = TaskActions(
            core, self.worktrees, self.jobs, self.checks, self.merges, self.archive, self.previews
        )
        self.reviewing = Reviewing(core, self.worktrees)
        self.worker_policy = WorkerPolicy(core, self.worktrees, self.commands, self.jobs, self.checks)
