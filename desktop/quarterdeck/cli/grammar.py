"""Usage lines, and the reading of arguments by them.

    task start PROJECT TITLE --brief TEXT [--agent NAME] [--after TASK]... [--wait]

Not argparse: its messages cannot follow our language, it mistakes a text that starts with a dash for an option, and
it measures Chinese help wrongly.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from quarterdeck.domain.errors import KnownError

_PART = re.compile(r"(\[)?(?:(--[a-z-]+)(?: ([A-Z][A-Z_=]*|\w+(?:\|\w+)+))?|([A-Z][A-Z_=]*))\]?(\.\.\.)?")
_OPTION = re.compile(r"(--[a-z][a-z0-9-]*)(?:=(.*))?", re.DOTALL)

Given = str | list[str] | bool | None


class Parameter(NamedTuple):
    name: str  # of the function's argument
    option: str | None
    placeholder: str | None  # None for a switch
    required: bool
    repeats: bool


def words_of(usage: str) -> tuple[str, ...]:
    return tuple(re.split(r"(?:^| )(?=[A-Z\[-])", usage, maxsplit=1)[0].split())


def parameters_of(usage: str) -> list[Parameter]:
    return [
        Parameter(
            re.sub(r"\W", "_", option[2:] or positional.lower()),
            option or None,
            value or positional or None,
            not bracket,
            bool(dots),
        )
        for bracket, option, value, positional, dots in _PART.findall(usage)
    ]


def read_arguments(usage: str, arguments: Sequence[str]) -> dict[str, Given]:
    """Options may come anywhere before `--`."""
    parameters = parameters_of(usage)
    name = " ".join(words_of(usage))

    def misuse(key: str, what: str | None) -> KnownError:
        return KnownError(key, what=what, usage=usage, command=name)

    options = {each.option: each for each in parameters if each.option}
    found: dict[str, list[str]] = {each.name: [] for each in parameters}
    loose: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            loose += rest
        elif not (match := _OPTION.fullmatch(argument)):
            loose.append(argument)
        elif not (option := options.get(match[1])) or (match[2] is not None and not option.placeholder):
            raise misuse("cli.OPTION_UNKNOWN", argument if option else match[1])
        elif not option.placeholder:
            found[option.name].append("")
        elif (value := next(rest, None) if match[2] is None else match[2]) is None:
            raise misuse("cli.ARGUMENT_MISSING", f"{option.option} {option.placeholder}")
        else:
            found[option.name].append(value)

    given: dict[str, Given] = {}
    for each in parameters:
        values = found[each.name]
        if not each.option:
            count = len(loose) if each.repeats else 1
            values = loose[:count]
            loose = loose[count:]
        if each.required and not values:
            raise misuse("cli.ARGUMENT_MISSING", " ".join(filter(None, (each.option, each.placeholder))))
        if not each.placeholder:
            given[each.name] = bool(values)
        elif each.repeats:
            given[each.name] = values
        else:
            given[each.name] = values[-1] if values else None
    if loose:
        raise misuse("cli.ARGUMENT_EXTRA", loose[0][:60])
    return given
