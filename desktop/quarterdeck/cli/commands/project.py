"""Projects."""

import os
import re

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import as_json, blocks, fields, phrase, said, styled, table
from quarterdeck.cli.values import local_path, typed_text
from quarterdeck.system.command_lines import join_command
from quarterdeck.text.i18n import tr
from quarterdeck.text.pasted import unquoted

_ADDRESS = re.compile(r"\w[\w+.-]*://|[\w.@-]{2,}:|\w[\w-]*/[\w.-]+$")  # a URL, `host:path` or `owner/repo`


def _source(cli: Cli, text: str) -> str:
    text, path = unquoted(text), local_path(text)
    return text if cli.machine or not text or (_ADDRESS.match(text) and not os.path.exists(path)) else str(path)


def _setting(value: object) -> str:
    if value is None:
        return "-"
    return value if isinstance(value, str) else as_json(value)


def notices(project: Json) -> list[str]:

    def offer(notice: Json) -> str:
        words = ["quarterdeck", "project", "update", project["name"]]
        words += ["--repository", notice["repository"]] if len(project["repositories"]) > 1 else []
        return "\n" + tr("repositories.update_with", command=join_command(words)) if notice["kind"] == "behind" else ""

    return [styled(phrase(notice["text"]), "waiting") + offer(notice) for notice in project.get("notices", [])]


def _show(project: Json) -> str:
    def repository(each: Json) -> str:
        keys = ("path", "folder", "remote", "base", "setup", "check", "test_report", "run")
        return f"{styled(each['name'], 'bold')}\n{fields((key, _setting(each.get(key) or None)) for key in keys)}"

    rules = fields((key, _setting(value)) for key, value in project["rules"].items())
    return blocks(
        styled(phrase(project["paused"]), "waiting"),
        *notices(project),
        *map(repository, project["repositories"]),
        f"{styled(tr('cli_project.rules'), 'bold')}\n{rules}",
    )


def _place(project: Json) -> str:
    folder = project["repositories"][0].get("folder")
    return f"{project['path']}/{folder}" if folder else str(project["path"])


def _list(projects: Json) -> str:
    rows = [((each["name"], "code"), _place(each), (phrase(each["paused"]), "waiting")) for each in projects]
    return table(rows, header=tr("cli_project.columns")) if rows else tr("cli_project.none")


def _megabytes(size: int) -> str:
    return f"{max(size / 1e6, 0.1) if size else 0:,.1f} MB"


def _disk_use(use: Json) -> str:
    pairs = [
        (tr("check_folders.name"), use["folders"]),
        (tr("check_folders.in_use"), use["in_use"] or None),
        (tr("cli_task.disk"), _megabytes(use["bytes"])),
    ]
    left = [styled(tr("check_folders.undeletable"), "waiting") + f"\n  {folder}" for folder in use["undeletable"]]
    return blocks(fields(pairs), *left)


def _cleaned(use: Json) -> str:
    freed = tr("check_folders.freed", size=_megabytes(use["freed_bytes"]))
    return blocks(freed, _disk_use(use) if use["folders"] or use["undeletable"] else "")


def _added(project: Json) -> str:

    return tr("cli_project.added", name=project["name"], path=_place(project), quoted=join_command([project["name"]]))


@command(
    "project add PATH_OR_URL [--name NAME] [--permissions ask|auto|trust] [--sandbox] [--init]",
    "cli_project.add",
    show=_added,
)
def add(cli: Cli, path_or_url: str, name: str | None, permissions: str | None, sandbox: bool, init: bool) -> Json:
    source = _source(cli, path_or_url)
    if sandbox:
        cli.call("sandbox.try")  # an earlier release's engine would ignore the option
    return cli.call_with_progress(
        "project.add", source=source, name=name, permissions=permissions or "ask", initialise=init, sandbox=sandbox
    )


direct("project list", "cli_project.list", "project.list", show=_list)
direct("project show PROJECT", "cli_project.show", "project.get", show=_show)


@command("project set PROJECT KEY VALUE [--repository NAME]", "cli_project.set", show=said("cli_project.was_set"))
def set_value(cli: Cli, project: str, key: str, value: str, repository: str | None) -> Json:
    value = typed_text(cli, value).strip() if value == "-" else value
    if key.lower() == "path" and value and not cli.machine:
        value = str(local_path(value))
    return {**cli.call("project.set", project=project, key=key, value=value, repository=repository), "key": key}


@command("project allow PROJECT PATH [--write]", "cli_project.allow", show=said("cli_project.allowed"))
def allow(cli: Cli, project: str, path: str, write: bool) -> Json:
    path = path if cli.machine else str(local_path(path))
    return {**cli.call("project.allow", project=project, path=path, write=write), "allowed": path}


@command("project add-repository PROJECT PATH_OR_URL [--init]", "cli_project.add_repository", show=_show)
def add_repository(cli: Cli, project: str, path_or_url: str, init: bool) -> Json:
    source = _source(cli, path_or_url)
    return cli.call_with_progress("project.add_repository", project=project, source=source, initialise=init)


direct(
    "project suggest PROJECT [--repository NAME]",
    "cli_project.suggest",
    "project.suggest",
    show=lambda found: fields(found.items()) or tr("cli_project.no_suggestions"),
)
direct(
    "project update PROJECT [--repository NAME]",
    "cli_project.update",
    "project.update",
    show=said("cli_project.updated"),
)
direct("project disk PROJECT", "check_folders.disk_help", "project.disk", show=_disk_use)
direct("project clean PROJECT", "check_folders.clean_help", "project.clean", show=_cleaned)
direct("project continue PROJECT", "cli_project.continue", "project.continue", show=said("cli_project.continued"))
direct("project remove PROJECT", "cli_project.remove", "project.remove", show=said("cli_project.removed"))
