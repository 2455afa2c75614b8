"""How a method is declared. The one declaration drives the server, the typed client and the reference page."""

from typing import Any, ClassVar, Generic, Literal, TypeVar, get_args, get_origin

from quarterdeck.domain.base import Model

R = TypeVar("R")


class Returns(Generic[R]):
    """Names a method's result. Kept apart from pydantic's generics, which are slow to import."""

    method: ClassVar[str]

    @classmethod
    def result_type(cls) -> Any:
        bases = getattr(cls, "__orig_bases__", ())
        return next(get_args(base)[0] for base in bases if get_origin(base) is Returns)


class Query(Model):
    """Changes nothing, so it is always safe to repeat."""

    method: ClassVar[str]


class Command(Model):
    """Changes something. A repeat with the same `request_id` returns the first result."""

    method: ClassVar[str]
    open_to_programs: ClassVar[bool] = False  # `quarterdeck mcp` may call it
    open_to_agents: ClassVar[bool] = False  # anyone may call it, and its handler changes nothing for an agent
    keeps_receipt: ClassVar[bool] = True  # without one, a repeat runs afresh
    # What a repeat gets if the engine died after the command's first change and before its end:
    # "refuse": the error OUTCOME_UNKNOWN.
    # "answer": the result, if a transaction of the command returned it. Otherwise as "refuse".
    # "repeat": it runs again, because it sets a state or recognises its own earlier try.
    after_crash: ClassVar[Literal["refuse", "answer", "repeat"]] = "refuse"
    request_id: str | None = None
