"""The tools for project memory."""

from quarterdeck.server.tools.registry import Arguments, ToolUse, tool


class Reading(Arguments):
    path: str | None = None


class Writing(Arguments):
    path: str
    text: str


class Verdict(Arguments):
    proposal: str
    accept: bool


@tool(Reading, "coordinator", "fork", "worker", "reviewer", read_only=True)
async def read_memory(use: ToolUse, reading: Reading) -> str:
    """Read a file of the project's lasting memory. With no path, list the files."""
    memory = use.engine.memory.for_agents
    if reading.path:
        return await memory.read(use.conversation, reading.path)
    return await memory.listing(use.conversation, with_proposals=use.audience in ("coordinator", "fork"))


@tool(Writing, "coordinator", "worker")
async def write_memory(use: ToolUse, writing: Writing) -> str:
    """Save the whole new text of a memory file, such as decisions.md, preferences.md, testing.md, architecture.md
    or risks.md. Read an existing file first. Only for what later tasks will need, never for progress."""
    return await use.engine.memory.for_agents.write(use.conversation, writing.path, writing.text)


@tool(Verdict, "coordinator")
async def review_memory(use: ToolUse, verdict: Verdict) -> str:
    """Accept or reject a worker's proposal for the memory, such as P1."""
    await use.engine.memory.review(use.project, verdict.proposal, accept=verdict.accept)
    return "Accepted." if verdict.accept else "Rejected."
