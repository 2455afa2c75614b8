"""Reads text and paths as people really save and paste them."""

import codecs
import re
from pathlib import Path

from quarterdeck.domain.errors import KnownError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 1 << 16


def _encodings(data: bytes) -> tuple[str, ...]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return (encoding,)
    if b"\0" in data:  # UTF-16 without a mark: the zeros of its ASCII characters fall on one side
        even, odd = data[::2].count(0), data[1::2].count(0)
        if max(even, odd) <= 8 * min(even, odd):
            return ()
        return ("utf-16-be" if even > odd else "utf-16-le",)
    return ("utf-8", "gb18030")


def _passes_for_gbk(data: bytes) -> bool:
    """Damaged UTF-8 and Western text often decode as GBK too, into nonsense."""
    sample = data[(found.start() if (found := re.search(rb"[\x80-\xff]", data)) else 0) :][:_SAMPLE_BYTES]
    as_utf8 = re.findall(r"[^\x00-\x7f]", sample.decode(errors="replace"))
    if (as_utf8.count("\ufffd") + 1) * 4 < len(as_utf8):
        return False
    # An accent or a curly quote before a letter reads as a character whose second byte is ASCII. Few real ones do.
    second_bytes = re.findall(rb"(?s)[\x81-\xfe](.)", sample)
    return sum(byte.isalpha() for byte in second_bytes) * 2 <= len(second_bytes)


def decode_text(data: bytes, name: str) -> str:
    """UTF-8, UTF-16 or GBK, with or without a byte-order mark, as text with `\\n` line ends."""
    for encoding in _encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text and (encoding != "gb18030" or _passes_for_gbk(data)):
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise KnownError("common.NOT_TEXT", name=name)


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes(), str(path))
