"""Finds what belongs to the tests although it lies among the code: expected values, helpers and stand-ins."""

import posixpath
import re
from collections.abc import Collection
from pathlib import Path

from quarterdeck.engine.evidence.comparison.files import ChangedFile
from quarterdeck.repos.git import git
from quarterdeck.runners.layout import role_of

_MOST_SEARCHED = 200
_HELPER_PATH = re.compile(
    r"(?i)(?<!la)test|expect|cases|golden|fixture|snapshot|mock|fake|stub|helper|support|assert|harness"
)
_USES_A_RUNNER = re.compile(r"(?m)^(import|from) (pytest|unittest)\b|\*testing\.[TB]")
_TOP_MODULE = re.compile(r"(?:src/|lib/)?(\w+)(?:/__init__)?\.py")
_ASSERTS = re.compile(r"(?m)^\s*(assert\b|expect\(|raise AssertionError)")
_FUNCTION = re.compile(r"\b(def|function|func|fn|fun|class)\b|=>")
_MORE_THAN_VALUES = re.compile(r"\b(import|require|use|mod)\b|(?i:version)|\(\)")
# A test may compare these with the code, as it does a version number. They are the product's.
_ABOUT_THE_PRODUCT = re.compile(
    r"(?i)(pyproject|cargo)\.toml|package(-lock)?\.json|setup\.cfg|pom\.xml|go\.(mod|sum)|.*\.(lock|gradle|kts)"
    r"|gradle\.properties|requirements.*|(version|changelog|changes|history|news|license)(\..*)?|\.git.*"
)


async def support_files(root: Path, start: str, files: list[ChangedFile], reported: Collection[str]) -> list[str]:
    """The changed files that the base's tests name and its code does not."""
    found = [file.path for file in files if _shadows_code(file, files)]
    changed_code = [file for file in files if file.changes_code]
    for file in [file for file in files if _may_support(file)][:_MOST_SEARCHED]:
        if changed_code == [file] and not _HELPER_PATH.search(file.path):
            continue  # the only code that changed is what the tests are about
        for name in _names_of(file):
            users = await _files_matching(root, start, "-Fw", name)
            roles = {role_of(path, reported) for path in users if path != file.path}
            if "code" not in roles and roles & {"test", "test_data"}:
                found.append(file.path)
            if roles - {"other"}:
                break
    return found


async def stand_ins(root: Path, start: str, files: list[ChangedFile], reported: Collection[str]) -> list[str]:
    """New Python modules that take the place of a library which the base's tests import, and its code does not."""
    found = []
    moved = {_module_of(file.path) for file in files if file.new is None}
    for file in [file for file in files if file.role == "code" and file.old is None][:_MOST_SEARCHED]:
        module = _module_of(file.path)
        if module and module not in moved:
            users = await _files_matching(root, start, "-E", rf"^(import|from) {module}([ .,]|$)")
            roles = {role_of(path, reported) for path in users}
            if roles and "code" not in roles:
                found.append(file.path)
    return found


def _module_of(path: str) -> str | None:
    match = _TOP_MODULE.fullmatch(path)
    return match[1] if match else None


def _may_support(file: ChangedFile) -> bool:
    if file.is_for_tests or file.old is None or _ABOUT_THE_PRODUCT.fullmatch(posixpath.basename(file.path)):
        return False
    text = file.old.text
    if file.role == "other" or _HELPER_PATH.search(file.path) or _USES_A_RUNNER.search(text):
        return True
    if functions := len(_FUNCTION.findall(text)):
        return len(_ASSERTS.findall(text)) >= functions
    return not _MORE_THAN_VALUES.search(text)


def _names_of(file: ChangedFile) -> list[str]:
    """How another file might refer to it, the most exact first. A folder may be read whole."""
    folder, name = posixpath.split(file.path)
    stem = posixpath.splitext(name)[0]
    outer = posixpath.basename(folder)
    if file.role == "code":
        return [outer] if outer and (stem in ("__init__", "index", "mod") or name.endswith(".go")) else [stem]
    return [name, *filter(None, reversed(folder.split("/")[-2:])), stem]


async def _files_matching(root: Path, commit: str, syntax: str, pattern: str) -> list[str]:
    output = await git(root, "grep", "-z", "-l", "-I", syntax, "-e", pattern, commit, "--", ok=(0, 1))
    return [item.partition(":")[2] for item in output.items]


def _shadows_code(file: ChangedFile, files: list[ChangedFile]) -> bool:
    """A new module, which Python finds before the edited one of the same name in `src`."""
    if file.old or not file.path.endswith(".py"):
        return False
    hidden = [other.path for other in files if other.old and other.new]
    return any(re.sub(r"(^|/)(src|lib)/", r"\1", path) == file.path for path in hidden)
