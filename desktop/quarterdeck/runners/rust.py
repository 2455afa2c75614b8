"""Rust keeps tests inside its source files. This takes the two apart, and puts them together again."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from quarterdeck.runners.tokens import Source

_TEST = re.compile(r"# \[ (\w+ : ?: )*(test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)\b")
_ONLY_FOR_TESTS = re.compile(r"# \[ cfg \( (test \)|all \( ((?!not \(|any \()[^\]])*\btest\b)")


class Item(NamedTuple):
    """A module, a function or the like, as a range of tokens that begins with its attributes."""

    modules: tuple[str, ...]  # those that it is in
    name: str
    first: int
    last: int
    is_test: bool
    is_for_tests: bool  # it is a test, or is compiled only with them
    is_module: bool  # with a body


def items_of(source: Source, first: int = 0, end: int | None = None, modules: tuple[str, ...] = ()) -> Iterator[Item]:
    """Each module comes before what is in it."""
    end = len(source.tokens) if end is None else end
    while first < end:
        index = first
        while source.at(index) == "#" and source.at(index + 1) == "[":
            index = source.closer(index + 1) + 1
        if source.at(index) == "#":  # `#![…]` belongs to the module around it
            first = source.closer(source.next_of(index, "[")) + 1
            continue
        attributes = source.plain(first, index - 1)
        body = source.next_of(index, "{", ";")
        last = source.closer(body)
        last += source.at(last + 1) == ";"
        named = re.search(r"\b(mod|fn) (?:r#)?(\w+)", source.plain(index, body))
        name = named[2] if named else ""
        is_test = bool(_TEST.search(attributes))
        is_module = bool(named and named[1] == "mod" and source.at(body) == "{")
        yield Item(modules, name, first, last, is_test, is_test or bool(_ONLY_FOR_TESTS.search(attributes)), is_module)
        if is_module and len(modules) < 20:
            yield from items_of(source, body + 1, source.closer(body), (*modules, name))
        first = last + 1


def _test_items(source: Source) -> Iterator[Item]:
    """Without those that lie in another one."""
    covered = -1
    for item in items_of(source):
        if item.is_for_tests and item.first > covered:
            covered = item.last
            yield item


def split_tests(text: str) -> tuple[str, str]:
    """The file's code and its tests, each without comments or layout, for comparing with another version's."""
    source = Source("lib.rs", text)
    code = []
    tests = []
    first = 0
    for item in _test_items(source):
        code.append(source.plain(first, item.first - 1))
        tests.append(source.plain(item.first, item.last))
        first = item.last + 1
    return " ".join(filter(None, [*code, source.plain(first)])), " ".join(tests)


def with_tests_of(code: str, other: str) -> str:
    """The file `code`, with the tests of the file `other` in place of its own."""
    ours = Source("lib.rs", code)
    theirs = Source("lib.rs", other)
    ends = {(*item.modules, item.name): ours.tokens[item.last].start for item in items_of(ours) if item.is_module}
    ends[()] = len(code)
    edits = [(_start(ours, item), ours.end(item.last), "") for item in _test_items(ours)]
    for item in _test_items(theirs):
        if item.modules in ends:  # a module that is gone has taken its tests with it
            text = other[_start(theirs, item) : theirs.end(item.last)]
            edits.append((ends[item.modules], ends[item.modules], f"\n{text}\n"))
    pieces = []
    position = 0
    for start, end, text in sorted(edits, key=lambda edit: edit[0]):
        pieces += [code[position:start], text]
        position = max(position, end)
    return "".join(pieces) + code[position:]


def _start(source: Source, item: Item) -> int:
    """With its comments, since a doc comment that documents nothing does not compile."""
    return source.end(item.first - 1) if item.first else source.tokens[0].start
