"""Tests that lie inside code: Rust's test modules, and the doctests of Rust and Python."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from quarterdeck.runners import python_source, rust
from quarterdeck.runners.sources import plain_source

_Scope = ast.Module | ast.ClassDef | python_source.Function

# A run of doc comments, and the name of what comes after its attributes.
_RUST_DOC = re.compile(
    r"(?m)^(?P<doc>(?:[ \t]*//(?P<kind>[/!]).*\n)(?:[ \t]*//(?P=kind).*\n)*)"
    r"(?=(?:[ \t]*#\[.*\n)*(?:.*?\b(?:fn|struct|enum|trait|mod|type|macro_rules!) (?P<name>\w+))?)"
)


def has_other_tests(path: str, old: str, new: str) -> bool:
    if path.endswith(".rs"):
        return rust.split_tests(old)[1] != rust.split_tests(new)[1] or _rust_examples(old) != _rust_examples(new)
    return path.endswith(".py") and _doctests(old) != _doctests(new)


def has_other_code(path: str, old: str, new: str) -> bool:
    """Comments and layout are not code."""
    if path.endswith(".rs"):
        return rust.split_tests(old)[0] != rust.split_tests(new)[0]
    return plain_source(path, old) != plain_source(path, new)


def with_tests_of(path: str, code: str, other: str) -> str:
    """The file `code`, with the tests of the file `other` in place of its own."""
    if path.endswith(".rs"):
        return rust.with_tests_of(_with_rust_docs_of(code, other), other)
    module = python_source.parse(code)
    if module is None:
        return code
    wanted = _doctests(other)
    lines = code.encode().splitlines(keepends=True)  # the parser counts columns in bytes
    for name, docstring in reversed(list(_docstrings(module))):
        if name in wanted or ">>>" in str(docstring.value):
            assert docstring.end_lineno is not None
            before = lines[docstring.lineno - 1][: docstring.col_offset]
            after = lines[docstring.end_lineno - 1][docstring.end_col_offset :]
            lines[docstring.lineno - 1 : docstring.end_lineno] = [before + _literal(wanted.get(name, "")) + after]
    return b"".join(lines).decode()


def _rust_docs(text: str) -> dict[tuple[str, int], re.Match[str]]:
    """By the name of what each documents, and which of that name it is."""
    seen: Counter[str] = Counter()
    docs = {}
    for match in _RUST_DOC.finditer(text):
        name = "!" if match["kind"] == "!" else match["name"] or ""
        seen[name] += 1
        docs[name, seen[name]] = match
    return docs


def _rust_examples(text: str) -> dict[tuple[str, int], list[str]]:
    return {key: match["doc"].split("```")[1::2] for key, match in _rust_docs(text).items() if "```" in match["doc"]}


def _with_rust_docs_of(code: str, other: str) -> str:
    theirs = _rust_docs(other)
    for key, match in reversed(_rust_docs(code).items()):
        if key in theirs and "```" in theirs[key]["doc"]:
            code = code[: match.start()] + theirs[key]["doc"] + code[match.end("doc") :]
    return code


def _literal(text: str) -> bytes:
    return ast.unparse(ast.Module([ast.Expr(ast.Constant(text))], [])).encode()


def _doctests(text: str) -> dict[str, str]:
    module = python_source.parse(text)
    docstrings = {name: str(docstring.value) for name, docstring in _docstrings(module)} if module else {}
    return {name: docstring for name, docstring in docstrings.items() if ">>>" in docstring}


def _docstrings(scope: _Scope, name: str = "") -> Iterator[tuple[str, ast.Constant]]:
    """In the order of the file."""
    match scope.body:
        case [ast.Expr(ast.Constant(str()) as docstring), *_]:
            yield name, docstring
    for child in scope.body:
        if isinstance(child, ast.ClassDef | python_source.Function):
            yield from _docstrings(child, f"{name}.{child.name}")
