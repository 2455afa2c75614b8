"""Fills a store with a long past, through the store's own code: `python -m tests.bench.history HOME TASKS SIZE...`.

Each task gets 500 entries and is merged, but for one in fifty that still awaits review. Each SIZE is one more
conversation, of that many entries, which all end alike.
"""

import asyncio
import random
import sys
from functools import partial
from pathlib import Path

from quarterdeck.domain.callers import Caller
from quarterdeck.domain.entries import ToolCall
from quarterdeck.domain.tasks import Evidence, TaskSpec
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.core.turns.messages import drop_waiting_messages
from quarterdeck.engine.tasks.starting import start_tasks
from quarterdeck.store.entries import Transcript
from quarterdeck.store.search import index_some
from quarterdeck.store.store import Store
from quarterdeck.store.tables.conversations import ConversationRow
from tests.bench.rig import ACCOUNT
from tests.bench.texts import section, sentence
from tests.support.repositories import run_git

ENTRIES_A_TASK = 500


def _talk(transcript, chance, entries):
    for number in range(entries):
        if number % 20 == 0:
            transcript.add("user", sentence(chance) + " 请修复login页面的登录问题")
        elif number % 20 == 19:
            transcript.add("agent", section(chance))
        elif number % 2:
            transcript.add("agent", sentence(chance, 20))
        else:
            call = ToolCall(title=sentence(chance, 3), kind="read", status="completed")
            transcript.add("tool", sentence(chance), tool=call)


def _add_task(number, tx):
    chance, project = random.Random(number), find_project(tx, "shop")
    spec = TaskSpec(title=f"Part {number}", brief=sentence(chance, 40), agent="scripted")
    case = start_tasks(tx, Caller(ACCOUNT, "person"), project, [spec])[0].context
    drop_waiting_messages(tx, case.worker)
    case.task.phase = "merged" if number % 50 else "finished"
    commit = "0" * 40
    if case.task.phase == "finished":
        run_git(case.root, "branch", case.task.branch)
        commit = run_git(case.root, "rev-parse", "HEAD")
    case.task.evidence = Evidence(commit=commit, base_commit=commit, files=3, added=40, removed=7)
    transcript = Transcript(tx, case.conversation)
    _talk(transcript, chance, ENTRIES_A_TASK - 1)
    transcript.add("agent", f"Closed ticket QZ-{number:05}.")


def _add_conversation(size, tx):
    project = find_project(tx, "shop").id
    row = tx.insert(ConversationRow(project=project, title=f"{size} entries", agent="scripted", assignee=ACCOUNT))
    row.changed_at = tx.now
    _talk(Transcript(tx, row.id), random.Random(size), size - 100)
    _talk(Transcript(tx, row.id), random.Random(0), 100)


async def fill(home, tasks, sizes):
    store = await Store.open(home)
    for change in [*(partial(_add_task, n) for n in range(tasks)), *(partial(_add_conversation, n) for n in sizes)]:
        await store.write(change)
        while await store.write(index_some):
            pass
    await store.close()


if __name__ == "__main__":
    asyncio.run(fill(Path(sys.argv[1]), int(sys.argv[2]), list(map(int, sys.argv[3:]))))
