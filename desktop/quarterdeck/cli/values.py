"""What each placeholder of a usage line means."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.grammar import Given, Parameter
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB, PERSON_TEXT_BYTES
from quarterdeck.system.decoding import decode_text
from quarterdeck.text.pasted import pasted_path, unquoted

_INPUT_BYTES = 8 * PERSON_TEXT_BYTES  # the engine judges the text; this only stops an endless stream


def local_path(text: str) -> Path:
    return Path(os.path.abspath(pasted_path(text)))


def typed_text(cli: Cli, text: str) -> str:
    if text == "-":
        data = sys.stdin.buffer.read(_INPUT_BYTES + 1) if sys.stdin else b""
        if len(data) > _INPUT_BYTES:
            raise KnownError("cli.INPUT_TOO_LARGE", limit=PERSON_TEXT_BYTES // MB)
        text = decode_text(data, "stdin")
    cli.unsent = text
    return text


def _project(cli: Cli, text: str) -> str:
    """The engine has another working directory, so a path is made absolute here. A name wins over a folder."""
    text = unquoted(text)
    if cli.machine or not text:
        return text
    path = local_path(text)
    if os.path.isabs(text):
        return str(path)
    if os.path.isdir(path) or text.startswith(("./", "../", "~")):
        named = any(project["name"] == text for project in cli.call("project.list"))
        return text if named else str(path)
    return text


def _conversation(cli: Cli, text: str) -> str:
    identifier: str = cli.call("conversation.get", conversation=text)["id"]
    return identifier


def _count(cli: Cli, text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise KnownError("cli.NOT_A_COUNT", value=text)
    return int(text)


def _seconds(cli: Cli, text: str) -> float:
    try:
        if 0 <= (seconds := float(text)) < float("inf"):
            return seconds
    except ValueError:
        pass
    raise KnownError("cli.NOT_SECONDS", value=text)


def _pair(cli: Cli, text: str) -> tuple[str, str]:
    """A name alone takes its value from our environment, which keeps a key out of the process list."""
    name, equals, value = text.partition("=")
    if not name or not (equals or name in os.environ):
        raise KnownError("cli.NOT_A_PAIR")  # without the value, which may be a key
    return name, value if equals else os.environ[name]


_CONVERTERS: dict[str, Callable[[Cli, str], Any]] = {
    "PROJECT": _project,
    "ID": _conversation,
    "TEXT": typed_text,
    "FILE": lambda cli, text: local_path(text),
    "N": _count,
    "S": _seconds,
    "K=V": _pair,
}


def _as_typed(text: str) -> str:
    """Bytes that the locale could not read, such as UTF-8 under `LC_ALL=C` or GBK from a script, read like a file."""
    if not any("\udc80" <= character <= "\udcff" for character in text):
        return text
    return decode_text(os.fsencode(text), ascii(os.fsencode(text)[:40])[1:])


def _converted(cli: Cli, placeholder: str, text: str) -> Any:
    if placeholder != "FILE":  # the one that is opened here, by its bytes
        text = _as_typed(text)
    if "|" in placeholder and text not in placeholder.split("|"):
        raise KnownError("cli.NOT_A_CHOICE", value=text, choices=placeholder.replace("|", ", "))
    return _CONVERTERS[placeholder](cli, text) if placeholder in _CONVERTERS else text


def convert(cli: Cli, parameters: list[Parameter], given: dict[str, Given]) -> dict[str, Any]:
    """The text comes first, so that any later failure can hand it back; what asks the engine comes last."""
    values: dict[str, Any] = dict(given)
    for each in sorted(
        parameters, key=lambda each: (each.placeholder != "TEXT", each.placeholder in ("PROJECT", "ID"))
    ):
        value = given[each.name]
        if each.placeholder and isinstance(value, list):
            values[each.name] = [_converted(cli, each.placeholder, text) for text in value]
        elif each.placeholder and isinstance(value, str):
            values[each.name] = _converted(cli, each.placeholder, value)
    return values


def json_object(text: str) -> dict[str, Json]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise KnownError("cli.NOT_AN_OBJECT", cause=error) from error
    if not isinstance(value, dict):
        raise KnownError("cli.NOT_AN_OBJECT", cause=type(value).__name__)
    return value


def anchored(cli: Cli, words: list[str]) -> list[str]:
    """The program will run in other folders, so the files that it names here become absolute paths."""

    def word(index: int, text: str) -> str:
        names_file = os.sep in text if index == 0 else os.path.isfile(text) and ("." in text or os.sep in text)
        return os.path.abspath(os.path.expanduser(text)) if names_file and not cli.machine else text

    return [word(index, text) for index, text in enumerate(words)]
