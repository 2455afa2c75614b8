"""Works out which files a `setup` command depends on, so that it runs again only when one of them changes."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase, translate
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import KB
from quarterdeck.system.decoding import read_text

# Manifests, lock files and package managers' settings, in any folder and any letter case.
_MANIFESTS = (
    "*.lock", "*.lockb", "*.lockfile", "*-lock.*", "*.lock.*", "*.locked", "*.resolved", "*.patch",
    "package.json", "npm-shrinkwrap.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc*", ".pnpmfile.*", "bunfig.toml",
    "deno.json*", "pyproject.toml", "setup.py", "setup.cfg", "pipfile", "pylock*.toml", "uv.toml", "poetry.toml",
    "pixi.toml", "*requirements*.txt", "*requirements*.in", "constraints*.txt", "environment*.y*ml", "tox.ini",
    "cargo.toml", "rust-toolchain*", "go.mod", "go.sum", "go.work*", "gemfile", "*.gemspec", "composer.json",
    "mix.exs", "rebar.config", "pom.xml", "*.gradle", "*.gradle.kts", "gradle*.properties", "*.versions.toml", "*.sbt",
    "deps.edn", "project.clj", "*.csproj", "*.fsproj", "*.sln", "directory.*.props", "nuget.config", "global.json",
    "package.swift", "podfile", "pubspec.yaml", "*.cabal", "stack.yaml", "*.opam", "build.zig.zon", "cmakelists.txt",
    "meson.build", "configure.ac", "conanfile.*", "vcpkg.json", "*.nix", "*.prisma", "dockerfile", "*compose.y*ml",
    ".tool-versions", "*mise.toml", ".nvmrc", ".*-version",
)  # fmt: skip
_MANIFEST = re.compile("|".join(map(translate, _MANIFESTS)), re.IGNORECASE)
_RECIPE_FILES = {
    "make": ("GNUmakefile", "Makefile", "makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
}
_NODE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_INSTALL_SCRIPTS = frozenset({"preinstall", "install", "postinstall", "prepare"})
# The word after one of these says where to work, and not what to read.
_BEFORE_A_PLACE = frozenset({"cd", "pushd", "-C", "--prefix", "--dir", "--cwd", "--directory", "--project", "-e"})
_WORD = re.compile(r"[\w.*@+/:-]+")
# What these make is a copy or a build of the sources, so it is out of date after any change.
_BUILDS = re.compile(
    r"\b(run|yarn|pnpm|make|just)\s+(build|generate|compile|codegen)\b|\bgo\s+generate\b"
    r"|\bpip3?\s+install\s+((?!-e\b|--editable)[^\s;&|]+\s+)*[\"']?\.(?![\w.])"
)
_EDITABLE = re.compile(r"(?<!uv )\bpip3?\s+install\b[^;&|\n]*\s(-e|--editable)\b")
_SCRIPT_BYTES = 64 * KB
_MOST_SCRIPTS = 50


@dataclass(frozen=True)
class SetupInputs:
    """What one `setup` command reads, as far as its text and its scripts tell."""

    named: frozenset[str]  # files, folders and globs, from the top of the checkout
    builds_sources: bool
    installs_editable: bool

    def touched_by(self, changed: Iterable[str]) -> bool:
        return any(self._reads(path) for path in changed)

    def _reads(self, path: str) -> bool:
        if self.builds_sources or _MANIFEST.match(posixpath.basename(path)):
            return True
        return any(fnmatchcase(path, name) or path.startswith(f"{name}/") for name in self.named)


def setup_inputs(checkout: Path, folder: str, command: str) -> SetupInputs:
    """`folder` is where in `checkout` the command starts. Reads files, so call it off the event loop."""
    texts = [command]
    named: set[str] = set()
    places = {folder}
    for text in texts:  # grows as scripts are found
        words = _WORD.findall(text)
        paths = set()
        for before, word in zip(["", *words], words, strict=False):
            found = {posixpath.normpath(posixpath.join(place, word.lstrip("/"))) for place in places}
            if before in _BEFORE_A_PLACE:
                places |= {place for place in found if (checkout / place).is_dir()}
            elif word.strip("./*"):
                paths |= {path for path in found if not path.startswith("..")}
        scripts = [_text(checkout / path) for path in sorted(paths - named) if _is_script(checkout / path)]
        places |= {posixpath.dirname(path) for path in paths if _is_script(checkout / path)}
        named |= paths
        for place in sorted(places):
            scripts += _package_scripts(checkout / place, set(words))
            for name in (name for word in words for name in _RECIPE_FILES.get(word, ())):
                named.add(posixpath.normpath(posixpath.join(place, name)))
                scripts += _recipes(_text(checkout / place / name), set(words))
        texts += [script for script in scripts if script not in texts][: _MOST_SCRIPTS - len(texts)]
    whole = "\n".join(texts)
    return SetupInputs(frozenset(named), bool(_BUILDS.search(whole)), bool(_EDITABLE.search(whole)))


def _is_script(path: Path) -> bool:
    with suppress(OSError):  # a word may be too long for a file's name
        if not path.is_file() or path.stat().st_size > _SCRIPT_BYTES:
            return False
        is_list = path.suffix in (".txt", ".in") and "requirements" in path.as_posix()  # `-r` names further lists
        return is_list or path.suffix in ("", ".sh", ".bash", ".py", ".js", ".mjs", ".rb", ".ps1", ".cmd", ".bat")
    return False


def _text(path: Path) -> str:
    """Without comments, whose words name nothing."""
    try:
        return re.sub(r"(?m)^\s*#.*", "", read_text(path))
    except (OSError, KnownError):
        return ""


def _package_scripts(folder: Path, words: set[str]) -> list[str]:
    if not words & _NODE_MANAGERS:
        return []
    try:
        scripts = dict(json.loads(_text(folder / "package.json"))["scripts"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return []
    return [str(script) for name, script in scripts.items() if name in words | _INSTALL_SCRIPTS]


def _recipes(text: str, targets: set[str]) -> Iterator[str]:
    """The rules of a Makefile or a justfile that these targets lead to. With none named, the first."""
    rules = dict(re.findall(r"(?m)^(\w[\w./-]*)[^:=\n]*:(?!=)(.*(?:\n[ \t].*)*)", text))
    wanted = [name for name in rules if name in targets] or list(rules)[:1]
    for name in wanted:  # grows with their prerequisites
        yield rules[name]
        wanted += [word for word in _WORD.findall(rules[name]) if word in rules and word not in wanted]
