"""Takes terminal escapes out of what another program printed."""

import re

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text)
