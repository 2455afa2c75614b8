"""Takes terminal escapes out of what another program printed."""

import re

_SEQUENCES = (
    r"\x1b\[[0-?]*[ -/]*[@-~]",  # colours and cursor moves
    r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?",  # window titles and links
    r"\x1b[(-/][0-~]",  # character sets, as `tput sgr0` prints
)
_CONTROLS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"  # all but tabs and line ends
_ESCAPES = re.compile("|".join([*_SEQUENCES, _CONTROLS]))


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text)
