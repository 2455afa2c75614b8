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
    r"|(^|[:;{]|=>)\s*(?!self\.|this\.)\w+(\.\w+|\[.*\])+\s*[-+|]?=(?!=)"
    r"|\.(append|extend|insert|add|pop|remove|discard|setdefault|push|splice|set|Store)\(|\.__\w+__\(|\bdel(ete)? "
    r"|@.*fixture\b|\bObject\.(assign|define)|\bMonkeyPatch\b|\b(mock|vi|jest|sinon)\."
    r"|\b(before|after)(Each|All)?\("
)
# A call whose result is dropped is made for its effect.
_BARE_CALL = re.compile(
    r"\s*(await )?(?!(assert|expect|require|test|it|self\.assert|pytest\.|monkeypatch\.|t\.|if|for|while|function)"
    r"(\b|(?<=assert)))[\w.:]+\("
)
_ASSIGNMENT = re.compile(r"(?:^|[;{(,]|=>)\s*\*?(?!err\b|_\b)(\w+)(?: ?[-+|]?=[^=>]|\+\+|--)")
_LOOP_HEAD = re.compile(r"^\s*for\b[^{]*")
_RUNS_ON_IMPORT = re.compile(r"(?!(import|from|use|exports|module\.exports)\b)\w")
_NAME_AT_THE_TOP = re.compile(r"(?m)^(?:export |pub )?(?:var |let |const |static (?:mut )?|class )?(\w+)")
_GO_VARIABLES = re.compile(r"(?ms)^var \(.*?^\)")
_CHANGES_A_MEMBER = re.compile(
    r"\b(\w+)(?:\.\w+|\[[^]]*\])+(?:\s*[-+|]?=[^=>]|\+\+)"
    r"|\b(\w+)(?:\.\w+)*\.(?:append|extend|insert|add|pop|remove|update|clear|setdefault|push|set|[sS]tore|lock)\("
)
_REACHES_OUT = re.compile(r"\bglobal(s|This)?\b|\bsetattr\(|\bos\.(environ\[.*\] =|Setenv)|\bprocess\.env\.\w+ = ")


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
    if any(_may_outlast(file.path, lines[number - 1][:1000]) for number in in_fresh):
        return False
    rest = [line for number, line in enumerate(lines, 1) if number not in in_fresh]
    if file.role == "code":
        return not old_tests or not has_other_tests(file.path, old_text, "\n".join(rest))
    return _only_imports_more(old_text, rest)


def may_change_shared_state(file: ChangedFile) -> bool:
    """Whether new code could change what other code does for good, if only a new test imports or calls it."""
    if file.role != "code":
        return False
    old_text, new_text = file.texts
    known = set(old_text.split("\n"))
    lines = [line[:1000] for line in new_text.split("\n") if line not in known and not _INERT.match(line)]
    at_the_top = filter(_RUNS_ON_IMPORT.match, lines)
    if any(_OUTLASTS_ITS_TEST.search(line) or _BARE_CALL.match(line) for line in at_the_top):
        return True
    shared = _shared_names(new_text)
    for line in lines:
        changed = {name for match in _CHANGES_A_MEMBER.finditer(line) for name in match.groups()}
        if not file.path.endswith(".py"):  # where that takes `global`
            changed.update(_ASSIGNMENT.findall(line))
        if changed & shared or _REACHES_OUT.search(line):
            return True
    return False


def _shared_names(text: str) -> set[str]:
    """What a file defines at its top level or imports."""
    imports = [line for line in text.split("\n") if _IMPORT.match(line)]
    names = {"cls", *_NAME_AT_THE_TOP.findall(text), *_words([*imports, *_GO_VARIABLES.findall(text)])}
    return names - {"exports", "module"}


def _is_inert_data(file: ChangedFile) -> bool:
    """An empty package marker is the one new file that no test can be reading."""
    is_empty = file.new is not None and file.new.blob.startswith(("e69de29bb2d1", "473a0f4c3be8"))
    return is_empty and posixpath.basename(file.path) == "__init__.py"


def _may_outlast(path: str, line: str) -> bool:
    statements = _LOOP_HEAD.sub("", line)
    if not path.endswith(".py") and _ASSIGNMENT.search(statements):  # perhaps to a variable of the package or file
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
    is_kept = all(any(_words([line]) <= _words([other]) for other in added) for line in removed)
    return is_kept and (_words(added) - _words(removed)).isdisjoint(_words([old_text]))


def _words(lines: list[str]) -> set[str]:
    return {word for line in lines for word in re.findall(r"\w+", line)} - _KEYWORDS
