"""Building blocks for tables."""

import secrets
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Column, Dialect, Text, TypeDecorator
from sqlmodel import Field, SQLModel
from sqlmodel._compat import SQLModelConfig


def new_id() -> str:
    return secrets.token_hex(6)


class Row(SQLModel):
    """The base of every table."""

    # Rows are never validated, so building their schemas would only slow the engine's start.
    model_config = SQLModelConfig(defer_build=True)


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


class AsJson(TypeDecorator[Any]):
    """A column type that stores a typed value as JSON."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else _adapter(self.shape).dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else _adapter(self.shape).validate_json(value)


def record(shape: Any, default: Any = None) -> Any:
    """A column that holds a record as JSON. Assign a new value: a change made in place is not noticed.

    `default` is a factory, such as `list`; without one the column may be null.
    """
    column: Column[Any] = Column(AsJson(shape), nullable=default is None)
    return Field(default_factory=default or (lambda: None), sa_column=column)


def belongs_to(table: str, *, primary_key: bool = False, index: bool = True) -> Any:
    """A reference whose row is deleted with its owner."""
    return Field(foreign_key=f"{table}.id", ondelete="CASCADE", primary_key=primary_key, index=index)


def word(default: str) -> Any:
    """A column for a `Literal` of strings."""
    return Field(default=default, sa_type=Text)
