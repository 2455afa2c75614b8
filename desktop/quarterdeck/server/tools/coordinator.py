"""A coordinator's tools that are not about tasks."""

from pydantic import Field

from quarterdeck.domain.base import Json
from quarterdeck.engine.core.roles import all_roles
from quarterdeck.server.tools.registry import Arguments, ToolUse, tool


class Question(Arguments):
    text: str = Field(pattern=r"\S", max_length=8000)


@tool(Question, "coordinator")
async def ask_person(use: ToolUse, question: Question) -> str:
    """Put a question to the person. It stays on their board until they answer, which may take hours."""
    await use.engine.requests.ask_question(use.conversation.id, question.text)
    return "Asked. The answer will arrive as a message. Go on with whatever does not depend on it, then end your turn."


@tool(Arguments, "coordinator", "fork", read_only=True)
async def list_roles(use: ToolUse, _: Arguments) -> Json:
    """The roles that a task can be given."""
    roles = await use.engine.store.read(all_roles)
    return {"roles": [role.model_dump(include={"name", "description", "agent"}) for role in roles.values()]}
