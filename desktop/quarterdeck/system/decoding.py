"""Turns the bytes of a file that somebody else saved into text. `chardet` names the encoding."""

import re
from collections.abc import Sequence
from pathlib import Path

from quarterdeck.domain.errors import KnownError

# gb18030 includes GBK, and cp1252 the printable characters of Latin-1.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252")

# chardet takes a GBK log with colour codes for binary, and weighs only a file's first 16 KB, where ASCII drowns out a
# few lines of GBK. It has no parameter for either, so it is given the text without them.
_CONTROLS_AS_SPACES = bytes.maketrans(bytes(range(1, 32)), b" " * 31)
_LONG_ASCII = re.compile(rb"([ -~]{8})[ -~]{64,}([ -~]{8})")


def detect_encoding(data: bytes, name: str, *, among: Sequence[str] = _ENCODINGS, no_match: str | None = None) -> str:
    """Python's name for the encoding. If none fits and there is no `no_match`, the refusal cites `name`."""
    if data.isascii() and b"\0" not in data:
        return "utf-8"  # such as our own settings: a command would take twice as long if it had to load chardet

    import chardet

    sample = _LONG_ASCII.sub(rb"\1\2", data.translate(_CONTROLS_AS_SPACES))
    found = chardet.detect(sample, include_encodings=among, no_match_encoding=no_match, compat_names=False)
    encoding = found["encoding"]
    if encoding is None:
        raise KnownError("common.NOT_TEXT", name=name)
    return encoding


def decode_text(data: bytes, name: str) -> str:
    """The text, with `\\n` line ends and no byte-order mark."""
    try:
        text = data.decode(detect_encoding(data, name))
    except UnicodeDecodeError as error:
        raise KnownError("common.NOT_TEXT", name=name) from error
    if "\0" in text:
        raise KnownError("common.NOT_TEXT", name=name)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes(), str(path))
