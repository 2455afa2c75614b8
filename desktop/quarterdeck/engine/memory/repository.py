"""One project's memory as a git repository. The files are the truth; each change to them becomes a commit."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.memory import MemoryChange, MemoryText, Writer
from quarterdeck.domain.text_merge import merge_texts, patch_between
from quarterdeck.engine.memory import files
from quarterdeck.repos.git import PATIENCE_SECONDS, Output, git, nul_separated
from quarterdeck.repos.wording import name_some, printable
from quarterdeck.system.decoding import decode_text

BRANCH = "quarterdeck-memory"  # a name of its own, so that the remote may be the project's code repository

_SETTINGS = ("core.symlinks=false", "commit.gpgSign=false", "merge.verifySignatures=false", "diff.renames=false")
# Bytes are kept as they are, whatever the person's git settings say. Where two machines changed a line, both stay.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding merge=union\n"
_OBJECT = re.compile(r"[0-9a-f]{4,64}")
_OUTSIDE = Writer(kind="outside")


async def to_the_end(work: Awaitable[None]) -> None:
    """Puts a cancellation off until `work` is over: git that is ended halfway can leave its lock behind."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.shield(task)
    finally:
        await asyncio.wait([task])


class MemoryRepository:
    """Reads and commits the files of one project's memory."""

    def __init__(self, folder: Path, on_commit: Callable[[], None]) -> None:
        self.folder = folder
        self._on_commit = on_commit
        self._lock = asyncio.Lock()
        self._prepared = False

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """One writer at a time, and whatever an editor has saved is committed first."""
        async with self._lock:
            await to_the_end(self._prepare())
            await self._take_in_outside_edits()
            yield

    async def path(self, named: str) -> str:
        return await asyncio.to_thread(files.checked_path, self.folder, named)

    async def read(self, path: str) -> MemoryText | None:
        async with self.held():
            return await asyncio.to_thread(files.read, self.folder, path)

    async def write(self, path: str, text: str, version: str | None, writer: Writer) -> MemoryText:
        """`version` is what `text` was made from; whatever has changed since is kept. `None` replaces the file."""
        async with self.held():
            now = await asyncio.to_thread(files.read, self.folder, path)
            if now and version not in (None, now.version):
                base = await self.text_of(version or files.NO_FILE)
                merged = None if base is None else await asyncio.to_thread(merge_texts, base, now.text, text)
                if merged is None:
                    raise KnownError("memory.MEMORY_CONFLICT", path=path)
                text = files.checked_text(path, merged)
            if now and now.text == text:
                return now
            await self._change({path: text}, "write", writer)
            return MemoryText(path=path, text=text, version=files.version_of(text.encode()))

    async def remove(self, path: str, writer: Writer) -> MemoryChange:
        async with self.held():
            if await asyncio.to_thread(files.read, self.folder, path) is None:
                raise KnownError("memory.MEMORY_NOT_FOUND", path=path)
            await self._change({path: None}, "remove", writer)
            return (await self._log("-1"))[0]

    async def undo(self, commit: str, writer: Writer) -> MemoryChange:
        async with self.held():
            texts: dict[str, str | None] = {}
            for path, before, after in await self._sides(commit):
                now = await asyncio.to_thread(files.read, self.folder, await self.path(path))
                text = await asyncio.to_thread(merge_texts, after or "", now.text if now else "", before or "")
                if text is None:
                    raise KnownError("memory.UNDO_CONFLICT", path=path)
                restored = None if before is None and not text else files.checked_text(path, text)
                if restored != (now.text if now else None):
                    texts[path] = restored
            if not texts:
                raise KnownError("memory.NOTHING_TO_UNDO")
            await self._change(texts, "undo", writer)
            return (await self._log("-1"))[0]

    async def history(self, path: str | None, limit: int) -> list[MemoryChange]:
        async with self.held():
            return await self._log(f"--max-count={limit}", "--", path or ".")

    async def patch(self, commit: str) -> str:
        async with self.held():
            sides = await self._sides(commit)
        return await asyncio.to_thread(
            lambda: "\n".join(patch_between(path, before or "", after or "") for path, before, after in sides)
        )

    async def text_of(self, version: str) -> str | None:
        if version == files.NO_FILE:
            return ""
        if _OBJECT.fullmatch(version) and (blob := await self.git("cat-file", "blob", version, ok=None)).ok:
            return decode_text(blob.data, version)
        return None

    async def git(
        self,
        *arguments: str,
        ok: Collection[int] | None = (0,),
        stdin: bytes | None = None,
        author: str = "",
        seconds: float = PATIENCE_SECONDS,
    ) -> Output:
        env = {
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_AUTHOR_NAME": author if re.search(r"\w", author) else "Quarterdeck",
            "GIT_COMMITTER_NAME": "Quarterdeck",
            "GIT_AUTHOR_EMAIL": "quarterdeck@localhost",
            "GIT_COMMITTER_EMAIL": "quarterdeck@localhost",
        }
        return await git(self.folder, *arguments, ok=ok, stdin=stdin, env=env, config=_SETTINGS, seconds=seconds)

    async def _prepare(self) -> None:
        def settle() -> None:
            (repository / "info").mkdir(exist_ok=True)
            (repository / "info" / "attributes").write_bytes(_ATTRIBUTES.encode())
            for lock in [*repository.glob("*.lock"), *repository.glob("refs/**/*.lock")]:
                lock.unlink(missing_ok=True)  # left by an engine that died

        repository = self.folder / ".git"
        if self._prepared and await asyncio.to_thread(repository.is_dir):
            return
        await asyncio.to_thread(repository.mkdir, parents=True, exist_ok=True)
        await asyncio.to_thread(settle)
        await self.git("init", "--quiet", "--template=", "--object-format=sha1", f"--initial-branch={BRANCH}")
        self._prepared = True

    async def _take_in_outside_edits(self) -> None:
        def differing(recorded: dict[str, str]) -> list[str]:
            changed = [each.path for each in files.read_all(self.folder) if recorded.get(each.path) != each.version]
            return changed + [path for path in recorded if not os.path.lexists(self.folder / path)]

        listing = await self.git("ls-tree", "-r", "-z", "HEAD", ok=None)  # fails before the first commit
        entries = (item.partition("\t") for item in listing.items)
        recorded = {path: facts.split()[2] for facts, _, path in entries}
        if paths := await asyncio.to_thread(differing, recorded):
            await to_the_end(self._commit(paths, "write", _OUTSIDE))

    async def _change(self, texts: Mapping[str, str | None], action: str, writer: Writer) -> None:
        async def change() -> None:
            for path, text in texts.items():
                await asyncio.to_thread(files.save, self.folder, path, text)
            await self._commit(list(texts), action, writer)

        await to_the_end(change())

    async def _commit(self, paths: list[str], action: str, writer: Writer) -> None:
        trailers = {"Action": action, "Writer": f"{writer.kind} {' '.join(writer.name.split())}", "Task": writer.task}
        message = f"{action.capitalize()} {name_some(paths)}\n\n" + "".join(
            f"{name}: {value.strip()}\n" for name, value in trailers.items() if value
        )
        await self.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_separated(paths))
        await self.git("commit", "--quiet", "--allow-empty", "--file=-", stdin=message.encode(), author=writer.name)
        self._on_commit()

    async def _log(self, *arguments: str) -> list[MemoryChange]:
        layout = "--format=%x01%H%x02%at%x02%an%x02%B%x02"
        options = ("--no-merges", "--full-history", "--date-order", "--name-only", "--root", "--ignore-missing", "-z")
        output = await self.git("log", layout, *options, "HEAD", *arguments)
        return [_parsed(record) for record in printable(output.text).split("\x01") if record.count("\x02") == 4]

    async def _sides(self, commit: str) -> list[tuple[str, str | None, str | None]]:
        """Each file of a commit, with its text before and after."""
        commit = commit.strip().lower()
        arguments = ("diff-tree", "-r", "-z", "--root", "--no-commit-id", f"{commit}^{{commit}}", "--")
        if not _OBJECT.fullmatch(commit) or not (output := await self.git(*arguments, ok=None)).ok:
            raise KnownError("memory.CHANGE_NOT_FOUND", commit=commit[:40])
        return [
            (path, await self.text_of(facts.split()[2]), await self.text_of(facts.split()[3]))
            for facts, path in zip(output.items[::2], output.items[1::2], strict=True)
            if files.is_memory_file(path)
        ]


def _parsed(record: str) -> MemoryChange:
    commit, at, author, message, names = record.split("\x02")
    trailers = dict(re.findall(r"^(Action|Writer|Task): (.+)$", message, re.MULTILINE))
    kind, _, name = trailers.get("Writer", "").partition(" ")
    if kind not in ("person", "coordinator", "worker", "outside"):  # a commit that somebody made with git itself
        kind = "outside"
        name = author
    return MemoryChange.model_validate(
        {
            "commit": commit,
            "at": at,
            "writer": {"kind": kind, "name": name, "task": trailers.get("Task")},
            "action": trailers["Action"] if trailers.get("Action") in ("remove", "undo") else "write",
            "paths": [path for path in names.lstrip("\0\n").split("\0") if path],
        }
    )
