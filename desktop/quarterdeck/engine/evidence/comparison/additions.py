"""Tells a change that only adds tests from one that could alter what the existing tests do.

A wrong "could" costs one run of the old tests, which then decides. So whatever is in doubt could.
"""

import posixpath
import re
from difflib import SequenceMatcher

from quarterdeck.engine.evidence.comparison.files import ChangedFile
from quarterdeck.runners.embedded import has_other_tests

_IMPORT = re.compile(r"""\s*(import\b|from \S+ import\b|use |(const|let|var) .*= require\(|"[\w./-]+"$)""")
_INERT = re.compile(r"\s*($|#(?![\[!])|//(?!go:| ?\+build)|package \w+;?$|[\"']use strict[\"'];?$)")
# What only holds new tests: a class, a group, a test module, and the brackets that end them.
_FRAME = re.compile(
    r"\s*(class Test\w*(\(\))?:|class \w+\((unittest\.)?TestCase\):|(describe|suite)\(.*\{"
    r"|#\[cfg\(test\)\]|mod tests? \{|[)\]};]+)\s*$"
)
_KEYWORDS = {"import", "from", "use", "const", "let", "var", "require"}
# Ways in which a test leaves something behind for the next.
_OUTLASTS_ITS_TEST = re.compile(
    r"(?<!monkeypatch\.)\b(set|del)attr\(|\bsys\.(modules|path)\b|\bglobal(s|This)?\b|\.prototype\b|__dict__|\bvars\("
    r"|\.start\(\)|\b(exec|eval|reload)\(|\b(os\.environ|process\.env|os\.Setenv|set_var)\b|\bshutil\b|\bsubprocess\b"
    r"|(?i:write_?(text|bytes|file))|\.write\(|::write\(|child_process|\.(only|update|clear)\(|\bunsafe\b"
    r"|^\s*(?!self\.|this\.)\w+(\.\w+|\[.*\])+\s*[-+|]?=(?!=)"
)
# A call whose result is dropped is made for its effect.
_BARE_CALL = re.compile(
    r"\s*(await )?(?!(assert|expect|require|test|it|self\.assert|pytest\.|monkeypatch\.|t\.|if|for|while|function)"
    r"(\b|(?<=assert)))[\w.:]+\("
)
_GO_ASSIGNMENT = re.compile(r"\s*(?!err\b|_\b)\w+ [-+]?= ")  # perhaps to a variable of the package


def only_adds_tests(file: ChangedFile) -> bool:
    if file.new is None or file.role == "test_data":
        return file.old is None and _is_inert_data(file)
    old_text, new_text = file.texts
    old_tests = {test.name: test.digest for test in file.old.tests} if file.old else {}
    new_tests = {test.name: test.digest for test in file.new.tests}
    if not new_tests or not old_tests.items() <= new_tests.items():
        return False
    fresh = [test for test in file.new.tests if test.name not in old_tests]
    in_fresh = {number for test in fresh for number in range(test.line, test.last_line + 1)}
    lines = new_text.split("\n")
    if any(_may_outlast(file.path, lines[number - 1]) for number in in_fresh):
        return False
    rest = [line for number, line in enumerate(lines, 1) if number not in in_fresh]
    if file.role == "code":
        return not old_tests or not has_other_tests(file.path, old_text, "\n".join(rest))
    return _only_imports_more(old_text, rest)


def may_act_on_import(file: ChangedFile) -> bool:
    """Whether new code could change other code for good, if only a new test imports it."""
    lines = file.texts[1].split("\n") if file.role == "code" and file.old is None else []
    return any(_OUTLASTS_ITS_TEST.search(line) or _BARE_CALL.match(line) for line in lines if line[:1].isalpha())


def _is_inert_data(file: ChangedFile) -> bool:
    """An empty package marker is the one new file that no test can be reading."""
    is_empty = file.new is not None and file.new.blob.startswith(("e69de29bb2d1", "473a0f4c3be8"))
    return is_empty and posixpath.basename(file.path) == "__init__.py"


def _may_outlast(path: str, line: str) -> bool:
    if path.endswith(".go") and _GO_ASSIGNMENT.match(line):
        return True
    return bool(_OUTLASTS_ITS_TEST.search(line) or _BARE_CALL.match(line))


def _only_imports_more(old_text: str, rest: list[str]) -> bool:
    """`rest` is the new file without its new tests. No name that the old one uses may come from elsewhere."""
    before = [line.rstrip() for line in old_text.split("\n") if not _INERT.match(line)]
    after = [line.rstrip() for line in rest if not _INERT.match(line)]
    removed: list[str] = []
    added: list[str] = []
    for kind, old_first, old_end, new_first, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            removed += before[old_first:old_end]
            added += [line for line in after[new_first:new_end] if not _FRAME.match(line)]
    if not all(
        _IMPORT.match(line) and not re.search(r"\*|;.|\bas\b|\bimport [\"'_]", line) for line in removed + added
    ):
        return False
    was_imported = _words(removed)
    is_imported = _words(added)
    return was_imported <= is_imported and (is_imported - was_imported).isdisjoint(_words([old_text]))


def _words(lines: list[str]) -> set[str]:
    return {word for line in lines for word in re.findall(r"\w+", line)} - _KEYWORDS
