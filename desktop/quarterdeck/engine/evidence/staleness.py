"""Evidence goes stale when its branch or base moves. We look when somebody asks, and never poll."""

from contextlib import suppress

from quarterdeck.domain.errors import KnownError
from quarterdeck.engine.core.lookup import find_project
from quarterdeck.engine.tasks.context import context_of, contexts_in
from quarterdeck.repos.refs import branch_tips
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx


async def notice_moves(store: Store, project: str) -> None:
    finished = await store.read(lambda tx: contexts_in(tx, find_project(tx, project).id, ["finished"]))
    fresh = [
        (context, context.task.evidence)
        for context in finished
        if context.task.evidence and not context.task.evidence.stale
    ]
    moved = []
    for root in {context.root for context, _ in fresh}:
        with suppress(KnownError):  # a repository that is out of reach is reported by whatever needs it
            tips = await branch_tips(root)
            moved += [
                (context.conversation, evidence)
                for context, evidence in fresh
                if context.root == root
                and (tips.get(context.task.branch), tips.get(context.task.base))
                != (evidence.commit, evidence.base_commit)
            ]

    def mark(tx: Tx) -> None:
        for conversation, evidence in moved:
            if (task := context_of(tx, conversation).task).evidence == evidence:
                task.mark_stale()

    if moved:
        await store.write(mark)
