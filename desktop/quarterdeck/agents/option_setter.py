"""Sets a session's mode, model and other options."""

from collections.abc import Mapping

from quarterdeck.agents.calls import call, explaining
from quarterdeck.agents.link import Link
from quarterdeck.agents.options import offered_value
from quarterdeck.agents.session import Access, SessionSpec
from quarterdeck.domain.agents import SessionOption
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.models import EFFORT, MODEL, require_offered
from quarterdeck.domain.updates import Notice


class OptionSetter:
    """Works on the session that is open on `link`."""

    def __init__(self, link: Link, protocol: int) -> None:
        self._link = link
        self._agent = link.launch.name
        self._translator = link.translator
        self._protocol = protocol

    async def apply(self, spec: SessionSpec) -> bool:
        """Sets the options, then the mode, since a change of model can change the modes on offer.

        Returns whether the agent itself now enforces `spec.access`.
        """
        options = self._translator.options
        quirks = self._translator.quirks
        wanted_modes: list[str | bool] = [*quirks.modes.get(spec.access, [])]
        if spec.sandboxed and spec.access != "read_only":
            wanted_modes = [*quirks.sandbox_modes, *wanted_modes]
        await self.choose_model(spec.options)
        for name, wanted in spec.options.items():
            if name in (MODEL, EFFORT):
                continue
            option = options.find(name)
            value = offered_value(option, wanted)
            if option is None or value is None:
                phrase = Phrase.of("agents.option_skipped", agent=self._agent, option=name, value=str(wanted))
                self._translator.add(Notice(phrase))
            elif option is not options.find("mode"):
                await self._set(option, value)
            elif spec.access != "read_only":
                wanted_modes.insert(0, value)
        option = options.find("mode")
        mode = next((mode for mode in wanted_modes if offered_value(option, mode) == mode), None)
        if option and mode is not None:
            await self._set(option, mode)
        needed = quirks.modes.get(spec.access)  # with none, the session's `_meta` has set the limits
        return spec.access in quirks.enforces and (not needed or mode in needed)

    async def choose_model(self, chosen: Mapping[str, str | bool]) -> None:
        """Sets the model and the effort among `chosen`, or raises: another model may cost many times as much."""
        for category in (MODEL, EFFORT):
            if category not in chosen:
                continue
            name = str(chosen[category])
            option, value = require_offered(self._agent, self._translator.options.all, category, name)
            await self._set(option, value)
            now = self._translator.options.find(option.id)
            if now and now.value == option.value != value:
                raise KnownError("models.MODEL_NOT_SET", agent=self._agent, name=name, kept=str(now.value))

    async def choose(self, id: str, wanted: str | bool, access: Access | None) -> list[SessionOption]:
        options = self._translator.options
        option = options.find(id)
        value = offered_value(option, wanted)
        if option is None or value is None:
            raise KnownError("agents.OPTION_UNKNOWN", agent=self._agent, option=id, value=str(wanted))
        if access == "read_only" and option is options.find("mode") and value != option.value:
            raise KnownError("agents.MODE_FIXED")
        await self._set(option, value)
        return options.all

    async def _set(self, option: SessionOption, value: str | bool) -> None:
        options = self._translator.options
        method, params = options.request(option, value, self._protocol)
        answer = await call(self._link, method, {"sessionId": self._link.session, **params})
        options.note(option.id, value)
        with explaining(self._link):
            options.read(answer)
