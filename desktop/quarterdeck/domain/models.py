"""The model that an agent runs on, and its effort. Both are options of its session."""

from collections.abc import Iterable, Mapping

from quarterdeck.domain.agents import SessionOption
from quarterdeck.domain.errors import KnownError

# ACP's categories.
MODEL = "model"
EFFORT = "thought_level"

_NAMED_IN_A_REFUSAL = 30


def model_choice(model: str | None, effort: str | None) -> dict[str, str | bool]:
    """By category. The model comes first, since the efforts on offer depend on it."""
    given = {MODEL: (model or "").strip(), EFFORT: (effort or "").strip()}
    return {category: name for category, name in given.items() if name}


def option_for(options: Iterable[SessionOption], category: str) -> SessionOption | None:
    return next((each for each in options if category in (each.category, each.id) and each.choices), None)


def require_offered(
    agent: str, options: Iterable[SessionOption], category: str, name: str
) -> tuple[SessionOption, str]:
    """The option, and the id of its choice that `name` stands for."""
    option = option_for(options, category)
    if option is None:
        raise KnownError("models.NO_MODELS" if category == MODEL else "models.NO_EFFORTS", agent=agent, name=name[:200])
    if choice := option.choice_named(name):
        return option, choice.id
    known = [each.name if each.name.casefold() == each.id else f"{each.name} ({each.id})" for each in option.choices]
    if len(known) > _NAMED_IN_A_REFUSAL:
        known = [*known[:_NAMED_IN_A_REFUSAL], "…"]
    key = "models.MODEL_UNKNOWN" if category == MODEL else "models.EFFORT_UNKNOWN"
    raise KnownError(key, agent=agent, name=name[:200], known=", ".join(known))


def shown_name(options: Iterable[SessionOption], chosen: Mapping[str, str | bool], category: str) -> str | None:
    """What the session runs on. Until it has taken up the choice, what was chosen."""
    option = option_for(options, category)
    value = chosen.get(category)
    if option and (value is None or option.choice_named(str(value))):
        value = option.value
    if not isinstance(value, str):
        return None
    choice = option.choice_named(value) if option else None
    return choice.name if choice else value
