"""The life of one data folder: its creation, rounds of work that each end in a kill, and an upgrade."""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import psutil

from tests.soak import invariants
from tests.soak.fork_server import next_format
from tests.soak.person import Person
from tests.soak.stage import PATIENCE, Stage, Violation, is_alive, kill, wait_for

_ENDS = ("finished", "cancelled")


@dataclass(frozen=True)
class Aim:
    victim: str
    moment: str
    patterns: tuple[str, ...] = ()  # for git's arguments, or a point in a script; with none, a timer picks the moment
    wish: str | None = None  # what the person must do for that moment to come


AIMS = (
    Aim("engine", "worktree creation", ("*worktree add*", "*read-tree --reset -u*"), "task"),
    Aim("engine", "merge", ("*merge --ff-only*",), "merge"),
    Aim("engine", "wake", ("point wake",), "task"),
    Aim("agent", "wake", ("point wake",), "task"),
    Aim("window", "random"),
    Aim("engine", "random"),
    Aim("agent", "random", wish="task"),
    Aim("engine", "merge", ("*-merged *", "*merge --ff-only*", "*/tasks/T*/head*", "*branch --delete*"), "merge"),
    Aim("engine", "commit of a worker's edits", ("*quarterdeck: commit*", "*/worktrees/* write-tree*"), "task"),
    Aim("engine", "check", ("point check",), "task"),
    Aim("engine", "turn", ("point worker", "point coordinator"), "say"),
    Aim("agent", "turn", ("point worker", "point coordinator"), "say"),
    Aim("engine", "memory write", ("*/memory/* update-index*", "*/memory/* commit *"), "memory"),
    Aim("engine", "wake", ("point wake",), "hook"),
    Aim("engine", "coordinator's checkout", ("*/desk/* reset *", "*/desk/* update-ref *", "*/desk/* clean *"), "base"),
    Aim("engine", "snapshot before removal", ("*/tasks/T*/saved-*",), "archive"),
    *[Aim("engine", "random")] * 4,
    *[Aim("agent", "random", wish="task"), Aim("window", "random")],
)


class Scenario:
    def __init__(self, folder, fork_server, seed):
        self._chance = random.Random(seed)
        self._stage = Stage(folder, fork_server, protocol=self._chance.choice([1, 2]))
        self._person = Person(self._stage, self._chance)
        self._usual_seconds = 1.0  # of a round that runs to its end
        self.kills = []

    def run(self, aims):
        """Raises Violation."""
        try:
            self._create()
            self._person.set_up()
            for aim in aims:
                for _ in range(3):  # the moment may not come, as when there is nothing to merge yet
                    if self._round(aim):
                        break
            self._upgrade()
            self._finish()
        finally:
            self._stage.close()

    def _count(self, victim, moment):
        self.kills.append((victim, moment))

    def _create(self):
        stage = self._stage
        stage.launch_engine()
        wait_for(stage.database.exists, "the database", 0.001)
        time.sleep(self._chance.uniform(0, 0.03))
        self._kill_engine(lambda: "creation of the database" if self._format() is None else "start")
        self._restart()

    def _upgrade(self):
        stage = self._stage
        if stage.window:  # it would start engines that know only today's format
            self._kill_window()
        self._kill_engine(lambda: "at rest")
        earlier, stage.upgrade = self._format(), next_format(stage.folder)
        for sign in (stage.home / "backups", stage.folder / "migrating"):
            stage.launch_engine()
            wait_for(lambda sign=sign: sign.exists() or self._format() != earlier, "the migration", 0.001)
            self._kill_engine(lambda: "migration" if self._format() == earlier else "start")
        self._restart()
        self._check()

    def _format(self):
        with suppress(sqlite3.OperationalError):
            return self._stage.rows("SELECT version_num FROM alembic_version")[0][0]
        return None

    def _round(self, aim):
        """Whether the kill was made."""
        stage, person, chance = self._stage, self._person, self._chance
        if aim.wish == "base" or chance.random() < 0.5:
            person.edit_checkout(commit=aim.wish == "base" or chance.random() < 0.3)
        if aim.victim == "window" and not stage.window:
            self._open_window(wait=chance.random() < 0.8)
        acts, before = person.plan(aim.wish), len(self.kills)
        if aim.patterns:
            when = chance.choice(["before", "after", "slow"])
            (stage.folder / "aim").write_text(f"{when} {chance.choice(aim.patterns)}\n")
        with ThreadPoolExecutor(len(acts) + 1) as threads:
            began, sent = time.monotonic(), [threads.submit(person.perform, act) for act in acts]
            still = threads.submit(lambda: [each.result() for each in sent] + [person.wait_until_still(PATIENCE)])
            due = began + chance.uniform(0, self._usual_seconds)
            try:
                wait_for(lambda: still.done() or self._has_come(aim, due), "the round to end")
                if still.done():
                    self._usual_seconds = (self._usual_seconds + time.monotonic() - began) / 2 * 0.9
                elif not aim.patterns:
                    self._usual_seconds *= 1.1
                self._strike(aim, at_rest=still.done())
            except BaseException:
                stage.close()  # or the threads would wait on
                raise
            still.result()
        if not is_alive(stage.engine):
            if "engine" not in dict(self.kills[before:]):
                raise Violation("the engine ended by itself")
            self._restart(again=not stage.window and chance.random() < 0.25)
            person.repeat_unanswered()
        self._check()
        if aim.victim == "window" and chance.random() < 0.5:  # it stays open through the kills that follow
            self._open_window(wait=True)
        return len(self.kills) > before

    def _has_come(self, aim, due):
        if aim.patterns:
            return (self._stage.folder / "held").exists()
        return time.monotonic() > due and (aim.victim != "agent" or self._stage.agents())

    def _strike(self, aim, *, at_rest):
        stage, held = self._stage, self._stage.folder / "held"
        (stage.folder / "aim").unlink(missing_ok=True)
        moment = "at rest" if at_rest else aim.moment
        if aim.patterns and not held.exists():
            return
        if aim.victim == "engine":
            self._kill_engine(lambda: moment)
        elif aim.victim == "window":
            self._kill_window(moment)
        else:
            agents = stage.agents()
            if aim.patterns:
                agents = [each for each in psutil.Process(int(held.read_text())).parents() if each in agents]
            if agents and kill(self._chance.choice(agents)):
                self._count("agent", moment)
        held.unlink(missing_ok=True)

    def _kill_engine(self, moment):
        if not kill(self._stage.engine):
            raise Violation(f"the engine ended by itself: {self._stage.output()[-300:]}")
        self._count("engine", moment())

    def _open_window(self, *, wait):
        stage = self._stage
        stage.open_window()
        wait_for(lambda: not wait or not is_alive(stage.window) or stage.window_is_up(), "the window", 0.05)

    def _kill_window(self, moment="at rest"):
        moment = moment if self._stage.window_is_up() else "start"
        self._stage.kill_window()
        self._count("window", moment)

    def _restart(self, *, again=False):
        if again:
            self._stage.launch_engine()
            time.sleep(self._chance.uniform(0, self._usual_seconds / 2))
            if kill(self._stage.engine):
                self._count("engine", "recovery from the last kill")
        self._stage.launch_engine()
        self._stage.await_engine()

    def _check(self):
        """A trigger, or the news of an agent's death, may set the project going again: a finding must last."""
        for _ in range(3):
            if not self._person.wait_until_still(PATIENCE):
                raise Violation("the engine ended by itself")
            before = self._stage.rows("SELECT max(seq) FROM events")
            found = [problem for check in invariants.ALL for problem in check(self._stage, self._person)]
            if not found:
                return
            time.sleep(2)
            if before == self._stage.rows("SELECT max(seq) FROM events"):
                break
        raise Violation("\n".join(found))

    def _finish(self):
        """With no more kills, answering and resuming must bring every task to its end."""
        person = self._person
        for _ in range(8):
            if not (acts := person.unblock()):
                break
            for act in acts:
                person.perform(act)
            person.wait_until_still(PATIENCE)
        if stuck := [f"{task['id']} is {task['state']}" for task in person.open_tasks() if task["state"] not in _ENDS]:
            raise Violation(f"resuming does not help: {', '.join(stuck)}")
        self._check()
