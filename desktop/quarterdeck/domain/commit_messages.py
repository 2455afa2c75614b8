"""Commit messages: the draft in a worker's report, and those made from it."""

import re

_DRAFT = re.compile(r"^( *)(`{3,}|~{3,}) *commit(?:[- ]message)? *\n(.*?)^ *\2 *$", re.M | re.S | re.I)
_TASK_PREFIX = re.compile(r"^T\d+: +")
_LONGEST = 20_000


def tidy_message(text: str) -> str:
    """Without the white space that git would strip, whatever the line endings."""
    lines = text.removeprefix("\ufeff").splitlines()
    return "\n".join(line.rstrip() for line in lines).strip()


def drafted_in(report: str) -> str | None:
    """The report's last code block that is marked `commit`."""
    blocks = _DRAFT.findall(tidy_message(report))
    if not blocks:
        return None
    indent, _, text = blocks[-1]
    message = "\n".join(line.removeprefix(indent) for line in text.splitlines()).strip()
    return _TASK_PREFIX.sub("", message)[:_LONGEST] or None


def subject_of(message: str) -> str:
    return message.partition("\n")[0]
