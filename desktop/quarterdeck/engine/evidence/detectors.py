"""The findings that need no run of the check."""

from collections.abc import Sequence

from quarterdeck.domain.finding_kinds import stray_finding
from quarterdeck.domain.findings import Finding, Place
from quarterdeck.engine.evidence.outside import outside_findings
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.diffs import Change
from quarterdeck.repos.stray_files import stray_files
from quarterdeck.repos.wording import printable
from quarterdeck.store.store import Store

DETECTED = ("stray_files", "outside")


async def detect(store: Store, context: TaskContext, start: str, head: str, changes: Sequence[Change]) -> list[Finding]:
    by_reason: dict[str, list[Place]] = {}
    for stray in await stray_files(context.root, start, head, changes):
        by_reason.setdefault(stray.reason, []).append(Place(path=printable(stray.path), line=stray.line))
    strays = [stray_finding(reason, places, head) for reason, places in by_reason.items()]
    return [*strays, *await outside_findings(store, context, start, head, idle=not changes)]
