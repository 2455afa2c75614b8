"""Help, made from the commands' declarations."""

from collections.abc import Sequence

from quarterdeck.cli.registry import Subcommand, all_commands
from quarterdeck.cli.terminal import Cell, blocks, indented, styled, table
from quarterdeck.domain.errors import KnownError
from quarterdeck.text.i18n import tr, translate

# In the order of a day's work. Groups that are not named here follow, in alphabetical order.
_ORDER = "open demo project agent say board wait inbox answer task pr chat coordinator search memory".split()  # noqa: SIM905
_LAST = (
    "machine",
    "engine",
    "backup",
    "restore",
    "events",
    "api",
    "acp",
    "adapter",
    "mcp",
    "doctor",
    "completion",
    "help",
)


def groups() -> dict[str, list[Subcommand]]:
    """The documented commands, by their first word."""
    found: dict[str, list[Subcommand]] = {name: [] for name in _ORDER}
    for each in all_commands():
        if each.help:
            found.setdefault(each.words[0], []).append(each)
    others = sorted(name for name in found if name not in _ORDER and name not in _LAST)
    names = [*_ORDER, *others, *_LAST]
    return {name: found[name] for name in names if found.get(name)}


def description(command: Subcommand) -> tuple[str, str]:
    """The summary and the rest."""
    summary, _, details = tr(command.help or "").partition("\n")
    return summary, details


def group_summary(name: str, commands: Sequence[Subcommand]) -> str:
    if len(commands) == 1:
        return description(commands[0])[0]
    return translate(f"cli.group_{name}", {}, fallback=", ".join(" ".join(each.words[1:]) for each in commands))


def _heading(text: str) -> str:
    return styled(text, "bold") + "\n"


def _overview() -> str:
    commands: list[list[Cell]] = [[(name, "code"), group_summary(name, group)] for name, group in groups().items()]
    options: list[list[Cell]] = [
        [("--json", "code"), tr("cli.option_json")],
        [("--machine NAME", "code"), tr("cli.option_machine")],
        [("--help", "code"), tr("cli.option_help")],
        [("--version", "code"), tr("cli.option_version")],
    ]
    return blocks(
        tr("cli.about"),
        _heading(tr("cli.commands")) + table(commands, indent=2, whole=2),
        _heading(tr("cli.options")) + table(options, indent=2, whole=2),
        tr("cli.conventions"),
    )


def matching(words: Sequence[str]) -> list[Subcommand]:
    """The commands that start with `words`, or that `words` start with."""
    documented = [each for group in groups().values() for each in group]
    found = [each for each in documented if all(a == b for a, b in zip(each.words, words, strict=False))]
    if not found:
        raise unknown(words)
    return found


def help_for(words: Sequence[str]) -> str:
    if not words:
        return _overview()
    commands = matching(words)

    def entry(command: Subcommand) -> str:
        text = tr(command.help or "") if len(commands) == 1 else description(command)[0]
        return styled(f"quarterdeck {command.usage}", "code") + "\n" + indented(text, 4)

    return "\n".join(map(entry, commands))


def unknown(words: Sequence[str]) -> KnownError:
    import difflib

    everything = groups()
    if group := everything.get(words[0]):
        choices = ", ".join(dict.fromkeys(each.words[1] for each in group if len(each.words) > 1))
        return KnownError("cli.SUBCOMMAND_NEEDED", command=words[0], choices=choices)
    if close := difflib.get_close_matches(words[0], everything, n=1):
        return KnownError("cli.COMMAND_MISSPELT", command=words[0], close=close[0])
    return KnownError("cli.COMMAND_UNKNOWN", command=words[0][:60])
