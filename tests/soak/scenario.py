"""The life of one data folder: its creation, rounds of work that each end in a kill, and an upgrade."""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil

from quarterdeck.domain.errors import KnownError
from tests.soak import faults, invariants
from tests.soak.fork_server import next_format
from tests.soak.person import Person
from tests.soak.stage import PATIENCE, Stage, Violation, folder_of, is_alive, kill, wait_for

_ENDS = ("finished", "cancelled")
_FAULT_SECONDS = 2  # the longest that a disk stays full or a lock stale
_FURTHER_KILLS = (0, 0, 1, 2, 4, 6, 8, 10)  # before the project has come to rest again


class Scenario:
    def __init__(self, folder, fork_server, seed, *, release=None, sandbox=False):
        """With `release`, a fork server, the data folder is one that the first release was killed in."""
        self._chance = random.Random(seed)
        pick = self._chance.choice
        self._stage = Stage(folder, fork_server, protocol=pick([1, 2]), steering=pick([True, True, False]))
        self._person = Person(self._stage, self._chance)
        self._release = release
        self._sandbox = sandbox
        self._usual_seconds = 1.0  # of a round that runs to its end
        self.kills = []
        self.faults = []
        self.history = []  # both, in order

    def run(self, aims):
        """Raises Violation."""
        try:
            if self._release:
                self._inherit()
            else:
                self._create()
                self._person.set_up()
            self._person.choose_rules(sandbox=self._sandbox)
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
        self.history.append((victim, moment))

    def _inherit(self):
        stage = self._stage
        person = self._person
        todays = stage.fork_server
        stage.fork_server = self._release
        self._restart()
        person.set_up()
        for act in (person.say(), person.start_task(habit="commits"), person.remember()):
            person.perform(act)
        person.wait_until_still(PATIENCE)
        person.perform(person.start_task(habit="edits"))
        time.sleep(self._chance.uniform(0, 0.5))
        kill(stage.engine)
        for process in stage.processes():  # so that none of its checks is taken for one of today's
            kill(process)
        stage.released_commits = {head for (head,) in stage.rows("SELECT head FROM tasks")}
        checks = stage.signs / "checks"  # it checked in the worker's folder
        checks.write_text("".join(line for line in checks.read_text().splitlines(True) if line.startswith("passed")))
        stage.fork_server = todays
        earlier = self._format()
        while self._format() == earlier and len(self.kills) < 6:
            stage.launch_engine()
            wait_for(lambda: any(stage.home.glob("backups/before-upgrade*")), "the migration", 0.001)
            time.sleep(self._chance.uniform(0, 0.15) * len(self.kills))
            self._kill_engine(lambda: "migration from the release" if self._format() == earlier else "start")
        self._restart()
        self._check()

    def _create(self):
        stage = self._stage
        stage.launch_engine()
        wait_for(stage.database.exists, "the database", 0.001)
        time.sleep(self._chance.uniform(0, 0.03))
        self._kill_engine(lambda: "creation of the database" if self._format() is None else "start")
        self._restart()

    def _upgrade(self):
        stage = self._stage
        self._person.use_the_web(False)
        if stage.window:  # it would start engines that know only today's format
            self._kill_window()
        self._kill_engine(lambda: "at rest")
        earlier, stage.upgrade = self._format(), next_format(stage.folder)
        for sign in (stage.home / "backups" / f"before-upgrade-from-{earlier}.db", stage.folder / "migrating"):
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
        """Whether the moment came."""
        stage = self._stage
        person = self._person
        chance = self._chance
        self._prepare(aim)
        acts = person.plan(aim.wish)
        before = len(self.history)
        if aim.patterns:
            when = "pause" if aim.meanwhile else chance.choice(["before", "after", "slow"])
            (stage.signs / "aim").write_text(f"{when} {chance.choice(aim.patterns)}\n")
        with ThreadPoolExecutor(len(acts) + 8) as threads:
            began = time.monotonic()
            sent = [threads.submit(person.perform, act) for act in acts]
            still = threads.submit(lambda: [each.result() for each in sent] + [person.wait_until_still(PATIENCE)])
            due = began + chance.uniform(0, self._usual_seconds / (8 if aim.wish in ("web", "rewind") else 1))
            try:
                wait_for(lambda: still.done() or self._has_come(aim, due), "the round to end", 0.01)
                if still.done():
                    self._usual_seconds = (self._usual_seconds + time.monotonic() - began) / 2 * 0.9
                elif not aim.patterns:
                    self._usual_seconds *= 1.1
                (stage.signs / "aim").unlink(missing_ok=True)
                if not aim.patterns or (stage.signs / "held").exists():
                    self._strike(aim, still, threads)
                (stage.signs / "held").unlink(missing_ok=True)
            except BaseException:
                stage.close()  # or the threads would wait on
                raise
            still.result()
        if not is_alive(stage.engine):
            if "engine" not in dict(self.history[before:]):
                raise Violation("the engine ended by itself")
            self._restart(further_kills=0 if stage.window else chance.choice(_FURTHER_KILLS))
        if aim.wish == "web":
            wait_for(self._web_process, "the web client to come back", 0.1)
        person.repeat_unanswered()
        self._check()
        person.has_obstacle = False
        return len(self.history) > before

    def _prepare(self, aim):
        checkout = self._person.checkout
        chance = self._chance
        if aim.wish == "base" or aim.meanwhile == "amend" or chance.random() < 0.1:
            checkout.commit()
        if chance.random() < 0.4:
            checkout.edit()
        self._person.use_the_web(aim.wish == "web")
        if aim.victim == "window" and not self._stage.window:
            self._open_window(wait=chance.random() < 0.8)
        elif self._stage.window and chance.random() < 0.4:
            self._kill_window()

    def _has_come(self, aim, due):
        if aim.patterns:
            return (self._stage.signs / "held").exists()
        return time.monotonic() > due and (aim.victim != "agent" or self._stage.agents())

    def _strike(self, aim, still, threads):
        stage = self._stage
        moment = "at rest" if still.done() else aim.moment
        if aim.meanwhile == "steering":
            sent = [threads.submit(self._person.perform, act) for act in self._person.steer()]
            time.sleep(self._chance.uniform(0, 0.08))
            self._kill(aim, moment)
            (stage.signs / "held").unlink()
            for each in sent:
                each.result()
        elif aim.meanwhile:
            self.faults.append((aim.meanwhile, moment))
            self.history.append((aim.meanwhile, moment))
            self._person.has_obstacle = True
            with self._fault(aim.meanwhile):
                (stage.signs / "held").unlink(missing_ok=True)
                with suppress(TimeoutError):
                    still.result(self._chance.uniform(0, _FAULT_SECONDS))
                if self._chance.random() < 0.4:
                    self._kill_engine(lambda: f"after the fault: {aim.meanwhile}")
        else:
            self._kill(aim, moment)

    @contextmanager
    def _fault(self, name):
        if lasting := {"full disk": faults.full_disk, "stale lock": faults.stale_lock}.get(name):
            with lasting(self._stage, self._chance):
                yield
        else:
            getattr(self._person.checkout, name)()
            yield

    def _kill(self, aim, moment):
        stage = self._stage
        if aim.victim == "engine":
            self._kill_engine(lambda: moment)
        elif aim.victim == "window":
            self._kill_window(moment)
            if self._chance.random() < 0.3:  # it stays open through the kills that follow
                self._open_window(wait=True)
        elif aim.victim == "web":
            if kill(self._web_process()):
                self._count("web", moment)
        else:
            agents = stage.agents()
            if aim.patterns:
                folder = (stage.signs / "held").read_text().strip()
                agents = [each for each in agents if folder_of(each) == folder]
            if agents and kill(self._chance.choice(agents)):
                self._count("agent", moment)

    def _web_process(self):
        with suppress(KnownError, psutil.Error), self._stage.connect() as client:
            pid = client.query("web.status")["pid"]
            if pid and is_alive(process := psutil.Process(pid)):
                return process
        return None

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

    def _restart(self, *, further_kills=0):
        stage = self._stage
        for _ in range(further_kills):
            stage.launch_engine()
            moment = self._chance.choice(["start", *["recovery from the last kill", "resumed work"] * 2])
            if moment != "start":
                stage.await_engine()
            if moment == "resumed work":
                for act in self._person.unblock():
                    self._person.perform(act)
            time.sleep(self._chance.uniform(0, min(self._usual_seconds / 4, 0.3)))
            if kill(stage.engine):
                self._count("engine", moment)
        stage.launch_engine()
        stage.await_engine()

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
