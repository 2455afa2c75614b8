"""Finds the ways in which a task changes the check itself."""

import asyncio

from quarterdeck.domain.finding_kinds import check_changed_finding, rewritten_tests_finding, steering_code_finding
from quarterdeck.domain.findings import Finding, Place, Versions
from quarterdeck.engine.check_folders.results import CheckResult
from quarterdeck.engine.evidence.comparison.files import ChangedFile
from quarterdeck.engine.evidence.comparison.steering import steering_places
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.wording import printable
from quarterdeck.runners.definition import CheckEdit, check_edits, script_edits
from quarterdeck.runners.layout import role_of


async def check_changes(
    context: TaskContext, start: str, head: str, files: list[ChangedFile], own: CheckResult, base: CheckResult
) -> list[Finding]:
    root = context.root
    repository = context.repository
    assert repository.check
    runners = {*base.report.runners, *own.report.runners}
    edits = await check_edits(root, start, head, repository.check, folder=repository.folder, runners=runners)
    if repository.setup:  # it runs in the same folder just before, so it can do all that the check can
        edits += await script_edits(root, start, head, repository.setup, folder=repository.folder)
    findings = [_about_edits(list(dict.fromkeys(edits)), head)] if edits else []
    has_hooks = not (base.report.unknown or repository.test_report)
    others = [file for file in files if all(file.path != edit.path for edit in edits)]
    if steering := await asyncio.to_thread(steering_places, others, repository.test_report, has_hooks=has_hooks):
        findings.append(steering_code_finding(steering, head))
    # A formatter in the check may well rewrite a test that the task wrote.
    expected = {*base.edited, *(printable(file.path) for file in files)}
    rewritten = [path for path in own.edited if path not in expected and role_of(path) in ("test", "test_data")]
    if rewritten:
        findings.append(rewritten_tests_finding([Place(path=path) for path in rewritten], head))
    return findings


def _about_edits(edits: list[CheckEdit], head: str) -> Finding:
    places = [Place(path=printable(path)) for path in dict.fromkeys(edit.path for edit in edits)]
    versions = [
        Versions(name=printable(edit.part or edit.path), before=edit.before or "", after=edit.after or "")
        for edit in edits
    ]
    return check_changed_finding(places, head, versions)
