"""The programs that checks run, from `resources/runners/tools.toml`, which explains the fields."""

import tomllib
from functools import cache

from quarterdeck.domain.base import Model
from quarterdeck.text.assets import asset


class Tool(Model):
    """A test runner, a linter or a task runner."""

    name: str
    commands: list[str]
    runs_tests: bool = False
    files: list[str] = []
    shadowed_by: list[str] = []
    sections: dict[str, list[str]] = {}
    loads: list[str] = []
    built_by: list[str] = []
    reports: list[str] = []


@cache
def all_tools() -> list[Tool]:
    tables = tomllib.loads(asset("resources/runners/tools.toml").read_text(encoding="utf-8"))
    return [Tool(name=name, **table) for name, table in tables.items()]
