"""A session's settings. Config options, and the modes and models that came before them, look alike from outside."""

from quarterdeck.domain.agents import Choice, SessionOption
from quarterdeck.domain.base import Json


def _choices(items: list[Json], key: str) -> list[Choice]:
    flat = [choice for item in items for choice in item.get("options", [item])]  # some come in groups
    return [Choice(id=item[key], name=item["name"], description=item.get("description") or "") for item in flat]


def _config_option(option: Json) -> SessionOption:
    return SessionOption(
        id=option.get("configId") or option["id"],
        name=option["name"],
        category=option.get("category") or "",
        value=option["currentValue"],
        choices=_choices(option.get("options") or [], "value"),
    )


class Options:
    """The settings that a session offers, such as its mode and model, with their current values."""

    def __init__(self) -> None:
        self.all: list[SessionOption] = []
        self._legacy = False

    def read(self, answer: Json) -> None:
        """Takes in the answer that opened a session, or a later one that lists every option."""
        if config := answer.get("configOptions"):
            self.all = [_config_option(option) for option in config if option.get("type") in ("select", "boolean")]
            self._legacy = False
            return
        legacy = []
        for category, name, key in (("mode", "Mode", "id"), ("model", "Model", "modelId")):
            if state := answer.get(f"{category}s"):
                choices = _choices(state[f"available{name}s"], key)
                value = state[f"current{name}Id"]
                legacy.append(SessionOption(id=category, name=name, category=category, value=value, choices=choices))
        if legacy:
            self.all = legacy
            self._legacy = True

    def find(self, id_or_category: str) -> SessionOption | None:
        by_id = (option for option in self.all if option.id == id_or_category)
        by_category = (option for option in self.all if option.category == id_or_category)
        return next(by_id, None) or next(by_category, None)

    def note(self, id_or_category: str, value: str | bool) -> None:
        changed = self.find(id_or_category)
        self.all = [option.model_copy(update={"value": value}) if option is changed else option for option in self.all]

    def request(self, option: SessionOption, value: str | bool, protocol: int) -> tuple[str, Json]:
        if self._legacy:
            return f"session/set_{option.id}", {f"{option.id}Id": value}
        params: Json = {"configId": option.id, "value": value}
        if isinstance(value, bool):
            params["type"] = "boolean"
        elif protocol >= 2:
            params["type"] = "id"
        return "session/set_config_option", params


def offered_value(option: SessionOption | None, value: str | bool) -> str | bool | None:
    """The value as the agent takes it, or None if it offers no such value."""
    if option is None:
        return None
    if isinstance(option.value, bool):
        return value if isinstance(value, bool) else None
    choice = option.choice_named(value) if isinstance(value, str) else None
    return choice.id if choice else None
