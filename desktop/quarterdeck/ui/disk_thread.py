"""The thread on which the window reads and writes its own files: in order, and off the event loop."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache


@cache
def disk_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1)


def finish_disk_work() -> None:
    """Blocks until all that was submitted has run."""
    disk_thread().submit(lambda: None).result()
