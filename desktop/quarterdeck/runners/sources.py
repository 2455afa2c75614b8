"""Finds the tests in a source file, so that an edited test can be told from one that was renamed or moved."""

import glob
import hashlib
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from quarterdeck.runners import python_source, rust
from quarterdeck.runners.tokens import Source, TooTangled

_MOST_PASSES = 50
_JS_TESTS = {"test", "it", "xit", "xtest", "fit"}
_JS_GROUPS = {"describe", "suite", "xdescribe", "fdescribe"}
_PLACEHOLDER = re.compile(r"%[psdifjo#]|\$[\w.]+")
_GO_TEST = re.compile(r"(Test|Example|Fuzz)\w*")
_JVM_TEST = re.compile(r"@([\w.]+\.)?(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)")


class WrittenTest(NamedTuple):
    """A test as its file has it."""

    name: str  # as a `Result` names it, but without parameters, and with `…` for what is worked out as it runs
    line: int
    last_line: int
    digest: str  # of all but its name, comments and layout

    def gave(self, result_name: str) -> bool:
        """Whether a result of this file is this test's, or that of one of its cases or subtests."""
        if "…" in self.name:
            return fnmatchcase(result_name, glob.escape(self.name).replace("…", "*") + "*")
        rest = result_name.removeprefix(self.name)
        return result_name.startswith(self.name) and (not rest or rest.startswith(("[", "(", "/", " > ", " #", "::")))


def tests_in(path: str, text: str) -> list[WrittenTest]:
    """Python, JavaScript, TypeScript, Go, Rust, Java and Kotlin. It takes about a second for 10,000 lines."""
    if path.endswith(".py"):
        return list(_python_tests(text))
    source = Source(path, text, passes=_MOST_PASSES)
    readers = {"go": _go_tests, "rust": _rust_tests, "java": _jvm_tests, "kotlin": _jvm_tests}
    try:
        return list(readers.get(source.language or "", _script_tests)(source))
    except TooTangled:  # like Python that does not parse
        return []


def plain_source(path: str, text: str) -> str:
    """Equal for two versions of a file that differ only in comments or layout."""
    if path.endswith(".py"):
        module = python_source.parse(text)
        return python_source.plain(module) if module else text
    source = Source(path, text)
    return source.plain() if source.language else text


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()[:16]


def _python_tests(text: str) -> Iterator[WrittenTest]:
    module = python_source.parse(text)
    for name, function in python_source.test_functions(module) if module else ():
        first = min(node.lineno for node in (function, *function.decorator_list))
        function.name = "test"
        yield WrittenTest(name, first, function.end_lineno or first, _digest(python_source.plain(function)))


def _written(source: Source, name: str, first: int, named_at: int, last: int) -> WrittenTest:
    code = f"{source.plain(first, named_at - 1)} {source.plain(named_at + 1, last)}"
    return WrittenTest(name, source.line(first), source.line(last), _digest(code))


def _script_tests(source: Source) -> Iterator[WrittenTest]:
    groups: list[tuple[str, int]] = []  # each with its last token
    for index, token in enumerate(source.tokens):
        is_member = source.at(index - 1) == "." and source.at(index - 2) != "t"  # `t.test` is a subtest
        if token.text not in _JS_TESTS | _JS_GROUPS or is_member:
            continue
        call = index + 1
        while source.at(call) == ".":  # as in `test.skip` and `it.each([…])`
            call += 2
            if source.at(source.closer(call) + 1) == "(":
                call = source.closer(call) + 1
        comma = source.next_of(call + 1, ",", ")")
        if source.at(call) != "(" or comma <= call + 1 or source.at(index - 1) == "function":
            continue
        is_literal = comma == call + 2 and source.tokens[call + 1].is_string
        if not is_literal and source.at(comma) != ",":
            continue
        title = re.sub(r"\\(.)", r"\1", source.at(call + 1)[1:-1]) if is_literal else "…"
        if call > index + 1:
            title = _PLACEHOLDER.sub("…", title)
        groups = [group for group in groups if group[1] > index]
        groups.append((title, source.closer(call)))
        if token.text in _JS_TESTS:
            yield _written(source, " > ".join(name for name, _ in groups), index, call + 1, source.closer(call))


def _go_tests(source: Source) -> Iterator[WrittenTest]:
    for index, token in enumerate(source.tokens):
        name = source.at(index + 1)
        if token.text == "func" and _GO_TEST.fullmatch(name) and name != "TestMain":
            last = source.closer(source.next_of(index, "{"))
            test = _written(source, name, index, index + 1, last)
            expected = re.search(r"// (Unordered o|O)utput:.*", source.text[token.start : source.end(last)], re.DOTALL)
            yield test._replace(digest=_digest(test.digest + expected[0])) if expected else test


def _rust_tests(source: Source) -> Iterator[WrittenTest]:
    for item in rust.items_of(source):
        if item.is_test:
            name = "::".join((*item.modules, item.name))
            yield _written(source, name, item.first, source.next_of(item.first, "fn") + 1, item.last)


def _jvm_tests(source: Source) -> Iterator[WrittenTest]:
    classes: list[tuple[str, int]] = []
    for index, token in enumerate(source.tokens):
        if token.text == "class" and source.at(index - 1) not in (".", "::"):
            classes.append((source.at(index + 1), source.closer(source.next_of(index, "{"))))
        elif _JVM_TEST.fullmatch(token.text):
            first = index
            while first and source.at(first - 1) not in ("{", "}", ";"):
                first -= 1
            parameters = source.next_of(index, "(")
            while source.at(parameters - 1).startswith("@") and parameters < len(source.tokens) - 1:
                parameters = source.next_of(source.closer(parameters) + 1, "(")
            nested = [name for name, last in classes if last > index][1:]
            name = "::".join((*nested, source.at(parameters - 1).strip("`")))
            yield _written(source, name, first, parameters - 1, source.closer(source.next_of(parameters, "{")))
