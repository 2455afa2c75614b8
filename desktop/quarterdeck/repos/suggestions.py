"""Guesses a repository's `setup`, `check` and `run` from its files. Nothing here runs them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.decoding import read_text

Guess = tuple[str | None, str | None, str | None]

_NODE_MANAGERS = (
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install"),
    ("bun.lock", "bun", "bun install"),
    ("bun.lockb", "bun", "bun install"),
    ("package-lock.json", "npm", "npm ci"),
    ("package.json", "npm", "npm install --no-package-lock"),
)
_BY_FILE: dict[str, Guess] = {
    "Cargo.toml": (None, "cargo test", None),
    "go.mod": (None, "go test ./...", None),
    "gradlew": (None, "./gradlew check", None),
    "mvnw": (None, "./mvnw test", None),
    "pom.xml": (None, "mvn test", None),
    "mix.exs": ("mix deps.get", "mix test", None),
    "Package.swift": (None, "swift test", None),
    "Gemfile": ("bundle install", "bundle exec rake", None),
}


def _text(path: Path) -> str:
    try:
        return read_text(path)
    except (OSError, KnownError):
        return ""


def _first(prefix: str, offered: object, *wanted: str) -> str | None:
    names = offered if isinstance(offered, list | dict) else ()
    return next((f"{prefix} {name}" for name in wanted if name in names), None)


def _is_in_or_above(folder: Path, name: str) -> bool:
    """A package of a monorepo shares the lock file of its workspace."""
    for each in (folder, *folder.parents):
        if (each / name).exists():
            return True
        if (each / ".git").exists():
            break
    return False


def _node(root: Path) -> Guess:
    _, manager, setup = next(entry for entry in _NODE_MANAGERS if _is_in_or_above(root, entry[0]))
    try:
        scripts = dict(json.loads(_text(root / "package.json"))["scripts"])
    except (ValueError, KeyError, TypeError, RecursionError):
        scripts = {}
    real = [name for name, script in scripts.items() if "no test specified" not in str(script)]
    run = f"{manager} run"
    return setup, _first(run, real, "test", "check", "lint", "build"), _first(run, real, "dev", "start")


def _python(root: Path) -> Guess:
    if _is_in_or_above(root, "uv.lock"):
        setup = "uv sync"
        python = "uv run python"
    elif (root / "poetry.lock").exists():
        setup = "poetry install"
        python = "poetry run python"
    else:
        what = "-r requirements.txt" if (root / "requirements.txt").exists() else "-e ."
        setup = f"python3 -m venv .venv && .venv/bin/pip install {what} pytest"
        python = ".venv/bin/python"
    if (root / "manage.py").exists():
        return setup, f"{python} manage.py test", f"{python} manage.py runserver $PORT"
    tested = any(root.glob("test*")) or "pytest" in _text(root / "pyproject.toml")
    return setup, f"{python} -m pytest" if tested else None, None


def _guesses(root: Path) -> Iterator[Guess]:
    """What the repository says of itself comes before what its language usually needs."""
    for name, runner in (("justfile", "just"), ("Justfile", "just"), ("Makefile", "make")):
        targets = re.findall(r"^([\w-]+)\s*:(?!=)", _text(root / name), re.MULTILINE)
        yield (
            _first(runner, targets, "setup", "bootstrap", "deps"),
            _first(runner, targets, "check", "test"),
            _first(runner, targets, "dev", "run", "serve"),
        )
    if (root / "package.json").exists():
        yield _node(root)
    if any((root / name).exists() for name in ("pyproject.toml", "setup.py", "requirements.txt")):
        yield _python(root)
    yield from (guess for name, guess in _BY_FILE.items() if (root / name).exists())


def suggest_commands(root: Path) -> Guess:
    """Reads files, so call it off the event loop."""
    setup, check, run = (next(filter(None, column), None) for column in zip(*_guesses(root), strict=True))
    return setup, check, run
