"""A registry entry in words. It takes the entry as JSON, since the command line loads no models."""

from collections.abc import Mapping
from typing import Any

from quarterdeck.system.command_lines import join_command
from quarterdeck.text.i18n import tr

Entry = Mapping[str, Any]


def matches(entry: Entry, words: str) -> bool:
    text = " ".join([entry["id"], entry["name"], entry["description"], *entry["authors"]]).casefold()
    return all(word in text for word in words.casefold().split())


def origin(entry: Entry) -> str:
    return " · ".join(filter(None, [", ".join(entry["authors"]), entry["license"], entry["website"]]))


def steps(entry: Entry) -> list[tuple[str, str]]:
    """All that installing it fetches and runs, each with its label."""
    shown = [
        (tr("registry.downloads"), entry["download"]),
        (tr("registry.checksum"), entry["sha256"]),
        (tr("registry.runs"), join_command(entry["install_command"] or [])),
        (tr("registry.starts") if entry["download"] else tr("registry.starts_package"), join_command(entry["command"])),
        (tr("registry.variables"), join_command(f"{name}={value}" for name, value in entry["env"].items())),
    ]
    return [(label, text) for label, text in shown if text]


def is_unchecked(entry: Entry) -> bool:
    """npm and uv check their own downloads."""
    return bool(entry["download"] and not entry["sha256"])
