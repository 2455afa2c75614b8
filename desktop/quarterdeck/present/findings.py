"""A task's findings in words, for every client. Findings come as plain JSON."""

import re

from quarterdeck.present.evidence import Fact, Record, Tone
from quarterdeck.text.i18n import Tr, translate

_ICONS = {
    "tests_removed": "circle-dashed",
    "tests_changed": "file-diff",
    "check_changed": "file-diff",
    "unproved": "info",
    "base_failing": "info",
    "flaky": "refresh-cw",
    "conflict": "git-merge",
    "clash": "git-merge",
}


class Sentence(Tr):
    """One of the engine's phrases, which may be a later release's."""

    def __init__(self, phrase: Record) -> None:
        super().__init__(phrase["key"], **phrase["params"])

    def __str__(self) -> str:
        return translate(self.key, self.params, fallback=self.key.rpartition(".")[2])


def finding_fact(finding: Record) -> Fact:
    tone: Tone = "warning" if finding["holds"] else "muted"
    if finding["kind"] == "conflict":
        tone = "failed"
    icon = _ICONS.get(finding["kind"], "triangle-alert")
    return Fact(Sentence(finding["text"]), tone, icon, "\n".join(evidence_lines(finding)))


def finding_facts(task: Record) -> list[Fact]:
    return [finding_fact(finding) for finding in task.get("findings", [])]


def warning_facts(task: Record) -> list[Fact]:
    """The warnings that are not findings."""
    said = [finding["text"] for finding in task.get("findings", [])]
    return [Fact(Sentence(each), "warning", "triangle-alert") for each in task["warnings"] if each not in said]


def place_name(place: Record) -> str:
    return f"{place['path']}:{place['line']}" if place["line"] else str(place["path"])


def evidence_lines(finding: Record) -> list[str]:
    """The tests and places that the sentence has not named already."""
    named = {name for each in finding["text"]["params"].values() for name in re.split(", | … ", str(each))}
    lines = [line for line in (*finding["tests"], *map(place_name, finding["places"])) if line not in named]
    return [*lines, f"… (+{finding['more']})"] if finding["more"] else lines


def version_texts(finding: Record) -> list[tuple[Tr, str]]:
    """Each text before the task and after it, under its heading."""
    return [
        (Tr(f"findings.{side}", name=versions["name"]), versions[side])
        for versions in finding["versions"]
        for side in ("before", "after")
    ]


def findings_markdown(task: Record) -> str:
    """A section for a pull request. Others read it, so it has no path of the person's machine."""
    items = []
    for finding in task.get("findings", []):
        shared = {**finding, "places": []} if finding["kind"] == "outside" else finding
        params = {
            name: _code(each) if isinstance(each, str) else each for name, each in finding["text"]["params"].items()
        }
        items.append(f"- {Sentence({'key': finding['text']['key'], 'params': params})}")
        items += [f"  - {_code(line)}" for line in evidence_lines(shared)]
    return "\n".join([f"### {Tr('findings.heading')}", "", *items]) if items else ""


def _code(text: str) -> str:
    """As code, a name can be no link, mention or markup."""
    text = " ".join(text.split())
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
