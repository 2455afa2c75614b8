"""What the person does, and their own record of what the engine acknowledged."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from quarterdeck.api import wire
from quarterdeck.domain.errors import KnownError
from tests.soak import over_http, scripts
from tests.soak.checkout import Checkout
from tests.soak.decisions import Decisions, files_of
from tests.soak.stage import Violation
from tests.support.triggers import SECRET

_CUT_OFF = ("DISCONNECTED", "NOT_RUNNING")
# The board moves between a look and a click, and a repeat may find its work done.
_FAIR_REFUSALS = (
    "OUTCOME_UNKNOWN",
    *("NOT_FINISHED", "NOTHING_TO_MERGE", "MERGE_CONFLICT", "MERGE_PREDECESSOR_FIRST", "MERGE_WITHDRAWN"),
    *("ALREADY_CLOSED", "NOTHING_TO_RESUME", "REQUEST_CLOSED", "LANDING_NOW", "TASK_ARCHIVED", "STILL_WORKING"),
    *("MOVED_ON", "MERGED_CHECK_FAILED", "CHECK_FAILED", "STOP_FIRST", "NOTHING_TO_UNDO", "ALREADY_LANDED"),
    "FILE_NOT_CHANGED",
)
_OBSTACLES = ("DISK_FULL", "CHECKOUT_DISK_FULL", "CHECKOUT_LOCKED", "GIT_FAILED")
_OPEN_AT_MOST = 5


@dataclass
class Act:
    method: str
    params: dict
    request_id: str = field(default_factory=wire.new_request_id)
    token: str | None = None  # of the device, if it goes through the web client


def _has_file(stage, task, path):
    return f'"{path}"' in stage.rows("SELECT paths FROM tasks WHERE conversation = ?", task["conversation"])[0][0]


class Person:
    def __init__(self, stage, chance):
        self.acknowledged = defaultdict(list)  # method -> (params, result)
        self.unanswered = []
        self.checkout = Checkout(stage.repository)
        self.decisions = Decisions(stage.repository)
        self.has_obstacle = False  # a full disk, a lock or their own git
        self._token = None
        self._on_the_web = False
        self._stage = stage
        self._chance = chance
        self._numbers = count(1)

    def set_up(self):
        """Only what the first release knows too."""
        pick = self._chance.choice
        with self._stage.connect() as client:
            client.command("agent.add", name="scripted", command=self._stage.agent.command())
            client.command("project.add", source=str(self._stage.repository))
            for name, source in (
                ("hook", {"kind": "webhook", "port": 0}),
                ("clock", {"kind": "schedule", "when": "* * * * *"}),
            ):
                secrets = {"webhook": SECRET} if name == "hook" else None
                client.command(
                    "trigger.save", project="shop", name=name, instruction="Look.", source=source, secrets=secrets
                )
        self._set(
            check="soak-check",
            setup=pick([None, "soak-point setup"]),
            merge_method=pick(["merge", "squash", "rebase"]),
            max_workers=pick([2, 4]),
            max_wakes=1000,
            max_trigger_wakes=1000,
        )

    def choose_rules(self, *, sandbox):
        self.decisions.by_rule = self._chance.random() < 0.25
        self._set(auto_merge=self.decisions.by_rule, test_report="report.xml", max_checks=self._chance.choice([1, 2]))
        if sandbox:
            self._set(sandbox_write=f"{self._stage.signs}\n{self._stage.agent.folder}", sandbox=True)

    def _set(self, **rules):
        with self._stage.connect() as client:
            for key, value in rules.items():
                client.command("project.set", project="shop", key=key, value=value)

    def use_the_web(self, wanted):
        """The device is paired once, and must stay so."""
        if wanted == self._on_the_web:
            return
        self._on_the_web = wanted
        with self._stage.connect() as client:
            if not wanted:
                client.command("web.stop")
                return
            client.command("web.start", settings={"port": 0})
            self._token = self._token or over_http.pair(client)

    def perform(self, act):
        """An act that gets no answer is kept, to be repeated under the same id as the window would."""
        self.decisions.sent(act)
        try:
            with self._stage.connect() as client:
                if act.method == "webhook":
                    result = over_http.call_hook(client, act)
                elif act.token:
                    result = over_http.submit(client, act)
                else:
                    result = client.command(act.method, request_id=act.request_id, **act.params)
        except KnownError as error:
            if error.code in _CUT_OFF:
                self.unanswered.append(act)
            elif error.code not in _FAIR_REFUSALS and not (self.has_obstacle and error.code in _OBSTACLES):
                raise Violation(f"{act.method} {act.params} was refused: {error.code} {error.params}") from None
        else:
            self.acknowledged[act.method].append((act.params, result))
            self.decisions.acknowledged(act, result)

    def repeat_unanswered(self):
        acts, self.unanswered = self.unanswered, []
        for act in acts:
            # The command line leaves repeating to the person. Only its answer says what `ready` took.
            if act.params.get("ready") or self._chance.random() < 0.7:
                self.perform(act)

    def say(self):
        text = f"Order {next(self._numbers)}, which {self._chance.choice(scripts.HABITS)}."
        return Act("coordinator.say", {"project": "shop", "text": text, "agent": "scripted"})

    def start_task(self, after=(), habit=None):
        brief = f"This one {habit or self._chance.choice(scripts.HABITS)}."
        spec = {"title": f"Chore {next(self._numbers)}", "brief": brief, "agent": "scripted", "after": list(after)}
        return Act("task.start", {"project": "shop", "spec": spec})

    def remember(self):
        number = next(self._numbers)
        return Act("memory.write", {"project": "shop", "path": f"notes/{number}.md", "text": f"Note {number}\n"})

    def unblock(self):
        """Answers what is asked, and resumes what a kill has stopped."""
        with self._stage.connect() as client:
            acts = [Act("answer", {"request": each["id"], "option": "allow"}) for each in client.query("inbox")]
        for card in (card for card in self.cards() if card["trouble"]):
            if card["task"]:
                acts.append(Act("task.resume", {"project": "shop", "task": card["task"]["id"]}))
            else:
                acts.append(Act("conversation.resume", {"conversation": card["id"]}))
        return acts

    def steer(self):
        """A message for each turn that is running."""
        running = [card for card in self.cards() if card["turn"] == "running"]
        return [self._follow_up(card["id"], now=True) for card in running]

    def _follow_up(self, conversation, **options):
        text = f"Follow-up {next(self._numbers)}."
        return Act("conversation.send", {"conversation": conversation, "text": text, **options})

    def plan(self, wish):
        """A few acts to be made at once. `wish` names one that the next kill needs."""
        chance = self._chance
        tasks = self.open_tasks()
        acts = [act for act in self.unblock() if chance.random() < 0.7]
        acts += self._decide(wish, tasks)
        if wish in ("say", "base") or not self.acknowledged["coordinator.say"]:
            acts.append(self.say())
        elif wish in ("train", "conflict") and not any(act.method == "task.approve" for act in acts):
            acts += [self.start_task(habit="conflicts" if wish == "conflict" else None) for _ in range(2)]
        elif wish == "task" or (not acts and len(tasks) < _OPEN_AT_MOST):
            after = [task["id"] for task in tasks[-1:] if chance.random() < 0.15]
            acts.append(self.start_task(after) if chance.random() < 0.6 else self.say())
        if wish == "hook" or chance.random() < 0.1:
            acts.append(Act("webhook", {"text": f"Event {next(self._numbers)}."}))
        if wish == "memory" or chance.random() < 0.1:
            acts.append(self.remember())
        if tasks and (wish == "archive" or len(tasks) > _OPEN_AT_MOST):
            acts.append(Act("task.archive", {"project": "shop", "task": tasks[0]["id"]}))
        elif tasks and chance.random() < 0.15:
            acts.append(self._follow_up(tasks[-1]["conversation"]))
        for act in acts:
            if self._on_the_web and over_http.form_of(act):
                act.token = self._token
        return acts

    def _decide(self, wish, tasks):
        """Merges, approves, withdraws an approval or goes back."""
        chance = self._chance
        undecided = [task for task in tasks if "approve" in task["actions"]]
        seen = [{"task": task["id"], "commit": task["evidence"]["commit"]} for task in undecided]
        approved = [task["id"] for task in tasks if task["approved"]]
        if wish == "rewind":
            return [self._go_back(task) for task in undecided if task["turns"]][-1:]
        if wish == "merge":
            return [Act("task.merge", {"project": "shop", **each}) for each in seen[:2]]
        if wish == "conflict" and sum(_has_file(self._stage, task, "shared.txt") for task in undecided) < 2:
            return []
        if wish == "web":
            return [Act("task.approve", {"project": "shop", "tasks": [each]}) for each in seen[:2]]
        if len(seen) > (1 if wish in ("train", "conflict") else 2):
            choice = {"ready": True} if wish != "conflict" and chance.random() < 0.3 else {"tasks": seen}
            return [Act("task.approve", {"project": "shop", **choice})]
        if approved and chance.random() < 0.5:
            return [Act("task.unapprove", {"project": "shop", "tasks": approved[:1]})]
        return []

    def _go_back(self, task):
        named = {"project": "shop", "task": task["id"]}
        files = sorted(files_of(self._stage.repository, task["id"], task["evidence"]["commit"]))
        if task["undoes"]:
            return Act("task.undo", named)
        if len(task["turns"]) > 1 or len(files) < 2:
            return Act("task.rewind", {**named, "turn": task["turns"][0]})
        return Act("task.discard", {**named, "path": files[0]})

    def cards(self):
        with self._stage.connect() as client:
            return client.query("conversation.list", project="shop")

    def tasks(self):
        tasks = [card["task"] for card in self.cards() if card["task"]]
        return sorted(tasks, key=lambda task: int(task["id"][1:]))

    def open_tasks(self):
        return [task for task in self.tasks() if task["state"] != "merged"]

    def wait_until_still(self, seconds):
        """False if the engine died first."""
        try:
            with self._stage.connect() as client:
                client.query("project.wait", project="shop", timeout=seconds)
        except KnownError as error:
            if error.code in _CUT_OFF:
                return False
            raise Violation(f"the project never came to rest: {error.in_english()}") from None
        return True
