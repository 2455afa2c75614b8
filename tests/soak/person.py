"""What the person does, and their own record of what the engine acknowledged."""

import http.client
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlsplit

from quarterdeck.api import wire
from quarterdeck.domain.errors import KnownError
from tests.soak import scripts
from tests.soak.stage import Violation
from tests.support.repositories import run_git, write_files
from tests.support.triggers import SECRET, signature

_CUT_OFF = ("DISCONNECTED", "NOT_RUNNING")
# The board moves between a look and a click, and a repeat may find its work done.
_FAIR_REFUSALS = (
    "OUTCOME_UNKNOWN",
    *("NOT_FINISHED", "NOTHING_TO_MERGE", "MERGE_CONFLICT", "MERGE_PREDECESSOR_FIRST", "MERGE_WITHDRAWN"),
    *("ALREADY_CLOSED", "NOTHING_TO_RESUME", "REQUEST_CLOSED", "LANDING_NOW", "TASK_ARCHIVED", "STILL_WORKING"),
)
_OPEN_AT_MOST = 4


@dataclass
class Act:
    method: str
    params: dict
    request_id: str = field(default_factory=wire.new_request_id)


def _call_hook(trigger, act):
    if trigger["problem"]:  # another program may have taken the port
        raise KnownError("api.DISCONNECTED")
    url, body = urlsplit(trigger["url"]), act.params["text"].encode()
    try:
        with closing(http.client.HTTPConnection(url.hostname, url.port)) as connection:
            connection.request(
                "POST", url.path, body, {"Idempotency-Key": act.request_id, "X-Hub-Signature-256": signature(body)}
            )
            status = connection.getresponse().status
    except (OSError, http.client.HTTPException):
        raise KnownError("api.DISCONNECTED") from None
    if status not in (200, 202):
        raise Violation(f"a webhook was answered with {status}")


class Person:
    def __init__(self, stage, chance):
        self.acknowledged = defaultdict(list)  # method -> (params, result)
        self.unanswered = []
        self.commits = []
        self.staged, self.in_folder = {}, {}
        self._stage = stage
        self._chance = chance
        self._numbers = count(1)

    def set_up(self):
        pick = self._chance.choice
        rules = {
            "check": scripts.CHECK,
            "setup": pick([None, "soak-point setup"]),
            "merge_method": pick(["merge", "squash", "rebase"]),
            "auto_merge": pick([False, False, True]),
            "max_workers": pick([2, 4]),
            "max_trigger_wakes": 1000,
        }
        with self._stage.connect() as client:
            client.command("agent.add", name="scripted", command=self._stage.agent.command())
            client.command("project.add", source=str(self._stage.repository))
            for key, value in rules.items():
                client.command("project.set", project="shop", key=key, value=value)
            for name, source in (
                ("hook", {"kind": "webhook", "port": 0}),
                ("clock", {"kind": "schedule", "when": "* * * * *"}),
            ):
                secrets = {"webhook": SECRET} if name == "hook" else None
                client.command(
                    "trigger.save", project="shop", name=name, instruction="Look.", source=source, secrets=secrets
                )

    def perform(self, act):
        """An act that gets no answer is kept, to be repeated under the same id as the window would."""
        try:
            with self._stage.connect() as client:
                if act.method == "webhook":
                    result = _call_hook(client.query("trigger.get", project="shop", trigger="hook"), act)
                else:
                    result = client.command(act.method, request_id=act.request_id, **act.params)
        except KnownError as error:
            if error.code in _CUT_OFF:
                self.unanswered.append(act)
            elif error.code not in _FAIR_REFUSALS:
                raise Violation(f"{act.method} {act.params} was refused: {error.in_english()}") from None
        else:
            self.acknowledged[act.method].append((act.params, result))

    def repeat_unanswered(self):
        acts, self.unanswered = self.unanswered, []
        for act in acts:
            if self._chance.random() < 0.7:  # the command line leaves repeating to the person
                self.perform(act)

    def say(self):
        text = f"Order {next(self._numbers)}, which {self._chance.choice(scripts.HABITS)}."
        return Act("coordinator.say", {"project": "shop", "text": text, "agent": "scripted"})

    def start_task(self, after=()):
        brief = f"This one {self._chance.choice(scripts.HABITS)}."
        spec = {"title": f"Chore {next(self._numbers)}", "brief": brief, "agent": "scripted", "after": list(after)}
        return Act("task.start", {"project": "shop", "spec": spec})

    def remember(self):
        number = next(self._numbers)
        return Act("memory.write", {"project": "shop", "path": f"notes/{number}.md", "text": f"Note {number}\n"})

    def unblock(self):
        """Answers what is asked, and resumes what a kill has stopped."""
        with self._stage.connect() as client:
            acts = [Act("answer", {"request": each["id"], "option": "allow"}) for each in client.query("inbox")]
            cards = client.query("conversation.list", project="shop")
        for card in (card for card in cards if card["trouble"]):
            if card["task"]:
                acts.append(Act("task.resume", {"project": "shop", "task": card["task"]["id"]}))
            else:
                acts.append(Act("conversation.resume", {"conversation": card["id"]}))
        return acts

    def plan(self, wish):
        """A few acts to be made at once. `wish` names one that the next kill needs."""
        chance, tasks = self._chance, self.open_tasks()
        finished = [task for task in tasks if task["state"] == "finished"]
        acts = [act for act in self.unblock() if chance.random() < 0.7]
        if wish == "merge" or len(finished) > 1:
            acts += [Act("task.merge", {"project": "shop", "task": task["id"]}) for task in finished[:2]]
        if wish in ("say", "base") or not self.acknowledged["coordinator.say"]:
            acts.append(self.say())
        elif wish == "task" or (not acts and len(tasks) < _OPEN_AT_MOST):
            after = [task["id"] for task in tasks[-1:] if chance.random() < 0.15]
            acts.append(self.start_task(after) if chance.random() < 0.5 else self.say())
        if wish == "hook" or chance.random() < 0.2:
            acts.append(Act("webhook", {"text": f"Event {next(self._numbers)}."}))
        if wish == "memory" or chance.random() < 0.2:
            acts.append(self.remember())
        if tasks and (wish == "archive" or len(tasks) > _OPEN_AT_MOST):
            acts.append(Act("task.archive", {"project": "shop", "task": tasks[0]["id"]}))
        elif tasks and chance.random() < 0.1:
            text = f"Follow-up {next(self._numbers)}."
            acts.append(Act("conversation.send", {"conversation": tasks[-1]["conversation"], "text": text}))
        return acts

    def open_tasks(self):
        with self._stage.connect() as client:
            cards = client.query("conversation.list", project="shop")
        tasks = [card["task"] for card in cards if card["task"]]
        return sorted((task for task in tasks if task["state"] != "merged"), key=lambda task: int(task["id"][1:]))

    def edit_checkout(self, *, commit):
        """Leaves a staged, an unstaged and an untracked edit there."""
        repository, number = self._stage.repository, next(self._numbers)
        if commit:
            write_files(repository, {"committed.txt": f"{number}\n"})
            run_git(repository, "commit", "--quiet", "-m", f"Mine {number}", "committed.txt")
            self.commits.append(run_git(repository, "rev-parse", "HEAD"))
        self.staged = {"staged.txt": f"Staged {number}"}
        write_files(repository, self.staged)
        run_git(repository, "add", "staged.txt")
        self.in_folder = dict.fromkeys(("staged.txt", "unstaged.txt", "untracked.txt"), f"Edit {number}")
        write_files(repository, self.in_folder)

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
