"""Finds every declared method, event and signal, so that there is no list to keep in step."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from types import ModuleType
from typing import Any, TypeVar

from pydantic import TypeAdapter

from quarterdeck.api.contract import Returns
from quarterdeck.domain.events import Event, Signal

T = TypeVar("T")


def import_all(package: str) -> list[ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__))
    return [importlib.import_module(f"{package}.{name}") for name in names]


def _descendants(base: type[T]) -> Iterator[type[T]]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)


def methods() -> dict[ModuleType, list[type[Any]]]:
    """The methods of each area, in the order of their declaration."""
    return {
        module: [each for each in _descendants(Returns) if each.__module__ == module.__name__]
        for module in import_all("quarterdeck.api.methods")
    }


def event_types() -> dict[str, type[Event]]:
    return {each.type: each for each in _descendants(Event) if "type" in vars(each)}


def signal_types() -> dict[str, type[Signal]]:
    return {each.type: each for each in _descendants(Signal) if "type" in vars(each)}


@cache
def adapter_for(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def result_adapter(method: type[Returns[Any]]) -> TypeAdapter[Any]:
    return adapter_for(method.result_type())
