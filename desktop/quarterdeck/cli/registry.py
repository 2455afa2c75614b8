"""Which function runs which command."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from quarterdeck.cli.context import Cli
from quarterdeck.cli.grammar import words_of

_PACKAGE = "quarterdeck.cli.commands"

F = TypeVar("F", bound=Callable[..., Any])
Show = Callable[[Any], str]


class Subcommand(NamedTuple):
    usage: str
    help: str | None  # a key in the locales; None keeps it out of help, completion and the reference
    run: Callable[..., Any]
    show: Show | None  # None: the command prints for itself, in JSON too if its value is None
    local: bool  # about this machine, so it takes no `--machine`
    method: str | None = None  # set when the arguments go to this API method as they are

    @property
    def words(self) -> tuple[str, ...]:
        return words_of(self.usage)


_commands: dict[tuple[str, ...], Subcommand] = {}


def command(usage: str, help: str | None, *, show: Show | None = None, local: bool = False) -> Callable[[F], F]:
    def register(run: F) -> F:
        _commands[words_of(usage)] = Subcommand(usage, help, run, show, local)
        return run

    return register


def direct(usage: str, help: str, method: str, *, show: Show, **fixed: object) -> None:
    """A command that is one API call. Where that has no result, the value is the arguments."""

    def run(cli: Cli, /, **given: object) -> Any:
        params = {"conversation" if name == "id" else name: value for name, value in given.items() if value is not None}
        result = cli.call(method, **params, **fixed)
        return given if result is None else result

    _commands[words_of(usage)] = Subcommand(usage, help, run, show, False, method)


def all_commands() -> list[Subcommand]:
    import pkgutil

    for module in pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__):
        importlib.import_module(f"{_PACKAGE}.{module.name}")
    return list(_commands.values())


def find_command(arguments: Sequence[str]) -> Subcommand | None:
    def known() -> Subcommand | None:
        candidates = (_commands.get(tuple(arguments[:length])) for length in (3, 2, 1))
        return next(filter(None, candidates), None)

    if known() is None and arguments[0].isidentifier():
        name = f"{_PACKAGE}.{arguments[0]}"
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name != name:
                raise
    if known() is None:
        all_commands()
    return known()
