"""`python -m tests.support.references` rewrites the reference pages and the snapshot of what scripts depend on.

It refuses to record a breaking change unless it is given `--breaking`.
"""

import inspect
import json
import re
import sys
import types
import typing
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from quarterdeck import programs  # noqa: F401 - registers its commands
from quarterdeck.api.catalogue import event_types, methods, signal_types
from quarterdeck.api.contract import Command
from quarterdeck.cli.help import groups
from quarterdeck.server.tools.registry import all_tools, input_schema
from quarterdeck.text.i18n import translate
from tests.support.compatibility import breaking_changes

ROOT = Path(__file__).parents[2]
SNAPSHOT = ROOT / "tests" / "api" / "schemas.json"
MARKER = "<!-- The rest is written by `python -m tests.support.references`. -->"


def _prose(text):
    return " ".join((text or "").split())


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def command_reference():
    parts = []
    for name, commands in groups().items():
        rows = []
        for command in commands:
            summary, _, details = translate(command.help, {}, into="en").partition("\n")
            details = re.sub(r"(?<![\w`-])--[a-z-]+", r"`\g<0>`", _prose(details))
            rows.append([f"`{command.usage}`", f"{summary}. {details}".strip()])
        parts.append(f"### {name}\n\n{_table(['Command', 'What it does'], rows)}")
    return "\n\n".join(["## Commands", *parts])


class _Records(dict):
    """Writes types, and remembers each record that they name."""

    def type(self, annotation):
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin in (typing.Union, types.UnionType):
            return " | ".join(dict.fromkeys(map(self.type, arguments)))
        if origin is typing.Literal:
            return " | ".join(map(json.dumps, arguments))
        if origin is typing.Annotated:
            return self.type(arguments[0])
        if origin in (list, tuple, set):
            return f"[{', '.join(self.type(each) for each in arguments if each is not ...)}]"
        if origin is dict:
            return "object" if arguments[1] is typing.Any else f"{{string: {self.type(arguments[1])}}}"
        if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
            if annotation not in self:
                self[annotation] = ""
                self[annotation] = self.fields(annotation)
            return annotation.__name__
        names = {str: "string", int: "integer", float: "number", bool: "boolean", None: "null", type(None): "null"}
        return names.get(annotation, "any")

    def fields(self, model):
        return ", ".join(
            f"`{name}{'' if field.is_required() else '?'}: {self.type(field.annotation)}`"
            for name, field in model.model_fields.items()
            if not (name == "request_id" and issubclass(model, Command))
        )


def api_reference():
    records, parts = _Records(), ["## Methods"]
    for module, declared in methods().items():
        rows = [
            [
                f"`{method.method}`" + (" †" if issubclass(method, Command) else ""),
                records.fields(method),
                f"`{records.type(method.result_type())}`",
                _prose(method.__doc__),
            ]
            for method in declared
        ]
        title = module.__name__.rpartition(".")[2].replace("_", " ").capitalize()
        parts += [f"### {title}", _table(["Method", "Parameters", "Result", "What it does"], rows)]
    for title, kinds in (("Events", event_types()), ("Signals", signal_types())):
        ours = {name: kind for name, kind in sorted(kinds.items()) if kind.__module__.startswith("quarterdeck.")}
        rows = [[f"`{name}`", records.fields(kind), _prose(kind.__doc__)] for name, kind in ours.items()]
        parts += [f"## {title}", _table(["Type", "Data", "Meaning"], rows)]
    rows = sorted([f"`{model.__name__}`", fields] for model, fields in records.items())
    return "\n\n".join([*parts, "## Records", _table(["Record", "Fields"], rows)])


def pages():
    """Each page's path, and what it should hold."""
    generated = {ROOT / "docs/api.md": api_reference(), ROOT / "docs/command-line.md": command_reference()}
    return {
        path: f"{path.read_text(encoding='utf-8').partition(MARKER)[0]}{MARKER}\n\n{text}\n"
        for path, text in generated.items()
    }


def _bare(schema, *, names=False):
    """Without what only people read."""
    if isinstance(schema, list):
        return [_bare(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if names or key not in ("title", "description", "default")}
    return {key: _bare(value, names=not names and key in ("properties", "$defs")) for key, value in kept.items()}


def schemas():
    declared = [method for area in methods().values() for method in area]
    notifications = event_types() | signal_types()
    wanted = {
        **{("parameters", each.method): each for each in declared},
        **{("results", each.method): each.result_type() for each in declared},
        **{("notifications", name): each for name, each in notifications.items() if each.__module__.startswith("quar")},
    }
    found, shared = TypeAdapter.json_schemas([(key, "validation", TypeAdapter(each)) for key, each in wanted.items()])
    snapshot = {
        "commands": {" ".join(each.words): each.usage for group in groups().values() for each in group},
        "tools": {name: _bare(input_schema(tool.arguments)) for name, tool in all_tools().items()},
        "records": _bare(shared)["$defs"],
    }
    for ((section, name), _), schema in found.items():
        snapshot.setdefault(section, {})[name] = _bare(schema)
    return snapshot


def _one_a_line(snapshot):
    def section(entries):
        return ",\n".join(f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in sorted(entries.items()))

    return "{\n" + ",\n".join(f' "{name}": {{\n{section(each)}\n }}' for name, each in snapshot.items()) + "\n}\n"


def main():
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
    now = schemas()
    if "--breaking" not in sys.argv and (broken := breaking_changes(json.loads(SNAPSHOT.read_text()), now)):
        sys.exit("\n".join([*broken, "These would break scripts. Undo them, or run this again with --breaking."]))
    SNAPSHOT.write_text(_one_a_line(now))


if __name__ == "__main__":
    main()
