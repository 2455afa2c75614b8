"""Reads records from an engine of a later release, whose enumerations may have values that ours lack."""

from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from quarterdeck.api.catalogue import adapter_for
from quarterdeck.domain.base import Model


class UnknownKind(Model):
    """Stands for a member of a union, such as a trigger's source, whose `kind` only a later release knows."""

    kind: str


def read_tolerantly(shape: Any, value: Any) -> Any:
    """An unknown value stays the string that was sent. Anything else that does not fit raises ValueError."""
    try:
        return adapter_for(shape).validate_python(value)
    except ValueError:
        pass
    origin = get_origin(shape)
    arguments = get_args(shape)
    # A literal of one value is no enumeration: it tells the members of a union apart.
    if origin is Literal and len(arguments) > 1 and isinstance(value, str):
        return value
    if origin is Annotated:
        return read_tolerantly(arguments[0], value)
    if origin is list and isinstance(value, list):
        return [read_tolerantly(arguments[0], each) for each in value]
    if origin is dict and isinstance(value, dict):
        return {read_tolerantly(arguments[0], key): read_tolerantly(arguments[1], each) for key, each in value.items()}
    if origin in (Union, UnionType):
        return _read_union(arguments, value)
    if origin is None and isinstance(shape, type) and issubclass(shape, BaseModel) and isinstance(value, dict):
        return _read_record(shape, value)
    raise ValueError(f"Not a {shape}")


def _read_union(members: tuple[Any, ...], value: Any) -> Any:
    for member in members:
        try:
            return read_tolerantly(member, value)
        except ValueError:
            continue
    known = [kind for member in members for kind in _kinds_of(member)]
    if known and isinstance(value, dict) and value.get("kind") not in known:
        return UnknownKind.model_validate(value)
    raise ValueError(f"None of {members}")


def _kinds_of(member: Any) -> tuple[str, ...]:
    field = getattr(member, "model_fields", {}).get("kind")
    kinds = get_args(field.annotation) if field else ()
    return kinds if len(kinds) == 1 else ()


def _read_record(record: type[BaseModel], value: dict[str, Any]) -> BaseModel:
    fields = {}
    for name, field in record.model_fields.items():
        if name in value:
            fields[name] = read_tolerantly(field.annotation, value[name])
        elif field.is_required():
            raise ValueError(f"{record.__name__} lacks {name}")
    return record.model_construct(**fields)
