"""Lines of JSON, which is what both an adapter's client and its program speak."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from quarterdeck import __version__
from quarterdeck.domain.errors import KnownError

Json = dict[str, Any]

PROTOCOL = 1
MALFORMED = (LookupError, TypeError, AttributeError, ValueError)

_INTERNAL_ERROR = -32603
_ERROR_CODES = {"SIGNED_OUT": -32000, "SESSION_UNKNOWN": -32002, "PARAMS_INVALID": -32602}
_STRAY_BYTES = 500


def read_messages(stream: IO[bytes]) -> Iterator[Json]:
    """Until the stream ends. A line that is no JSON object goes to standard error, which clients log."""
    for line in stream:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if isinstance(message, dict):
            yield message
        elif line.strip():
            print(line[:_STRAY_BYTES].decode(errors="replace").rstrip(), file=sys.stderr)


def write_message(stream: IO[bytes], message: Json) -> None:
    """If the reader has gone, the end of its own output says so."""
    with suppress(OSError, ValueError):
        stream.write(json.dumps(message).encode() + b"\n")
        stream.flush()


def standard_input() -> IO[bytes]:
    """Not `sys.stdin`: Python aborts on exit if another thread is still reading that."""
    return open(0, "rb", closefd=False)


def error_object(error: KnownError) -> Json:
    return {"code": _ERROR_CODES.get(error.code, _INTERNAL_ERROR), "message": str(error), "data": {"code": error.code}}


def agent_info(name: str, label: str) -> Json:
    """The catalogue's quirks are matched by this name."""
    return {"name": f"quarterdeck-{name}", "title": label, "version": __version__}
