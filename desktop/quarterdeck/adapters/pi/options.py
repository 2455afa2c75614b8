"""A Pi session's mode, model and thinking level, as ACP's config options."""

from quarterdeck.adapters.pi.rpc import Rpc
from quarterdeck.adapters.wire import Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.text.i18n import tr

_MODES = ("ask", "edit", "trust")


def _select(id: str, current: str, choices: dict[str, str]) -> Json:
    values = [{"value": value, "name": name} for value, name in choices.items()]
    name = tr(f"adapters.option_{id}")
    return {"id": id, "name": name, "category": id, "type": "select", "currentValue": current, "options": values}


def _model_id(model: Json) -> str:
    return f"{model['provider']}/{model['id']}"


class Options:
    """Pi keeps the model and the thinking level. The mode is the adapter's, and a read-only session has none."""

    def __init__(self, rpc: Rpc, access: str) -> None:
        self._rpc = rpc
        self.access = access
        self.has_prices = False  # Pi counts a model without them as free

    async def all(self) -> list[Json]:
        state = await self._rpc.command("get_state")
        models = (await self._rpc.command("get_available_models"))["models"]
        levels = (await self._rpc.command("get_available_thinking_levels"))["levels"]
        if not models:
            raise KnownError("adapters.SIGNED_OUT")
        model = state.get("model") or models[0]
        self.has_prices = any(model.get("cost", {}).get(kind) for kind in ("input", "output"))
        names = {_model_id(each): f"{each['name']} ({each['provider']})" for each in [*models, model]}
        options = [_select("model", _model_id(model), names)]
        if len(levels) > 1:
            options.append(_select("thought_level", state["thinkingLevel"], {level: level for level in levels}))
        if self.access != "read_only":
            options.insert(0, _select("mode", self.access, {mode: tr(f"adapters.mode_{mode}") for mode in _MODES}))
        return options

    async def set(self, id: str, value: str) -> list[Json]:
        offered = [(option["id"], choice["value"]) for option in await self.all() for choice in option["options"]]
        if (id, value) not in offered:
            raise KnownError("adapters.PARAMS_INVALID", cause=f"{id}: {value}")
        if id == "mode":
            self.access = value
        elif id == "model":
            provider, _, model = value.partition("/")
            await self._rpc.command("set_model", provider=provider, modelId=model)
        else:
            await self._rpc.command("set_thinking_level", level=value)
        return await self.all()
