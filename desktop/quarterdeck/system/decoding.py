"""Turns the bytes of a file that somebody else saved into text. `chardet` names the encoding."""

from collections.abc import Sequence
from pathlib import Path

from quarterdeck.domain.errors import KnownError

# gb18030 includes GBK, and cp1252 the printable characters of Latin-1.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252")


def detect_encoding(data: bytes, *, among: Sequence[str] = _ENCODINGS) -> str | None:
    """Python's name for the encoding, or None if the bytes are text in none of them."""
    sample = _sample_of(data)
    if not sample:
        return "utf-8"  # such as our own settings: a command would take twice as long if it had to load chardet

    import chardet

    found = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=among, no_match_encoding=None, compat_names=False
    )
    return found["encoding"]


def _sample_of(data: bytes) -> bytes:
    """The bytes that tell encodings apart. A page of ASCII lines would outweigh one line of Chinese."""
    if b"\0" in data:  # UTF-16 or UTF-32, whose lines do not end at a byte
        return data
    sample = b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    return sample.replace(b"\x1b", b"")  # chardet takes a few colour codes for a binary file


def decode_text(data: bytes, name: str) -> str:
    """The text, with `\\n` line ends and no byte-order mark."""
    encoding = detect_encoding(data)
    if encoding is None:
        raise KnownError("common.NOT_TEXT", name=name)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise KnownError("common.NOT_TEXT", name=name) from error
    if "\0" in text:
        raise KnownError("common.NOT_TEXT", name=name)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes(), str(path))
