"""Project memory."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import Cell, blocks, indented, phrase, said, styled, table, when
from quarterdeck.text.i18n import tr


def _writer(writer: Json) -> str:
    return tr(f"memory.by_{writer['kind']}", name=writer["name"], task=writer["task"])


def _patch(patch: str) -> str:
    styles = {"+": "good", "-": "failed", "@": "muted"}
    return "\n".join(styled(line, styles.get(line[:1], "")) for line in patch.split("\n"))


def _files(files: Json) -> str:
    rows: list[list[Cell]] = [
        [(each["path"], "code"), f"{each['size'] / 1024:.1f} KB", when(each["changed_at"]), phrase(each["problem"])]
        for each in files
    ]
    return table(rows) if rows else tr("cli_memory.empty")


def _history(changes: Json) -> str:
    rows: list[list[Cell]] = [
        [
            (each["commit"][:8], "code"),
            when(each["at"]),
            _writer(each["writer"]),
            tr(f"memory.did_{each['action']}", path=", ".join(each["paths"])),
        ]
        for each in changes
    ]
    return table(rows) if rows else tr("cli_memory.empty")


def _saved(saved: Json) -> str:
    lines = [tr("cli_memory.saved", path=saved["path"])]
    if replaced := saved["replaced"]:
        lines.append(tr("cli_memory.replaced", writer=_writer(replaced), commit=saved["commit"][:8]))
    return "\n".join(lines)


def _proposal(proposal: Json) -> str:
    heading = f"{styled(proposal['id'], 'bold')}  {proposal['path']}  {_writer(proposal['writer'])}"
    return f"{heading}\n{indented(_patch(proposal['patch']))}"


def _proposals(proposals: Json) -> str:
    return blocks(*map(_proposal, proposals)) or tr("cli_memory.no_proposals")


def _hits(hits: Json) -> str:
    return table([(f"{each['path']}:{each['line']}", "code"), each["text"]] for each in hits) or tr("memory.no_hits")


@command("memory list PROJECT", "cli_memory.list", show=_files)
def list_files(cli: Cli, project: str) -> Json:
    return cli.call("memory.list", project=project)["files"]


direct("memory read PROJECT PATH", "cli_memory.read", "memory.read", show=lambda file: file["text"].removesuffix("\n"))


@command("memory write PROJECT PATH TEXT [--base VERSION]", "cli_memory.write", show=_saved)
def write(cli: Cli, project: str, path: str, text: str, base: str | None) -> Json:
    """Without a base the text replaces the file, so we say whose text that was."""
    saved = cli.call("memory.write", project=project, path=path, text=text, version=base)
    latest, *earlier = cli.call("memory.history", project=project, path=saved["path"], limit=2)
    by_another = base is None and earlier and latest["writer"]["kind"] == "person" != earlier[0]["writer"]["kind"]
    return saved | {"commit": latest["commit"], "replaced": earlier[0]["writer"] if by_another else None}


direct("memory history PROJECT [PATH]", "cli_memory.history", "memory.history", show=_history)
direct("memory show PROJECT COMMIT", "cli_memory.show", "memory.patch", show=_patch)
direct("memory undo PROJECT COMMIT", "cli_memory.undo", "memory.undo", show=lambda change: _history([change]))
direct("memory remove PROJECT PATH", "cli_memory.remove", "memory.remove", show=lambda change: _history([change]))
direct("memory search PROJECT TEXT", "cli_memory.search", "memory.search", show=_hits)


@command("memory proposals PROJECT", "cli_memory.proposals", show=_proposals)
def proposals(cli: Cli, project: str) -> Json:
    return cli.call("memory.list", project=project)["proposals"]


direct(
    "memory accept PROJECT PROPOSAL",
    "cli_memory.accept",
    "memory.review",
    show=said("cli_memory.accepted"),
    accept=True,
)
direct(
    "memory reject PROJECT PROPOSAL",
    "cli_memory.reject",
    "memory.review",
    show=said("cli_memory.rejected"),
    accept=False,
)
direct("memory sync PROJECT", "cli_memory.sync", "memory.sync", show=said("memory.synced"))


@command("memory folder PROJECT", "cli_memory.folder", show=lambda found: found["folder"])
def folder(cli: Cli, project: str) -> Json:
    return {"folder": cli.call("memory.list", project=project)["folder"]}
