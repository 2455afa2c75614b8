"""Standard input and output for the ACP connection. Unlike the SDK's streams, they may be files as well as pipes."""

import asyncio
import os
import sys
import threading
from contextlib import suppress


class Output:
    """It serves one client, so it may as well wait when that client does not read."""

    def write(self, data: bytes) -> None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    async def drain(self) -> None:
        await asyncio.sleep(0)


def open_input() -> asyncio.StreamReader:
    reader = asyncio.StreamReader()
    loop = asyncio.get_running_loop()

    def feed() -> None:
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError):
                while data := os.read(0, 2**16):
                    loop.call_soon_threadsafe(reader.feed_data, data)
            loop.call_soon_threadsafe(reader.feed_eof)

    threading.Thread(target=feed, name="standard-input", daemon=True).start()
    return reader
