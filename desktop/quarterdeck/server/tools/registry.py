"""Which function answers which tool, and who is offered it."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pydantic import ConfigDict

from quarterdeck.api.catalogue import import_all
from quarterdeck.domain.base import Json, Model
from quarterdeck.domain.callers import Caller
from quarterdeck.store.tables.conversations import ConversationRow

if TYPE_CHECKING:
    from quarterdeck.engine.engine import Engine

# "fork" is any coordinator conversation that is not in charge of its project.
Audience = Literal["coordinator", "fork", "worker", "reviewer"]


class Arguments(Model):
    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class ToolUse:
    """The token decides the conversation, and so the project: no tool takes either as an argument."""

    engine: "Engine"
    conversation: ConversationRow
    audience: Audience

    @property
    def project(self) -> str:
        return self.conversation.project

    @property
    def caller(self) -> Caller:
        return Caller(self.conversation.assignee, "agent")


A = TypeVar("A", bound=Arguments)
Answer = Callable[[ToolUse, A], Awaitable[str | Json]]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    audiences: tuple[Audience, ...]
    read_only: bool
    answer: Answer[Any]


_tools: dict[str, Tool] = {}


def tool(arguments: type[A], *audiences: Audience, read_only: bool = False) -> Callable[[Answer[A]], Answer[A]]:
    """The function's name and docstring are what the model sees, in every turn: keep them short."""

    def register(answer: Answer[A]) -> Answer[A]:
        description = " ".join((inspect.getdoc(answer) or "").split())
        _tools[answer.__name__] = Tool(answer.__name__, description, arguments, audiences, read_only, answer)
        return answer

    return register


def all_tools() -> dict[str, Tool]:
    import_all("quarterdeck.server.tools")
    return _tools


def input_schema(arguments: type[Arguments]) -> Json:
    """Without titles and references, which cost tokens and which some models' APIs refuse."""
    schema = arguments.model_json_schema()
    definitions = schema.pop("$defs", {})

    def plain(node: Any, *, names: bool = False) -> Any:
        if isinstance(node, list):
            return [plain(each) for each in node]
        if not isinstance(node, dict):
            return node
        if names:
            return {name: plain(each) for name, each in node.items()}
        node = dict(node)
        if kinds := [each for each in node.pop("anyOf", []) if each != {"type": "null"}]:
            node |= kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        node = definitions.get(node.pop("$ref", "").rpartition("/")[2], {}) | node
        kept = ((key, each) for key, each in node.items() if key != "title" and each is not None)
        return {key: plain(each, names=key == "properties") for key, each in kept}

    result: Json = plain(schema)
    return result
