"""The description of a new pull request."""

import re

_OPENING_HEADING = re.compile(r"\s*(?:<!--.*?-->\s*)*#{1,6} +(?P<words>[^\n]*)\n*(?:<!--.*?-->\n*)*", re.DOTALL)
_ASKS_FOR_A_SUMMARY = re.compile(r"summary|descri|what|overview|changes|概述|描述|说明", re.IGNORECASE)


def pull_description(explanation: str, template: str) -> str:
    """`explanation` is the commit message without its subject. The template's boxes are left for the person to tick."""
    heading = _OPENING_HEADING.match(template)
    place = heading.end() if heading and _ASKS_FOR_A_SUMMARY.search(heading["words"]) else 0
    parts = (template[:place], explanation, template[place:])
    return "\n\n".join(part.strip() for part in parts if part.strip())
