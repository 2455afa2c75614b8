"""The tools with which a coordinator or a reviewer says what it thinks of a task's work."""

from typing import Annotated

from pydantic import Field

from quarterdeck.domain.diffs import LineComment
from quarterdeck.engine.reviews.reading import PAGE_CHARACTERS
from quarterdeck.server.tools.pages import Page, paged
from quarterdeck.server.tools.registry import Arguments, ToolUse, tool

Words = Annotated[str, Field(pattern=r"\S", max_length=4000)]


class Judgement(Arguments):
    task: str
    ready: bool
    text: Words


class Proposal(Arguments):
    tasks: list[str] = Field(min_length=1, max_length=100)
    text: Words


class Comment(Arguments):
    path: str = Field(description="From the repository's root")
    line: int = Field(ge=1, description="In the file as the task left it")
    text: str = Field(pattern=r"\S", max_length=1500)


class Submission(Arguments):
    ready: bool
    text: Words
    comments: list[Comment] = Field([], max_length=30)


@tool(Judgement, "coordinator")
async def judge_task(use: ToolUse, judgement: Judgement) -> str:
    """Put your verdict on a finished task's card, with its reason in a sentence. It lapses when the task changes."""
    reviews = use.engine.reviews
    task, withdrew = await reviews.judge(use.project, judgement.task, ready=judgement.ready, text=judgement.text)
    if withdrew:
        return f"Recorded. Your proposal that held {task.id} is withdrawn; propose the others again."
    if task.approved and not judgement.ready:
        return f"Recorded, but {task.id} is approved, and a verdict does not overrule the person. Tell them."
    return "Recorded."


@tool(Proposal, "coordinator")
async def propose_merge(use: ToolUse, proposal: Proposal) -> str:
    """Ask the person to approve these finished tasks as one batch. It replaces a proposal that shares a task."""
    await use.engine.reviews.propose(use.conversation.id, proposal.tasks, proposal.text)
    return "Proposed. Nothing lands unless the person approves."


@tool(Submission, "reviewer")
async def submit_review(use: ToolUse, submission: Submission) -> str:
    """Give your verdict, with a comment on the line of each fault."""
    comments = [LineComment(**each.model_dump()) for each in submission.comments]
    reviewer = use.conversation.id
    await use.engine.reviews.submit(reviewer, ready=submission.ready, text=submission.text, comments=comments)
    return "Recorded. End your turn."


@tool(Page, "reviewer", read_only=True)
async def read_diff(use: ToolUse, wanted: Page) -> str:
    """The diff that you review. Your first message held its first page."""
    return paged("diff", await use.engine.reviews.diff(use.conversation.id), wanted.page, PAGE_CHARACTERS)
