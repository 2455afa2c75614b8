"""What every record is made of."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from quarterdeck.domain.errors import KnownError
from quarterdeck.text.i18n import translate

Json = dict[str, Any]


class Model(BaseModel):
    # Schemas are built on first use, so that importing the whole contract stays cheap.
    model_config = ConfigDict(defer_build=True)


class Phrase(Model):
    """A sentence of the engine's own, which each client shows in its own language."""

    key: str
    params: dict[str, int | float | str] = {}

    @classmethod
    def of(cls, key: str, /, **params: object) -> Self:
        return cls.from_error(KnownError(key, **params))

    @classmethod
    def from_error(cls, error: KnownError) -> Self:
        return cls(key=error.key, params=error.params)

    @property
    def code(self) -> str:
        return self.key.rpartition(".")[2]

    def to_error(self) -> KnownError:
        return KnownError(self.key, **self.params)

    def in_english(self) -> str:
        return translate(self.key, self.params, into="en")

    def __str__(self) -> str:
        return translate(self.key, self.params, fallback=self.code)
