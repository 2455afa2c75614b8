"""The limits on what programs and the registry hand us. Each try is a process whose memory and time are capped."""

import asyncio
import json
import multiprocessing
import os
import resource
import shutil
import tarfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

from quarterdeck.agents.registry.archives import UNPACKED_BYTES, unpack
from quarterdeck.agents.registry.downloads import DOWNLOAD_BYTES, LIST_BYTES, download, fetch
from quarterdeck.agents.registry.entries import read_entries
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import MB
from quarterdeck.runners.recording import REPORT_BYTES, Recording
from quarterdeck.runners.sources import tests_in
from quarterdeck.runners.trees import Tree
from tests.bench.figures import Figure
from tests.bench.limits import CAP_BYTES
from tests.support.repositories import make_repository

_CAP_SECONDS = 120


def _filled(size, line, start="", end=""):
    """Numbered lines, up to exactly this size."""
    count = (size - len(start + end)) // len(line.format(0))
    return (start + "".join(map(line.format, range(count)))).ljust(size - len(end)) + end


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def _served(file):
    with HTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=file.parent)) as server:
        server.handle_error = lambda *_: None  # a refusal hangs up
        Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{file.name}"


def report(folder, size):
    recording = Recording("pytest", make_repository(folder / "shop"), folder / "scratch")
    asyncio.run(recording.prepare({}))
    case = '<testcase classname="tests.shop.test_cart.TestCart" name="test_the_total_of_{:07}" time="0.001"/>\n'
    (folder / "scratch/reports/a.xml").write_text(_filled(size, case, "<testsuite>", "</testsuite>"))
    return lambda: asyncio.run(recording.collect()).unknown


def source(folder, size):
    text = _filled(size, "test('adds {:06}', () => {{\n  expect(add(1, 2)).toBe(3);\n}});\n")
    top = make_repository(folder / "shop", {"a.test.ts": text})

    async def attempt():
        found = await (await Tree.of(top, "HEAD")).text("a.test.ts")
        return None if found and tests_in("a.test.ts", found) else "unread"

    return lambda: asyncio.run(attempt())


def registry(folder, size):
    entry = {"name": "A", "version": "1.0.0", "description": "An agent", "distribution": {"npx": {"package": "a"}}}
    line = '{{"id": "a{:06}", ' + json.dumps(entry)[1:].replace("{", "{{").replace("}", "}}") + ","
    (folder / "list").write_text(_filled(size, line, '{"agents": [', "0]}"))

    def attempt():
        with _served(folder / "list") as address:
            read_entries(asyncio.run(fetch(address)), address, folder)

    return attempt


def downloaded(folder, size):
    (folder / "served").touch()
    os.truncate(folder / "served", size)

    def attempt():
        with _served(folder / "served") as address:
            asyncio.run(download(address, folder / "download"))

    return attempt


def unpacked(folder, size):
    member = tarfile.TarInfo("agent")
    member.size = size
    (folder / "archive").write_bytes(member.tobuf())
    os.truncate(folder / "archive", size + tarfile.RECORDSIZE)
    return partial(unpack, folder / "archive", folder / "agent", zipped=False)


LIMITS = (
    ("A check's reports", report, REPORT_BYTES, "too_large"),
    ("A file of tests", source, 2 * MB, "unread"),
    ("The registry's list", registry, LIST_BYTES, "DOWNLOAD_TOO_LARGE"),
    ("A download", downloaded, DOWNLOAD_BYTES, "DOWNLOAD_TOO_LARGE"),
    ("An unpacked archive", unpacked, UNPACKED_BYTES, "ARCHIVE_TOO_LARGE"),
)


def _try(prepare, folder, size):
    """The refusal if any, the milliseconds of CPU, and the process's peak memory."""
    attempt = prepare(folder, size)
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (_CAP_SECONDS, _CAP_SECONDS))
    began = time.process_time()
    try:
        refusal = attempt()
    except KnownError as error:
        refusal = error.code
    return refusal, (time.process_time() - began) * 1000, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def _cost(rig, prepare, size, expected):
    folder = rig.folder / "reader"
    folder.mkdir()
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            refusal, spent, peak = process.submit(_try, prepare, folder, size).result()
    finally:
        shutil.rmtree(folder)
    assert refusal == expected, (prepare.__name__, size, refusal)
    return [spent], [peak]


def measure_readers(rig):
    for what, prepare, limit, refusal in LIMITS:
        small_ms, small_mb = _cost(rig, prepare, limit // 10, None)
        large_ms, large_mb = _cost(rig, prepare, limit - 1, None)
        yield Figure(f"{what}, just below the limit", "ms of CPU", large_ms, "a tenth", small_ms, at_most=15)
        yield Figure("… peak memory", "MB", large_mb, "a tenth", small_mb)
        yield Figure("… refused, just past it", "ms of CPU", _cost(rig, prepare, limit + 1, refusal)[0])
