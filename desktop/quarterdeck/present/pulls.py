"""The description of a new pull request."""

import re

from quarterdeck.present.evidence import Record
from quarterdeck.present.findings import evidence_markdown

_OPENING_HEADING = re.compile(r"\s*(?:<!--.*?-->\s*)*#{1,6} +(?P<words>[^\n]*)\n*(?:<!--.*?-->\n*)*", re.DOTALL)
_ASKS_FOR_A_SUMMARY = re.compile(r"summary|descri|what|overview|changes|概述|描述|说明", re.IGNORECASE)


def pull_description(explanation: str, template: str, task: Record) -> str:
    """`explanation` is the commit message without its subject. The template's boxes are left for the person to tick."""
    heading = _OPENING_HEADING.match(template)
    place = heading.end() if heading and _ASKS_FOR_A_SUMMARY.search(heading["words"]) else 0
    parts = (template[:place], explanation, template[place:], evidence_markdown(task))
    return "\n\n".join(part.strip() for part in parts if part.strip())
