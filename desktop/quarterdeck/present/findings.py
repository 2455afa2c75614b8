"""A task's findings in words, for every client. Findings come as plain JSON."""

import re

from quarterdeck.present.evidence import Fact, Record, Tone
from quarterdeck.present.plain_text import one_line
from quarterdeck.text.i18n import Tr, TrValue, translate


class Sentence(Tr):
    """One of the engine's phrases, which may be a later release's."""

    def __init__(self, phrase: Record) -> None:
        super().__init__(phrase["key"], **phrase["params"])

    def __str__(self) -> str:
        return one_line(translate(self.key, self.params, fallback=self.key.rpartition(".")[2]))


def finding_fact(task: Record, finding: Record) -> Fact:
    """While the worker is at work, a finding may no longer be true, so it loses its colour."""
    tone: Tone = "warning" if finding["holds"] else "muted"
    icon = "triangle-alert" if finding["holds"] else "info"
    if is_from_trial_merge(finding):
        tone = "failed"
        icon = "git-merge"
    if task["state"] in ("queued", "working"):
        tone = "muted"
    return Fact(Sentence(finding["text"]), tone, icon, "\n".join(evidence_lines(finding)))


def is_from_trial_merge(finding: Record) -> bool:
    return bool(finding["text"]["key"] == "findings.conflict")


def findings_count(task: Record) -> Fact | None:
    """A conflict has a fact of its own."""
    facts = [finding_fact(task, each) for each in task.get("findings", []) if not is_from_trial_merge(each)]
    return Fact(Tr("findings.count", count=len(facts)), facts[0].tone, facts[0].icon) if facts else None


def warning_facts(task: Record) -> list[Fact]:
    """The warnings that are not findings."""
    said = [finding["text"] for finding in task.get("findings", [])]
    return [Fact(Sentence(each), "warning", "triangle-alert") for each in task["warnings"] if each not in said]


def place_name(place: Record) -> str:
    return one_line(f"{place['path']}:{place['line']}" if place["line"] else place["path"])


def evidence_lines(finding: Record) -> list[str]:
    """The tests and places that the sentence has not named already."""
    named = {name for each in finding["text"]["params"].values() for name in re.split(", | … ", str(each))}
    lines = [
        line for line in (*map(one_line, finding["tests"]), *map(place_name, finding["places"])) if line not in named
    ]
    return [*lines, f"… (+{finding['more']})"] if finding["more"] else lines


def evidence_markdown(task: Record) -> str:
    """The check and the findings, for a pull request. Others read it, so it has no path of the person's machine."""
    check = task.get("check")
    lines = []
    if check and check["tests"]:
        lines += [str(Tr("findings.checked", **check["tests"])), ""]
    if task["findings"]:
        lines += [f"### {Tr('findings.heading')}", ""]
    for finding in task["findings"]:
        if finding["kind"] in ("outside", "left_out"):
            lines.append(f"- {TrValue('findings.shared_', finding['kind'])}")
            continue
        text = finding["text"]
        params = {name: _code(each) if isinstance(each, str) else each for name, each in text["params"].items()}
        lines.append(f"- {Sentence({**text, 'params': params})}")
        lines += [f"  - {_code(line)}" for line in evidence_lines(finding)]
    return "\n".join(lines).strip()


def _code(text: str) -> str:
    """As code, a name can be no link, mention or markup."""
    text = " ".join(text.split())
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
