"""Evidence goes stale when its branch or base moves. We look when somebody asks, and never poll."""

from contextlib import suppress

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.tasks.context import case_of, cases_in
from quarterdeck.repos.refs import branch_tips
from quarterdeck.store.store import Store
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx


def mark_stale(task: TaskRow) -> None:
    if task.evidence:
        task.evidence = task.evidence.model_copy(update={"stale": True})


async def notice_moves(store: Store, project: str) -> None:
    finished = await store.read(lambda tx: cases_in(tx, find_project(tx, project).id, ["finished"]))
    fresh = [(case, case.task.evidence) for case in finished if case.task.evidence and not case.task.evidence.stale]
    moved = []
    for root in {case.root for case, _ in fresh}:
        with suppress(KnownError):  # a repository that is out of reach is reported by whatever needs it
            tips = await branch_tips(root)
            moved += [
                (case.conversation, evidence)
                for case, evidence in fresh
                if case.root == root
                and (tips.get(case.task.branch), tips.get(case.task.base)) != (evidence.commit, evidence.base_commit)
            ]

    def mark(tx: Tx) -> None:
        for conversation, evidence in moved:
            if (task := case_of(tx, conversation).task).evidence == evidence:
                mark_stale(task)

    if moved:
        await store.write(mark)
