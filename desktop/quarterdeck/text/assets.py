"""Finds the files that ship with the app, in a checkout, a wheel or a bundle."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parents[1]


def asset(path: str) -> Path:
    """`path` starts with `resources/` or `locales/`."""
    return _ROOT / path
