"""What changed between two commits, with each file shown for what it is."""

import asyncio
import codecs
import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from quarterdeck.domain.diffs import ChangedFile, Diff
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import KB, MB
from quarterdeck.repos.filters import checked_out, filters_of
from quarterdeck.repos.git import git, nul_separated
from quarterdeck.repos.patches import decode_patch
from quarterdeck.repos.wording import printable
from quarterdeck.system.decoding import decode_text

HUGE_FILE_BYTES = 4 * MB
ALL_PATCHES_BYTES = 16 * MB  # files past this are listed as huge
_UTF16_BYTES = 128 * KB
_FILTERED_FILES = 50  # each costs two runs of its filter
_LFS_SIZE = re.compile(r"^[-+ ]size (\d+)$", re.MULTILINE)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_COMPARE = ("diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_SKIP_HUGE = (f"core.bigFileThreshold={HUGE_FILE_BYTES}", "diff.suppressBlankEmpty=false")
_SUBMODULE = "160000"
_LINK = "120000"
_ABSENT = "000000"
_CHANGES: dict[str, Literal["added", "deleted", "renamed", "copied", "type"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
    "C": "copied",
    "T": "type",
}
_GENERATED = re.compile(
    r"(^|/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$"
    r"|\.(lock|min\.js|min\.css|js\.map|css\.map|pb\.go)$|_pb2(_grpc)?\.pyi?$"
)
_SECTION = re.compile(rb"(?<=\n)(?=diff --git )")  # a file's own lines all begin with a space, plus or minus


@dataclass(frozen=True)
class Change:
    """One file's record in `git diff-tree`. Each pair is the old side and the new."""

    status: str
    path: str
    old_path: str | None
    modes: tuple[str, str]
    blobs: tuple[str, str]
    lines: tuple[int, int] | None  # added and removed; git counts none in a binary or huge file

    @property
    def contents(self) -> list[str]:
        return [blob for blob, mode in zip(self.blobs, self.modes, strict=True) if mode not in (_ABSENT, _SUBMODULE)]


def parse_changes(items: list[str]) -> list[Change]:
    """Reads `--raw --numstat -z`: every raw record, then every count, in one order."""
    fields = iter(items)
    records = []
    counts = []
    for field in fields:
        if field.startswith(":"):
            old_mode, mode, old_blob, blob, status = field[1:].split()
            old_path = next(fields) if status[0] in "RC" else None
            records.append((status[0], next(fields), old_path, (old_mode, mode), (old_blob, blob)))
        else:
            added, removed, path = field.split("\t", 2)
            if not path:  # a rename's two names follow
                next(fields), next(fields)
            counts.append(None if added == "-" else (int(added), int(removed)))
    return [Change(*record, lines) for record, lines in zip(records, counts, strict=True)]


def _only(paths: Sequence[str]) -> list[str]:
    return ["--", *(f":(literal){path}" for path in paths)]


async def changes_between(folder: Path, old: str, new: str, paths: Sequence[str] = ()) -> list[Change]:
    output = await git(folder, *_COMPARE, "-z", "--raw", "--numstat", old, new, *_only(paths), config=_SKIP_HUGE)
    return parse_changes(output.items)


async def changed_paths(folder: Path, old: str, new: str) -> list[str]:
    """Both names of a renamed file."""
    options = ("-r", "-z", "--name-only", "--ignore-submodules=none")
    return (await git(folder, "diff-tree", *options, old, new, "--")).items


async def touched_paths(folder: Path, since: str | None = None) -> list[str]:
    """What is uncommitted in a checkout, or committed after `since`. Safe during a turn: it writes nothing."""
    status = await git(folder, "status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all")
    committed = await changed_paths(folder, since, "HEAD") if since else []
    return sorted({*committed, *(item[3:] for item in status.items)})


async def commit_subjects(folder: Path, old: str, new: str) -> list[str]:
    output = await git(folder, "log", "-z", "--max-count=200", "--format=%h %s", f"{old}..{new}", "--")
    return [printable(item) for item in output.items]


async def blob_sizes(folder: Path, blobs: list[str]) -> dict[str, int]:
    if not blobs:
        return {}
    output = await git(folder, "cat-file", "--batch-check=%(objectsize)", stdin="\n".join(blobs).encode() + b"\n")
    return {blob: int(size) if size.isdigit() else 0 for blob, size in zip(blobs, output.text.split("\n"), strict=True)}


async def _utf16_texts(folder: Path, sizes: dict[str, int]) -> dict[str, str]:
    """Git takes UTF-16 for binary."""
    blobs = [blob for blob, size in sizes.items() if 2 <= size <= _UTF16_BYTES and size % 2 == 0][:200]
    if not blobs:
        return {}
    data = (await git(folder, "cat-file", "--batch=", stdin="\n".join(blobs).encode() + b"\n")).data
    marked = {}
    offset = 0
    for blob in blobs:  # each is an empty heading, the contents and a newline
        content = data[offset + 1 : offset + 1 + sizes[blob]]
        offset += sizes[blob] + 2
        if content.startswith(_UTF16_MARKS):
            marked[blob] = content
    return await asyncio.to_thread(_texts_among, marked)


def _texts_among(contents: dict[str, bytes]) -> dict[str, str]:
    texts = {}
    for blob, content in contents.items():
        with suppress(KnownError):  # it stays listed as binary
            texts[blob] = decode_text(content, blob)
    return texts


async def _generated(folder: Path, paths: list[str]) -> set[str]:
    items = (await git(folder, "check-attr", "-z", "--stdin", "linguist-generated", stdin=nul_separated(paths))).items
    return {
        path
        for path, value in zip(items[::3], items[2::3], strict=True)
        if value in ("set", "true") or (value == "unspecified" and _GENERATED.search(path))
    }


def _compare_texts(file: ChangedFile, old: str, new: str, context: int) -> None:
    names = (f"a/{file.old_path or file.path}", f"b/{file.path}")
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), *names, n=context, lineterm=""))
    file.patch = "\n".join([f"diff --git {names[0]} {names[1]}", *lines, ""])
    file.added, file.removed = (sum(line[0] == sign for line in lines[2:]) for sign in "+-")


async def _show_unfiltered(folder: Path, changes: list[Change], files: list[ChangedFile], context: int) -> None:
    """An encrypted file or an LFS pointer is shown by what it stands for."""
    filters = await filters_of(folder, [change.path for change in changes])
    opaque = [
        (change, file)
        for change, file in zip(changes, files, strict=True)
        if change.path in filters and (file.kind == "binary" or filters[change.path] == "lfs")
    ]
    for change, file in opaque[:_FILTERED_FILES]:
        if any(int(size) > HUGE_FILE_BYTES for size in _LFS_SIZE.findall(file.patch or "")):
            continue  # the pointer says how large it is
        with suppress(KnownError):  # locked, or out of reach: it is shown as stored
            contents = {blob: await checked_out(folder, change.path, blob, HUGE_FILE_BYTES) for blob in change.contents}
            await asyncio.to_thread(_show_contents, change, file, contents, context)


def _show_contents(change: Change, file: ChangedFile, contents: dict[str, bytes | None], context: int) -> None:
    texts = _texts_among({blob: content for blob, content in contents.items() if content is not None})
    if len(texts) == len(contents):
        file.kind = "text"
        _compare_texts(file, texts.get(change.blobs[0], ""), texts.get(change.blobs[1], ""), context)


def _describe(
    changes: list[Change],
    sections: list[bytes],
    sizes: dict[str, int],
    texts: dict[str, str],
    generated: set[str],
    context: int,
) -> list[ChangedFile]:
    files = []
    remaining = iter(sections)
    for change in changes:
        patch = next(remaining, b"")
        if change.status == "T":  # shown as a deletion and an addition
            patch += next(remaining, b"")
        added, removed = change.lines or (0, 0)
        file = ChangedFile(
            path=printable(change.path),
            old_path=change.old_path and printable(change.old_path),
            change=_CHANGES.get(change.status, "modified"),
            added=added,
            removed=removed,
        )
        if not patch or any(sizes.get(blob, 0) > HUGE_FILE_BYTES for blob in change.contents):
            file.kind = "huge"
        elif change.lines is not None:
            file.patch, file.encoding = decode_patch(patch)
            if _SUBMODULE in change.modes or _LINK in change.modes:
                file.kind = "submodule" if _SUBMODULE in change.modes else "link"
            elif change.path in generated:
                file.kind = "generated"
        elif all(blob in texts for blob in change.contents):
            _compare_texts(file, texts.get(change.blobs[0], ""), texts.get(change.blobs[1], ""), context)
            file.encoding = "UTF-16"
        else:
            file.kind = "binary"
        files.append(file)
    return files


async def read_diff(folder: Path, old: str, new: str, *, context: int = 3, paths: Sequence[str] = ()) -> Diff:
    """With `context` lines around each change, and of `paths` alone if there are any."""
    context = min(context, HUGE_FILE_BYTES)  # git's count overflows
    changes = await changes_between(folder, old, new, paths)
    if not changes:
        return Diff(base=old, commit=new)
    patches = await git(
        folder, *_COMPARE, f"--unified={context}", old, new, *_only(paths), config=_SKIP_HUGE, limit=ALL_PATCHES_BYTES
    )
    sizes = await blob_sizes(folder, [blob for change in changes if change.lines is None for blob in change.contents])
    texts = await _utf16_texts(folder, sizes)
    generated = await _generated(folder, [change.path for change in changes])

    def describe() -> list[ChangedFile]:
        sections = _SECTION.split(patches.data)
        return _describe(changes, sections[:-1] if patches.cut else sections, sizes, texts, generated, context)

    files = await asyncio.to_thread(describe)
    await _show_unfiltered(folder, changes, files, context)
    return Diff(base=old, commit=new, files=files)
