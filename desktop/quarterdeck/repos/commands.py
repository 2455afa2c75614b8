"""Runs a project's own commands (`setup`, `check`, `run`) with a time limit and a bounded log."""

import asyncio
import os
import re
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import KB, MB
from quarterdeck.repos.included import included_files
from quarterdeck.repos.layout import git_folder
from quarterdeck.system.decoding import decode_text
from quarterdeck.system.launcher import Policy, Scope, launch_in_shell
from quarterdeck.system.processes import ProcessId, end_tree
from quarterdeck.system.shortages import shortage
from quarterdeck.system.terminal import Terminal
from quarterdeck.text.escapes import without_escapes

LOG_BYTES = 4 * MB  # past this the older half goes

_WATCHED = {"TERM": "xterm-256color", "FORCE_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat"}
_ASSIGNED = re.compile(rb"""^[^=:#\n]+[=:][ \t]*["']?([^\s"']{8,})""", re.MULTILINE)
_TROUBLE = re.compile(r"\b(errors?|fail(ed|ure|ing)?|panic(ked)?|exception|traceback|not ok)\b|Error\b|^E  ", re.I)


@dataclass(frozen=True)
class Outcome:
    """How one run of a project's command ended."""

    status: int | None  # None: ended at its time limit
    seconds: float

    @property
    def passed(self) -> bool:
        return self.status == 0


def private_values(folder: Path, git_dir: Path) -> list[bytes]:
    values: set[bytes] = set()
    for path in list(included_files(git_dir))[:50]:
        with suppress(OSError, KnownError):
            if (folder / path).stat().st_size <= 64 * KB:
                data = (folder / path).read_bytes()
                values.update(_ASSIGNED.findall(data))
                values.update(_ASSIGNED.findall(decode_text(data, path).encode()))  # as a program would print them
    return sorted(values, key=len, reverse=True)[:500]


def _open_log(log: Path) -> BinaryIO:
    log.parent.mkdir(parents=True, exist_ok=True)
    return log.open("w+b", buffering=0)


def _read_chunk(pipe: BinaryIO) -> bytes:
    try:
        return pipe.read(64 * KB)
    except OSError:  # how a terminal says that its program has ended
        return b""


def _copy_output(descriptor: int, log: BinaryIO, private: list[bytes], terminal: Terminal | None) -> None:
    with open(descriptor, "rb", buffering=0) as pipe, log:
        held = b""
        while (chunk := _read_chunk(pipe)) or held:
            text = held + chunk
            held = b""
            if chunk and private and len(text) < MB:  # a value may be split between two reads, but holds no space
                end = max(map(text.rfind, (b"\n", b"\r", b" "))) + 1
                text, held = text[:end], text[end:]
            for value in private:
                text = text.replace(value, b"***")
            with suppress(OSError):  # on a full disk the command must still be drained
                log.write(text)
                if log.tell() > LOG_BYTES:
                    log.seek(-LOG_BYTES // 2, os.SEEK_END)
                    newer = log.read()
                    log.truncate(log.seek(0))
                    log.write(newer)
            if terminal:
                terminal.on_output()


async def run_command(
    command: str,
    folder: Path,
    log: Path,
    *,
    seconds: float | None,
    env: Mapping[str, str] | None = None,
    on_start: Callable[[ProcessId], Awaitable[None]] | None = None,
    scope: Scope | None = None,
    terminal: Terminal | None = None,
) -> Outcome:
    """However it ends, cancelling included, nothing that it started is left running.

    `folder` is the top of a checkout. The command runs in the folder of its `scope`, which is `folder` by default.
    """
    policy = Policy(
        "command", scope or Scope(folder), env={**(_WATCHED if terminal else {"NO_COLOR": "1"}), **(env or {})}
    )
    private = await asyncio.to_thread(private_values, folder, await git_folder(folder))
    began = time.monotonic()
    # Our own pipe: with asyncio's, waiting for the command would also wait for what it left in the background.
    reading, writing, keys = terminal.open() if terminal else (*os.pipe(), asyncio.subprocess.DEVNULL)
    try:
        copier = threading.Thread(
            target=_copy_output, args=(reading, await asyncio.to_thread(_open_log, log), private, terminal), daemon=True
        )
        copier.start()
        reading = -1
        process, identity = await launch_in_shell(
            command,
            policy,
            stdin=keys,
            stdout=writing,
            stderr=writing,
        )
    except (OSError, ValueError) as error:
        raise shortage(error, log) or KnownError("repos.COMMAND_NOT_STARTED", command=command, cause=error) from error
    finally:
        os.close(writing)
        if terminal:
            os.close(keys)
        if reading >= 0:
            os.close(reading)
    try:
        if on_start:
            await on_start(identity)
        try:
            async with asyncio.timeout(seconds):
                await process.wait()
        except TimeoutError:  # after the machine's sleep, the news of its end may be just behind the timer
            await asyncio.sleep(0.2)
        status = process.returncode
    finally:
        await end_tree(identity)
        await process.wait()
        await asyncio.to_thread(copier.join, 5)
    return Outcome(status, time.monotonic() - began)


def log_as_printed(log: Path, size: int) -> str:
    """Its end, with the terminal's escapes."""
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read().decode(errors="replace")
    except FileNotFoundError:
        return ""


def _read_end(log: Path, size: int) -> str:
    text = log_as_printed(log, size)
    # A progress bar redraws its line after a carriage return; only the last drawing matters.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in without_escapes(text).split("\n"))


async def read_log(log: Path, size: int = 256 * KB) -> str:
    """Its end, as plain text. Empty if the command has not run."""
    return await asyncio.to_thread(_read_end, log, size)


def useful_part(log: str, characters: int = 6000) -> str:
    """The end, where the summary is, after the earlier lines that speak of trouble and those around them."""
    if len(log) <= characters:
        return log.strip()
    earlier = log[: -characters // 2].split("\n")
    end = log[-characters // 2 :]
    hits = [number for number, line in enumerate(earlier) if _TROUBLE.search(line[:400])]
    wanted = sorted({near for hit in hits for near in range(max(0, hit - 1), min(len(earlier), hit + 4))})
    return ("\n".join(earlier[number][:400] for number in wanted)[: characters // 2] + "\n[…]\n" + end).strip()
