"""Closes ways around the permission request: mentions of files, and edits to an agent's own settings."""

import os
import re
from pathlib import Path, PurePath

from quarterdeck.domain.base import Json

# An `@` that begins a word, whatever the script of the space or punctuation before it.
_MENTION = re.compile(r"""(?<![!-~])@(?="([^"]{1,4096})"|([^\s\ufeff]{1,4096}))""")
# What these hold decides what an agent runs without asking.
_SETTINGS = {
    *(".agents", ".claude", ".claude.json", ".codex", ".dsh", ".gemini", ".grok", ".kimi", ".mcp.json", ".pi"),
    *(".opencode", "opencode.json", "opencode.jsonc"),
}


def without_outside_mentions(blocks: list[Json], folder: Path) -> list[Json]:
    """Puts a backslash before each `@path` that leads out of `folder`. The agent can still ask to read the file."""

    def escaped(mention: re.Match[str]) -> str:
        named = mention[1] or mention[2]
        bare = named.partition("#")[0]  # a range of lines may follow
        readings = {named, bare, re.sub(r"\W+$", "", bare, flags=re.ASCII)}
        return "@" if all(_is_within(folder, each.strip()) for each in readings) else "\\@"

    for block in blocks:
        holder = block.get("resource", block)
        if "text" in holder:
            holder["text"] = _MENTION.sub(escaped, holder["text"])
    return blocks


def is_protected(paths: list[str], folder: Path, *, asking_shows_it: bool) -> bool:
    """Whether changing these files could change what runs unasked."""
    for path in paths:
        if asking_shows_it and _is_within(folder, path):
            return True
        for spelling in (folder / path, _resolved(folder / path)):
            own_parts = PurePath(
                os.path.relpath(spelling, folder) if spelling.drive == folder.drive else spelling
            ).parts
            if _SETTINGS.intersection(part.casefold().rstrip(". ") for part in own_parts):
                return True
    return False


def _resolved(path: Path) -> Path:
    return path if "\0" in str(path) else Path(os.path.realpath(path))


def _is_within(folder: Path, path: str) -> bool:
    root = _resolved(folder)
    return not path.startswith("~") and _resolved(root / path).is_relative_to(root)
