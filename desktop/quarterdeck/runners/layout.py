"""Tells tests and their data from code, by where each ecosystem keeps them."""

import posixpath
import re
from collections.abc import Collection
from typing import Literal

# `test_data` is all else that belongs to tests: fixtures, snapshots, helpers. `other` is prose, pictures and the like.
Role = Literal["test", "test_data", "code", "other"]

_SCRIPT = r"[cm]?[jt]sx?"
_JVM = r"(java|kt|groovy|scala)"
_TEST_NAME = re.compile(
    rf"(test_.*|.*_test|tests)\.py|.*_test\.go|(.*[._-](test|spec)|test|test-.*|.*\.(test|spec)-d)\.{_SCRIPT}"
    r"|.*_(spec|test)\.rb|tests?\.rs|.*_tests?\.rs|(test_.*|.*_test)\.(sh|c|cc|cpp|exs|dart)|.*\.bats"
)
_TEST_AMONG_TESTS = re.compile(
    rf"test.*\.py|(Test.*|.*(Tests?|TestCase|IT|Spec))\.({_JVM}|cs|php|swift)|.*\.(rs|{_SCRIPT})"
)
_TEST_FOLDER = re.compile(
    r"tests?|__tests__|e2e|(unit|integration|functional)[_-]?tests?|androidTest|\w+\.tests?", re.I
)
_DATA_FOLDERS = {"testdata", "test_data", "test-data", "testFixtures", "__snapshots__", "__mocks__", "__fixtures__"}
_HELPER_FOLDERS = {"fixtures", "snapshots", "helpers", "support", "common", "resources", "data"}
_DATA_NAME = re.compile(r"conftest\.py|.*\.(snap|snapshot|ambr|golden)|.*\.approved\..*")
_CODE = re.compile(
    rf".*\.(pyi?|pyx|{_SCRIPT}|vue|svelte|go|rs|{_JVM}|rb|php|cs|swift|[ch]|[ch]pp|cc|m|sh|bash|sql|exs?|dart|lua|zig)"
)


def role_of(path: str, reported: Collection[str] = ()) -> Role:
    """`reported` are the files of a report's tests, which finds those of a project that names them in its own way.

    Code may hold tests too: see `sources.tests_in` and `rust.with_tests_of`.
    """
    *folders, name = path.split("/")
    if _DATA_FOLDERS.intersection(folders) or _DATA_NAME.fullmatch(name):
        return "test_data"
    if name.endswith(".go"):  # Go goes by the name alone
        return "test" if name.endswith("_test.go") else "code"
    if "main" in folders and "src" in folders[: folders.index("main")] and re.search(rf"\.{_JVM}$", name):
        return "code"
    if _TEST_NAME.fullmatch(name):
        return "test"
    tops = [number for number, folder in enumerate(folders) if _is_test_folder(folder, folders[:number])]
    if tops:
        is_helper = _HELPER_FOLDERS.intersection(folders[tops[0] :])
        return "test" if path in reported or (_TEST_AMONG_TESTS.fullmatch(name) and not is_helper) else "test_data"
    if path in reported and re.search(r"(?i)test|spec|check", name) and not name.endswith(".rs"):
        return "test"  # and not a module with doctests
    return "code" if _CODE.fullmatch(name) else "other"


def _is_test_folder(folder: str, above: list[str]) -> bool:
    is_source_set = above[-1:] == ["src"] and folder.endswith("Test")  # Gradle's, such as src/jvmTest
    return bool(_TEST_FOLDER.fullmatch(folder)) or is_source_set or (folder == "spec" and not above)


def is_sample(path: str) -> bool:
    """Whether it lies among the inputs of tests or among vendored code, where a configuration file sets up nothing."""
    folders = set(posixpath.dirname(path).split("/"))
    return not folders.isdisjoint({*_DATA_FOLDERS, "fixtures", "node_modules", "vendor"})
