"""The files that a candidate changes, sorted into tests and code."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from quarterdeck.runners.embedded import has_other_code, has_other_tests
from quarterdeck.runners.layout import Role, role_of
from quarterdeck.runners.sources import WrittenTest, tests_in
from quarterdeck.runners.trees import Tree


@dataclass
class Version:
    """One side of a changed file. A file that is huge or not text has no text."""

    blob: str
    text: str = ""
    tests: list[WrittenTest] = field(default_factory=list)


@dataclass
class ChangedFile:
    """A renamed file is two of these."""

    path: str
    role: Role
    old: Version | None
    new: Version | None
    changes_own_tests: bool = False  # it is code with tests inside, as in Rust or with doctests
    changes_code: bool = False

    @property
    def is_for_tests(self) -> bool:
        return self.role in ("test", "test_data")

    @property
    def texts(self) -> tuple[str, str]:
        return self.old.text if self.old else "", self.new.text if self.new else ""


async def changed_files(root: Path, start: str, head: str, reported: Collection[str]) -> list[ChangedFile]:
    """`reported` are the files in which the check found tests."""
    old = await Tree.of(root, start)
    new = await Tree.of(root, head)
    files = []
    for path in sorted({path for path, _ in old.paths.items() ^ new.paths.items()}):
        role = role_of(path, reported)
        if role == "other" and path in reported:  # such as a page of doctests
            role = "test"
        file = ChangedFile(path, role, await _version(old, path, role), await _version(new, path, role))
        if role == "code":
            may_hold_tests = path in reported or path.endswith(".rs")
            file.changes_own_tests = may_hold_tests and await asyncio.to_thread(has_other_tests, path, *file.texts)
            file.changes_code = await asyncio.to_thread(has_other_code, path, *file.texts)
        files.append(file)
    return files


async def _version(tree: Tree, path: str, role: Role) -> Version | None:
    if path not in tree.paths:
        return None
    version = Version(tree.paths[path])
    if role in ("test", "code"):
        version.text = await tree.text(path) or ""
    if role == "test" or path.endswith(".rs"):
        version.tests = await asyncio.to_thread(tests_in, path, version.text)
    return version
