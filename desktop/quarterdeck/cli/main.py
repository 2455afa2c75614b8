"""Runs one command, and turns its value or its failure into output."""

import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from quarterdeck import __version__
from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.grammar import parameters_of, read_arguments
from quarterdeck.cli.registry import find_command
from quarterdeck.cli.terminal import as_json, harmless, indented
from quarterdeck.cli.values import convert
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.decoding import read_text
from quarterdeck.text.i18n import LANGUAGES, set_language, tr

INTERRUPTED = 130
_ECHOED_CHARACTERS = 2000
# Where the window offers a button, the command line names an option.
_REMEDIES = {
    "NOT_A_REPOSITORY": "--init",
    "NO_COMMITS": "--init",
    "IGNORED_FILES_AT_RISK": "--discard-ignored",
    "FORK_UNSUPPORTED": "--summary",
}
_COMMANDS = {"AGENT_SIGNED_OUT": "agent sign-in NAME", "NO_RUN_COMMAND": "project set PROJECT run COMMAND"}


def run(arguments: Sequence[str]) -> int:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    cli = Cli(as_json="--json" in arguments[:end])
    _prepare_output(cli)
    _follow_window_language(cli)
    try:
        try:
            _dispatch(cli, [each for each in arguments[:end] if each != "--json"], arguments[end:])
        except KnownError as error:
            return _fail(cli, error)
        except KeyboardInterrupt:
            _fail(cli, KnownError("cli.INTERRUPTED"))
            return INTERRUPTED
        except BrokenPipeError:
            raise
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return _fail(cli, KnownError("cli.INTERNAL", cause=repr(error)))
    except BrokenPipeError:  # as under `| head`; without the redirection Python complains again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        cli.close()
    return cli.status


def _prepare_output(cli: Cli) -> None:
    # On Windows a pipe would get the system's old code page, which lacks most characters.
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", encoding="utf-8" if cli.as_json else encoding)
    if encoding and isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(errors="backslashreplace", encoding=encoding)


def _follow_window_language(cli: Cli) -> None:
    """A damaged settings file is the window's to report."""
    with suppress(OSError, ValueError, LookupError, TypeError, KnownError):
        chosen = json.loads(read_text(cli.home / "settings.json"))["language"]
        if chosen in LANGUAGES and not os.environ.get("QUARTERDECK_LANG"):
            set_language(chosen)


def _take_machine(arguments: list[str]) -> str | None:
    for index, argument in enumerate(arguments):
        if argument.startswith("--machine="):
            return arguments.pop(index).partition("=")[2]
        if argument == "--machine":
            if index + 1 == len(arguments):
                raise KnownError("cli.MACHINE_NEEDED")
            del arguments[index]
            return arguments.pop(index)
    return None


def _dispatch(cli: Cli, head: list[str], tail: Sequence[str]) -> None:
    cli.machine = _take_machine(head)
    if head == ["--version"]:
        print(as_json({"version": __version__}) if cli.as_json else f"quarterdeck {__version__}", flush=True)
        return
    if "--help" in head or "-h" in head:
        head, tail = ["help", *(each for each in head if not each.startswith("-"))], []
    head = head or ["window"]
    command = find_command(head)
    if command is None:
        from quarterdeck.cli.help import unknown

        raise unknown(head)
    if command.local and cli.machine is not None:
        raise KnownError("cli.LOCAL_ONLY", command=" ".join(command.words))
    given = read_arguments(command.usage, [*head[len(command.words) :], *tail])
    try:
        value = command.run(cli, **convert(cli, parameters_of(command.usage), given))
    except KnownError as error:
        if (option := _REMEDIES.get(error.code)) and option in command.usage:
            cli.hint = tr("cli.add_option", option=option)
        elif error.code in _COMMANDS:
            cli.hint = tr("cli.run_command", command=f"quarterdeck {_COMMANDS[error.code]}")
        raise
    cli.unsent = None
    if cli.as_json and (command.show or value is not None):
        print(as_json(value), flush=True)
    elif command.show and (text := command.show(harmless(value))):
        print(text.removesuffix("\n"), flush=True)


def _fail(cli: Cli, error: KnownError) -> int:
    message = "\n".join(filter(None, (str(error), cli.hint)))
    if cli.as_json:
        report: Json = {"code": error.code, "message": message}
        if cli.unsent:
            report["text"] = cli.unsent
        print(as_json({**cli.partial, "error": report}), flush=True)
        return 1
    print(harmless(tr("cli.failed", message=message)), file=sys.stderr)
    if cli.unsent:
        print(harmless(_handed_back(cli.unsent)), file=sys.stderr)
    return 1


def _handed_back(text: str) -> str:
    if len(text) > _ECHOED_CHARACTERS:
        import tempfile

        try:
            descriptor, path = tempfile.mkstemp(prefix="quarterdeck-unsent-", suffix=".txt")
            with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
                file.write(text)
            return tr("cli.text_saved", path=path)
        except OSError:
            pass  # then it is printed, however long
    return tr("cli.text_kept", text=indented(text.rstrip()))
