"""Chooses what a landing's commits say."""

from quarterdeck.domain.commit_messages import subject_of
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.landing_commits import Messages, commits_of
from quarterdeck.repos.merges import Change
from quarterdeck.repos.refs import resolve


async def messages_for(context: TaskContext, change: Change) -> Messages:
    message = context.commit_message
    by_person = context.task.merge_message is not None
    by_engine = await resolve(context.root, context.ref(f"drafts/{change.head}")) is not None
    commits = await commits_of(context.root, change)
    return Messages(
        change=message,
        merge=message if by_person else f'Merge "{subject_of(message)}"',
        rewords_head=by_engine or (by_person and context.project.rules.merge_method == "rebase"),
        # Earlier versions committed each turn under the task's id. Those commits are checkpoints.
        folds=any(commit.message.startswith(f"{context.id}: ") for commit in commits),
    )
