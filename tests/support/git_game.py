"""Plays tasks through the engine with `git_players`, and holds each landing to what the person was shown."""

import shlex
from pathlib import Path
from random import Random

from quarterdeck.api.methods.tasks import ArchiveTask, GetDiff, MergeTask
from quarterdeck.domain.errors import KnownError
from tests.support.git_players import FILES, Person, Worker, marks_in, marks_in_folder, marks_in_history, stashes
from tests.support.repositories import run_git
from tests.support.tasks import Crew, rule

METHODS = ("merge", "squash", "rebase")


def _changed_lines(patch):
    lines = patch.splitlines()
    return sorted(line for line in lines if line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- ")))


class Game:
    """One repository, in which tasks are played one after another."""

    def __init__(self, deck, seed):
        self.deck = deck
        self.crew = Crew(deck)
        self.seed = seed
        self.random = Random(seed)
        self.story = []
        self.worker = Worker(self.random, self.story)
        self.person = Person(self.random, self.story, deck.repository)
        self.landings = 0
        self._written = set()  # what the worker had at the end of any turn
        self._worktrees = []
        self._checked = deck.folder / "checked-trees"

    async def play(self, tasks):
        await self.deck.add_project(FILES, check=self._recording_check(), merge_method=METHODS[self.seed % 3])
        try:
            for _ in range(tasks):
                await self._play_task()
        except BaseException as error:
            error.add_note("\n  ".join([f"Seed {self.seed}, landing by {METHODS[self.seed % 3]}:", *self.story]))
            raise

    def _recording_check(self):
        """Passes, and records the tree of all that is in its folder, ignored or not."""
        index = shlex.quote(str(self.deck.folder / "index"))
        record = f"git write-tree >> {shlex.quote(str(self._checked))}"
        return f"export GIT_INDEX_FILE={index}.$$; git read-tree HEAD && git add --all --force && {record}"

    async def _play_task(self):
        self.person.play("commit")
        gate = f"gate-{len(self.story)}"
        task = await self.crew.start(f"Task {len(self._worktrees)}", {"gate": gate})
        await self.crew.at_gate(gate)
        self._worktrees.append(Path((await self.crew.get(task)).worktree))
        self.worker.begin(self._worktrees[-1])
        await self._play_turn(gate)
        if self.random.random() < 0.5:
            gate = f"gate-{len(self.story)}"
            self.crew.script(rule(gate, {"gate": gate}, times=1))
            await self.deck.send(task.conversation, gate, wait=False)
            await self.crew.at_gate(gate)
            await self._play_turn(gate)
        persons = self.person.holdings()
        task = await self.crew.get(task)
        if task.state == "finished" and task.has_changes:
            await self._land(task)
        elif task.state not in ("finished", "accepted"):
            card = await self.crew.card(task)
            self.story.append(f"stopped: {card.trouble}")
            assert card.trouble is not None, "a task stopped and did not say why"
        await self._archive(task)
        assert self.person.holdings() == persons, "the person's work changed"
        assert not self._written - self._findable(), "work was lost"

    async def _play_turn(self, gate):
        self.person.play_some(0, 1)
        self.worker.play_some(2, 5)
        self.worker.play("add")
        self._written |= self.worker.holdings()
        self.story.append("the turn ends")
        self.deck.agent.open_gate(gate)
        await self.deck.settle()
        assert not self._written - self._findable(), "work was lost"
        self.person.play_some(0, 2)

    async def _land(self, task):
        root = self.deck.repository
        files = (await self.crew.call(GetDiff, task)).files
        shown = {file.path: _changed_lines(file.patch or "") for file in files}
        before = run_git(root, "rev-parse", "main")
        status = run_git(root, "status", "--porcelain")
        self.story.append("the person merges")
        await self.crew.call(MergeTask, task)
        await self.deck.settle()
        self.landings += 1

        paths = run_git(root, "diff", "--name-only", "--no-renames", before, "main").splitlines()
        gained = {path: _changed_lines(run_git(root, "diff", before, "main", "--", path)) for path in paths}
        assert gained == shown, "the base did not gain the diff that was shown"
        marks = marks_in(str(shown))
        assert not {mark for mark in marks if mark.startswith("person")}, "the person's work passed for the worker's"
        assert run_git(root, "rev-parse", "main^{tree}") in self._checked.read_text(), "the base's tree was not checked"
        assert run_git(root, "merge-base", before, "main") == before, "the base was rewritten"
        unseen = marks_in_history(root, "main") - marks_in_history(root, before) - marks
        assert not unseen, "the base's history gained what was not shown"
        assert run_git(root, "status", "--porcelain") == status, "the person's checkout changed"

    async def _archive(self, task):
        try:
            await self.crew.call(ArchiveTask, task)
        except KnownError as error:
            self.story.append(f"not archived: {error.code}")
        await self.deck.settle()

    def _findable(self):
        """Under a ref, in the stash or in a worktree. A reflog does not count, since it expires."""
        root = self.deck.repository
        return marks_in_history(root, "--all", *stashes(root)).union(*map(marks_in_folder, self._worktrees))
