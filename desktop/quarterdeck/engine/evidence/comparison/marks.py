"""Turns paired tests into what the review shows: edited tests, places and both versions."""

from collections.abc import Collection, Iterable

from quarterdeck.domain.checked_tests import EditedTest
from quarterdeck.domain.findings import Place, Versions
from quarterdeck.engine.evidence.comparison.additions import only_adds_tests
from quarterdeck.engine.evidence.comparison.files import ChangedFile
from quarterdeck.engine.evidence.comparison.pairing import Case, Pairing
from quarterdeck.repos.wording import printable
from quarterdeck.text.names import short_test_name


def edited_tests(written: Pairing, files: list[ChangedFile], support: Collection[str]) -> list[EditedTest]:
    """A file of data or helpers is marked whole, as is a file of tests that we cannot read."""
    edited = [
        EditedTest(name=new.name, path=printable(new.file), line=new.written.line, last_line=new.written.last_line)
        for old, new in written.pairs
        if new.written and is_edited(old, new)
    ]
    for file in files:
        is_opaque = file.is_for_tests and file.old is not None and not file.old.tests and not only_adds_tests(file)
        if file.old and file.new and (is_opaque or file.path in support):
            edited.append(EditedTest(name=printable(file.path), path=printable(file.path)))
    return edited


def is_edited(old: Case, new: Case) -> bool:
    return old.written is not None and new.written is not None and old.written.digest != new.written.digest


def places_of(cases: Iterable[Case], side: str = "new") -> list[Place]:
    lines = dict.fromkeys((case.file, case.line) for case in cases if case.file)
    return [Place(path=printable(path), line=line, side=side) for path, line in lines]


def versions_of(pairs: Iterable[tuple[Case, Case]]) -> list[Versions]:
    by_source = {old.source: (old, new) for old, new in pairs if is_edited(old, new)}
    return [
        Versions(name=short_test_name(old.written.name), before=old.source, after=new.source)
        for old, new in by_source.values()
        if old.written
    ]
