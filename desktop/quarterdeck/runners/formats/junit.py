"""JUnit XML, as Maven, Gradle, pytest and most other runners can write it."""

import io
import re
from functools import cache
from xml.etree.ElementTree import Element, ParseError, XMLParser, iterparse

from quarterdeck.domain.errors import KnownError
from quarterdeck.runners.formats.run import Checkout, Run
from quarterdeck.runners.results import Outcome, Result, Unreadable
from quarterdeck.system.decoding import decode_text
from quarterdeck.text.escapes import without_escapes

_SOURCE_ENDINGS = (".java", ".kt", ".groovy", ".scala", ".py")
_CLOSED = re.compile(r"</testsuites?>\s*$")
_ENTITY = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|(<!ENTITY)", re.DOTALL)


def read_junit(data: bytes, checkout: Checkout, runner: str = "junit", near: str = "") -> Run:
    """`near` is where the report lies, which tells the modules of one build apart."""

    @cache
    def place(file: str, classname: str) -> tuple[str, str]:
        return _place(checkout, file, classname, near or checkout.folder)

    run = Run(runner)
    failures = promised = 0
    try:
        text = without_escapes(decode_text(data, "")).lstrip()  # runners let colour codes in, which XML forbids
    except KnownError as error:
        raise Unreadable("malformed") from error
    if any(found[1] for found in _ENTITY.finditer(text)):  # a few of them can unfold into gigabytes
        raise Unreadable("malformed")
    root = ""
    source = io.BytesIO(text.encode())  # a StringIO would take four bytes a character
    try:
        for _, element in iterparse(source, ["end"], XMLParser(encoding="utf-8")):
            root = element.tag = element.tag.rpartition("}")[2]
            if element.tag == "testcase":
                result = _result(element, *place(element.get("file", ""), element.get("classname", "")))
                run.results.append(result)
                failures += result.outcome in ("failed", "broken") or result.retried
                element.clear()
            elif element.tag in ("testsuite", "testsuites"):
                promised += _count(element, "failures") + _count(element, "errors")
                element.clear()
    except ParseError as error:
        is_cut = not text or ("<testsuite" in text and not _CLOSED.search(text[-100:]))
        raise Unreadable("cut_short" if is_cut else "malformed") from error
    if root not in ("testsuite", "testsuites") or (promised and not failures):
        raise Unreadable("malformed")
    return run


def _count(element: Element, name: str) -> int:
    value = element.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 10 else 0


def _place(checkout: Checkout, file: str, classname: str, near: str) -> tuple[str, str]:
    """A test's file, and the part of its class's name that the file does not tell."""
    for named in filter(None, (file, classname)):
        path = checkout.relative(named)
        if path in checkout.files and named == classname:
            return path, ""
    parts = classname.replace("$", ".").split(".")[:30]
    for length in range(len(parts), 0, -1):
        for ending in _SOURCE_ENDINGS:
            if path := checkout.ending_in("/".join(parts[:length]) + ending, near):
                return path, "::".join(parts[length:])
    return checkout.relative(file) if file else "", classname


def _result(case: Element, file: str, group: str) -> Result:
    name = "::".join(filter(None, (group, case.get("name", ""))))
    children = {child.tag: child for child in case}
    failure = children.get("failure", children.get("error"))
    if failure is not None:
        summary = failure.get("message", "")
        details = failure.text or ""
        message = details if summary in details else f"{summary}\n{details}"
        if summary == "collection failure":  # pytest, which gives the module as the name
            return Result(file, "" if file else name, "broken", message)
        return Result(file, name, "failed", message)
    outcome: Outcome = "passed"
    if "skipped" in children:
        outcome = "expected_failure" if children["skipped"].get("type") == "pytest.xfail" else "skipped"
    elif case.get("status") in ("skipped", "disabled", "notrun"):
        outcome = "skipped"
    return Result(file, name, outcome, retried="flakyFailure" in children or "flakyError" in children)
