"""Turns one file's patch into text. Its old and its new side may be in different encodings."""

from quarterdeck.system.decoding import detect_encoding

# Git takes UTF-16 for binary, so it is never in a patch. Any bytes are valid Latin-1, so every patch can be shown.
_LABELS = {"utf-8": None, "gb18030": "GBK", "cp1252": "Latin-1", "iso8859-1": "Latin-1"}


def decode_patch(data: bytes) -> tuple[str, str | None]:
    """The text, and the name of the encoding if a side is not UTF-8."""
    lines = data.split(b"\n")
    old = _encoding_of_side(lines, b"-")
    new = _encoding_of_side(lines, b"+")
    # A hunk's heading quotes a line of the old side, which git may cut in the middle of a character.
    encodings = {b"-": old, b"@": old, b"+": new, b" ": new}
    decoded = [line.decode("utf-8" if _is_header(line) else encodings[line[:1]], "replace") for line in lines]
    return "\n".join(decoded), _LABELS[new] or _LABELS[old]


def _is_header(line: bytes) -> bool:
    names_a_file = line.startswith((b"--- a/", b'--- "a/', b"+++ b/", b'+++ "b/'))
    return names_a_file or not line.startswith((b"-", b"+", b" ", b"@"))


def _encoding_of_side(lines: list[bytes], sign: bytes) -> str:
    side = [line for line in lines if line.startswith((sign, b" ")) and not _is_header(line)]
    return detect_encoding(b"\n".join(side), among=list(_LABELS)) or "iso8859-1"
