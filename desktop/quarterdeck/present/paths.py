"""Finds the paths in a chat or a log, and the file of a task that each one means."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import PurePosixPath

SCHEME = "path:"
_MOST_LINKS = 100  # in one piece of HTML; a long listing would be slow to lay out

_SUFFIXES = (
    "py|pyi|js|jsx|mjs|cjs|ts|tsx|vue|svelte|go|rs|c|h|cc|cpp|hpp|cs|java|kt|scala|swift|rb|php|ex|exs|hs|lua|dart|zig|"
    "pl|sh|sql|proto|css|scss|html|xml|json|yaml|yml|toml|ini|cfg|conf|csv|md|rst|txt|lock|mod|gradle|tf"
)
# Chinese text runs up to a path with no space, so only a name after a slash may be in Chinese.
_PATH = re.compile(
    rf"""(?<![A-Za-z0-9_./@:~-])
    (?P<path>(?:/?[A-Za-z0-9_.@+-]{{1,100}}/(?:[\w.@+-]{{1,100}}/){{0,30}}[\w.@+-]{{0,100}}?|[A-Za-z0-9_.-]{{1,100}})
        \.(?:{_SUFFIXES}))
    (?![A-Za-z0-9_/(-]|\.[A-Za-z0-9])
    (?:(?::|\#L|(?:"|&quot;),\ line\ )(?P<line>\d{{1,9}}))?""",
    re.VERBOSE,
)
_ANY_SUFFIX = re.compile(rf"\.(?:{_SUFFIXES})(?![A-Za-z])")
_TAGS = re.compile(r"(<a .*?</a>|<[^>]*>)", re.DOTALL)


@dataclass(frozen=True)
class FilePlace:
    """A path as somebody wrote it, and perhaps a line."""

    path: str
    line: int | None = None

    @property
    def url(self) -> str:
        return f"{SCHEME}{self.path}" + (f":{self.line}" if self.line else "")

    @classmethod
    def parse(cls, text: str) -> "FilePlace":
        """From its `url`, or from `path:line`."""
        text = text.removeprefix(SCHEME)
        path, _, line = text.rpartition(":")
        return cls(path, int(line)) if path and line.isdecimal() and len(line) < 10 else cls(text)


def find_paths(text: str, *, bare_names: bool = False) -> Iterator[tuple[int, int, FilePlace]]:
    """Where each starts and ends. A name with no folder and no line, such as Node.js, counts only on request."""
    for match in _PATH.finditer(text) if _ANY_SUFFIX.search(text) else ():
        if bare_names or match["line"] or "/" in match["path"]:
            yield match.start(), match.end(), FilePlace(match["path"], int(match["line"] or 0) or None)


def with_path_links(html: str) -> str:
    """For HTML of our own making. A link's address is the `url` of its place."""
    if not _ANY_SUFFIX.search(html):
        return html
    parts = _TAGS.split(html)
    room = _MOST_LINKS
    for index in range(0, len(parts), 2):
        text = parts[index]
        in_code = index > 0 and parts[index - 1] == '<code class="code">'
        found = list(find_paths(text, bare_names=in_code))[:room]
        room -= len(found)
        for start, end, place in reversed(found):
            text = f'{text[:start]}<a href="{escape(place.url)}">{text[start:end]}</a>{text[end:]}'
        parts[index] = text
    return "".join(parts)


def files_meant(written: str, files: Sequence[str], *, folders: Sequence[str] = ()) -> list[str]:
    """Those of `files` that the path may stand for.

    A relative path may lack its first folders. An absolute one counts only if it holds one of `folders`, which are
    what the task's checkouts have in their paths.
    """
    path = PurePosixPath(written)
    if path.is_absolute():
        if not any(folder in written for folder in folders):
            return []
        known = set(files)
        endings = ("/".join(path.parts[start:]) for start in range(1, len(path.parts)))
        return [ending for ending in endings if ending in known][:1]
    name = str(path)
    if name not in files and name.startswith(("a/", "b/")):  # as in a patch
        name = name[2:]
    return [name] if name in files else [file for file in files if file.endswith(f"/{name}")]


def files_named(query: str, files: Sequence[str], most: int = 60) -> list[str]:
    """The best first: by the start of the name, the name, the whole path, and then its letters in order."""
    words = query.casefold().split()
    if not words:
        return list(files[:most])
    in_order = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in "".join(words)))

    def rank(path: str) -> tuple[int, int]:
        path = path.casefold()
        name = path.rpartition("/")[2]
        tests = name.startswith(words[-1]), words[-1] in name, all(word in path for word in words), True
        return tests.index(True), len(path)

    return sorted((path for path in files if in_order.match(path.casefold())), key=rank)[:most]
