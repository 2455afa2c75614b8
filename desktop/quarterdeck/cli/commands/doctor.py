"""What stands in the way on this machine, and a report to send."""

import sys
from pathlib import Path

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command
from quarterdeck.cli.terminal import blocks, harmless, indented, styled, width
from quarterdeck.domain.errors import KnownError
from quarterdeck.text.i18n import tr

_MARKS = {"ok": ("✓", "good"), "unused": ("○", "muted"), "warning": ("◆", "waiting"), "failed": ("✗", "failed")}
_PLAIN_MARKS = {"ok": "+", "unused": "-", "warning": "!", "failed": "X"}


def _mark(status: str) -> str:
    sign, style = _MARKS[status]
    try:
        "".join(each for each, _ in _MARKS.values()).encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        sign = _PLAIN_MARKS[status]
    return styled(sign, style)


def _show(report: Json) -> str:
    names = [tr(f"cli_doctor.name_{each['name']}") for each in report["checks"]]
    room = max(map(width, names))
    lines = []
    for name, each in zip(names, report["checks"], strict=True):
        lines.append(f"{_mark(each['status'])} {name}{' ' * (room - width(name))}  {each['summary']}")
        if each["remedy"]:
            lines.append(styled(indented(each["remedy"], room + 4), "muted"))
    return blocks("\n".join(lines), report["export"] and tr("cli_doctor.exported", path=report["export"]))


@command("doctor [--export FILE]", "cli_doctor.doctor", show=_show, local=True)
def doctor(cli: Cli, export: Path | None) -> Json:
    from quarterdeck.cli.checks import examine
    from quarterdeck.maintenance.diagnostics import export_diagnostics

    findings = list(examine(cli))
    failed = sum(each.status == "failed" for each in findings)
    report: Json = {"ok": not failed, "checks": [each._asdict() for each in findings], "export": export and str(export)}
    if export:
        export_diagnostics(cli.home, export, report["checks"])
    if not failed:
        return report
    cli.partial = report
    if not cli.as_json:
        print(_show(harmless(report)), end="\n\n", flush=True)
    raise KnownError("cli_doctor.PROBLEMS_FOUND", count=failed)
