"""Failures that we expect and can explain. Imports no pydantic, because the command line uses it."""

from typing import Any

from quarterdeck.text.i18n import translate


class KnownError(Exception):
    """`key` is `<area>.<CODE>` in the locales. Its sentence names the cause and the next step."""

    def __init__(self, key: str, /, **params: object) -> None:
        super().__init__(key)
        self.key = key
        self.params = {name: value if isinstance(value, int | float) else str(value) for name, value in params.items()}
        self._fallback: str | None = None

    @property
    def code(self) -> str:
        return self.key.rpartition(".")[2]

    def __str__(self) -> str:
        return translate(self.key, self.params, fallback=self._fallback)

    def in_english(self) -> str:
        """The wording for agents and logs."""
        return translate(self.key, self.params, into="en", fallback=self._fallback)

    def to_wire(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.in_english(), "key": self.key, "params": self.params}

    @classmethod
    def from_wire(cls, data: dict[str, Any]) -> "KnownError":
        error = cls(data["key"], **data.get("params", {}))
        error._fallback = data.get("message", error.code)
        return error
