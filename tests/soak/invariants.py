"""What must hold once the project has come to rest. Each function yields what it finds wrong.

The evidence comes from outside the engine: the person's record, the agents' own logs, git and the process table.
"""

import json
import re
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from tests.soak import landings
from tests.soak.scripts import WAKE
from tests.soak.stage import folder_of
from tests.support.repositories import run_git

_TIDYING_SECONDS = 30  # ending a tree takes a moment, and the project counts as at rest meanwhile


def messages_are_there_once(stage, person):
    saved = Counter(text for (text,) in stage.rows("SELECT text FROM messages WHERE role = 'user'"))
    query = (
        "SELECT text FROM entries WHERE role = 'user' UNION ALL "
        "SELECT text FROM messages WHERE role = 'user' AND state = 'queued' AND position IS NULL"
    )
    shown = Counter(text for (text,) in stage.rows(query))
    sent = person.acknowledged["coordinator.say"] + person.acknowledged["conversation.send"]
    for text in {*saved, *(params["text"] for params, _ in sent)}:
        if (saved[text], shown[text]) != (1, 1):
            yield f"the message {text!r} is stored {saved[text]} times and shown {shown[text]} times"
    steered = stage.agent.results("steered")
    heard = "\n".join(stage.agent.prompts() + steered)
    query = "SELECT text FROM messages WHERE role = 'user' AND steering = 'steered'"
    yield from (
        f"{text!r} counts as steered, but no turn took it" for (text,) in stage.rows(query) if text not in steered
    )
    query = "SELECT text FROM messages WHERE role = 'user' AND state = 'done' AND stop_reason = 'end_turn'"
    yield from (
        f"the message {text!r} is done, but no agent got it" for (text,) in stage.rows(query) if text not in heard
    )


def tasks_are_there_once(stage, person):
    titles = Counter(title for (title,) in stage.rows("SELECT title FROM conversations WHERE kind = 'worker'"))
    started = {params["spec"]["title"] for params, _ in person.acknowledged["task.start"]}
    started.update(re.findall(r"Order \d+", "\n".join(stage.agent.results("mcp"))))
    yield from (
        f"the task {title!r} is there {titles[title]} times" for title in {*started, *titles} if titles[title] != 1
    )


def memory_writes_are_there_once(stage, person):
    notes = {params["path"]: params["text"] for params, _ in person.acknowledged["memory.write"]}
    for name in re.findall(r"Saved orders/(\S+)\.md", "\n".join(stage.agent.results("mcp"))):
        notes[f"orders/{name}.md"] = f"{name}\n"
    if not notes:
        return
    (folder,) = (stage.home / "memory").iterdir()
    commits = Counter(run_git(folder, "log", "--format=", "--name-only").split())
    for path, text in notes.items():
        if not (folder / path).exists() or (folder / path).read_text() != text or commits[path] != 1:
            yield f"the memory file {path} is missing, wrong or in {commits[path]} commits"


def webhooks_are_there_once(stage, person):
    events = Counter(re.findall(r"Event \d+\.", str(stage.rows("SELECT text FROM results"))))
    held = Counter(text for (text,) in stage.rows("SELECT text FROM firings WHERE state = 'held'"))
    for text in {*events, *(params["text"] for params, _ in person.acknowledged["webhook"])}:
        if (times := events[text] + held[text]) != 1:
            yield f"the webhook {text!r} is there {times} times"


def results_reach_the_coordinator(stage, person):
    wakes = "\n".join(prompt for prompt in stage.agent.prompts() if WAKE in prompt)
    turns = (turn["user"] for session in stage.agent.sessions() for turn in session["turns"])
    finished_wakes = "\n".join(text for text in turns if WAKE in text)
    results = stage.rows("SELECT text, delivered FROM results")
    blocked = stage.rows(
        "SELECT 1 FROM projects AS p JOIN conversations AS c ON c.id = p.coordinator"
        " WHERE p.paused IS NOT NULL OR c.trouble ->> 'kind' = 'failed'"
    )
    alike = Counter(text for text, _ in results)
    for text, delivered in results:
        name = text.partition("\n")[0]
        if delivered and text not in finished_wakes:
            yield f"the result {name!r} counts as delivered, but no finished turn carried it"
        if not delivered and not blocked:
            yield f"the result {name!r} is undelivered, and nothing holds the coordinator back"
        if wakes.count(f"\n\n{text}\n\n") > alike[text]:  # a repeat has its mark between the blank line and the text
            yield f"the result {name!r} was repeated without being marked"
    query = """
        SELECT t.number, (SELECT text FROM entries WHERE conversation = c.id AND role = 'agent' ORDER BY position DESC)
        FROM tasks AS t JOIN conversations AS c ON c.id = t.conversation
        WHERE t.phase IN ('finished', 'merged') AND NOT c.archived
    """
    for number, answer in stage.rows(query):
        is_news = not answer.startswith("Resolved")  # the engine alone sees to an approved task's conflict
        if is_news and not any(text.startswith(f"T{number} ") and answer in text for text in alike):
            yield f"T{number} ended with {answer!r}, and there is no result that says so"


def work_is_reachable(stage, person):
    ledger = [line.split() for line in (stage.signs / "ledger").read_text().splitlines()]
    reachable = set(run_git(stage.repository, "rev-list", "--glob=refs/*", "--objects").split())
    in_worktrees = {f"work/{path.name}" for path in stage.home.glob("worktrees/*/*/work/*")}
    yield from (f"a worker's {kind} {name} is lost" for kind, name in ledger if name not in reachable | in_worktrees)
    on_base = set(run_git(stage.repository, "rev-list", "main").split())
    yield from (f"the person's commit {commit} has left the base" for commit in set(person.checkout.commits) - on_base)
    yield from (f"the amended commit {commit} is back" for commit in on_base.intersection(person.checkout.replaced))
    for _, task in person.acknowledged["task.merge"]:
        if task["merge_commit"] and task["merge_commit"] not in on_base:
            yield f"the acknowledged merge of {task['id']} is not on the base"
    landed = run_git(stage.repository, "ls-tree", "-r", "--name-only", "main").split()
    for number, phase, paths in stage.rows("SELECT number, phase, paths FROM tasks"):
        edits = {path for path in json.loads(paths) if path.startswith("work/")}
        if edits and phase in ("finished", "merged") and (phase == "merged") != edits.issubset(landed):
            yield f"T{number} is {phase}, and the base says otherwise"
    if "left-by-check" in landed:
        yield "a file that the check left has been merged"
    trees = run_git(stage.repository, "log", "--first-parent", "--format=%T", "main").split()
    if len(set(trees)) != len(trees):
        yield "the base has a commit that changes nothing, as if a task had landed twice"


def the_persons_edits_survive(stage, person):
    checkout = person.checkout
    if run_git(stage.repository, "show", "main:committed.txt") != checkout.committed.strip():
        yield "what the person committed has changed"
    for name, commit in checkout.branches.items():
        if run_git(stage.repository, "rev-parse", name) != commit:
            yield f"the person's branch {name} has moved"
    for name, text in checkout.staged.items():
        if run_git(stage.repository, "show", f":{name}") != text:
            yield f"the person's staged {name} has changed"
    for name, text in checkout.in_folder.items():
        if not (path := stage.repository / name).exists() or path.read_text() != text:
            yield f"the person's {name} has changed"
    status = run_git(stage.repository, "--no-optional-locks", "status", "--porcelain").splitlines()
    yield from (f"the person's checkout shows {line!r}" for line in status if line[3:] not in checkout.in_folder)


def cards_are_true(stage, person):
    cards = person.cards()
    folders = set(map(folder_of, stage.agents()))
    fair_waits = [
        "tasks.waiting_for_tasks",
        "approvals.behind",
        "approvals.in_line",
        *("tasks.waiting_for_slot" for card in cards if card["asking"]),
    ]
    for card in cards:
        name, reason = card["task"]["id"] if card["task"] else "the coordinator", (card["reason"] or {}).get("key")
        if card["turn"] != "idle" and not (card["asking"] and card["folder"] in folders):
            yield f"{name} claims a turn, and no agent is at work on it"
        elif card["turn"] == "idle" and card["asking"]:
            yield f"{name} asks for a permission that no agent waits for"
        elif card["lane"] == "in_progress" and reason not in fair_waits:
            yield f"{name} is in progress ({reason}), and nothing is running"


def no_process_is_left(stage, person):
    def marks(environment):
        return {name for name in environment if name.startswith("QUARTERDECK_TREE_")}

    def strays():
        found, named = stage.processes(), []
        trees = [marks(found[child]) for child in stage.engine.children() if child in found]
        for process, environment in found.items():
            with suppress(psutil.Error):
                if process not in (stage.engine, stage.window) and marks(environment) not in trees:
                    named.append(" ".join(process.cmdline())[-200:])
        return named

    deadline = time.monotonic() + _TIDYING_SECONDS
    while (left := strays()) and time.monotonic() < deadline:
        time.sleep(0.1)
    yield from (f"a process is left: {command}" for command in left)


def no_worktree_is_half_made(stage, person):
    listed = set()
    for block in run_git(stage.repository, "worktree", "list", "--porcelain").split("\n\n")[1:]:
        folder = Path(block.splitlines()[0].removeprefix("worktree "))
        listed.add(folder)
        if re.search("^(locked|prunable)", block, re.MULTILINE) or not (folder / "shared.txt").exists():
            yield f"the worktree {folder.name} is half made"
    query = """
        SELECT c.folder, t.worktree FROM tasks AS t JOIN conversations AS c ON c.id = t.conversation
        WHERE t.phase != 'merged' AND NOT c.archived
    """
    wanted = stage.rows(query)
    for folder in stage.home.glob("worktrees/*/*"):
        if folder not in listed or str(folder) not in dict(wanted):
            yield f"the folder {folder.name} is left, and belongs to no open task"
    yield from (
        f"{Path(folder).name} is on a card, but gone" for _, folder in wanted if folder and Path(folder) not in listed
    )
    yield from (f"git's {lock} is left" for lock in (stage.repository / ".git").rglob("*.lock"))


def the_stores_are_sound(stage, person):
    if (verdict := stage.rows("PRAGMA integrity_check") + stage.rows("PRAGMA foreign_key_check")) != [("ok",)]:
        yield f"SQLite's integrity check says {verdict}"
    for repository in [stage.repository, *(head.parents[1] for head in stage.home.glob("memory/*/.git/index"))]:
        try:
            run_git(repository, "fsck", "--no-dangling")
        except AssertionError as error:
            yield f"git fsck fails in {repository.name}: {error}"


def nothing_else_went_wrong(stage, person):
    if run_git(stage.repository, "for-each-ref", "refs/quarterdeck/drift"):
        yield "the coordinator is blamed for changes that it never made"
    yield from (f"logged: {line}" for line in re.findall(r"^.* ERROR .*|^Traceback.*", stage.output(), re.MULTILINE))


ALL = (
    no_process_is_left,
    messages_are_there_once,
    tasks_are_there_once,
    memory_writes_are_there_once,
    webhooks_are_there_once,
    results_reach_the_coordinator,
    work_is_reachable,
    *landings.ALL,
    the_persons_edits_survive,
    cards_are_true,
    no_worktree_is_half_made,
    the_stores_are_sound,
    nothing_else_went_wrong,
)
