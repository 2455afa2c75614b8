"""Reports that are missing, stale, cut short, forged or too large are not known, and never a pass."""

import os

import pytest

from quarterdeck.runners import recording
from quarterdeck.runners.formats.cargo import read_cargo
from quarterdeck.runners.formats.go import read_go
from quarterdeck.runners.formats.hooked import read_hooked
from quarterdeck.runners.formats.jest import read_jest
from quarterdeck.runners.formats.junit import read_junit
from quarterdeck.runners.formats.run import Checkout, Run
from quarterdeck.runners.gathering import gather
from quarterdeck.runners.results import Result, Unreadable
from tests.support.runners import run_check

JUNIT = """<?xml version="1.0" encoding="{encoding}"?>
<testsuites><testsuite name="all" failures="1">
<testcase classname="Cart" name="&lt;b&gt;合计正确" file="cart_spec.rb"/>
<testcase classname="Cart" name="refuses"><failure message="这个结果是错误的">\x1b[31mline 3\x1b[0m</failure></testcase>
</testsuite></testsuites>
"""
GOOD = JUNIT.format(encoding="UTF-8")
ENTITIES = '<!DOCTYPE a [<!ENTITY a "aa">]><testsuite><testcase name="&a;"/></testsuite>'
SAMPLES = {
    read_junit: GOOD.strip().encode(),
    read_hooked: b'{"runner":"a"}\n{"file":"a","name":"b","outcome":"passed"}\n{"end":1}',
    read_jest: b'{"numTotalTestSuites":1,"testResults":[{"name":"a","status":"failed","assertionResults":[]}]}',
    read_go: "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \ta",
    read_cargo: "running 1 test\ntest a ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_junit_is_read_however_it_was_saved(tmp_path, encoding):
    checkout = Checkout(tmp_path, {"cart_spec.rb"})
    data = JUNIT.format(encoding=encoding).replace("\n", "\r\n").encode(encoding)
    report = gather([read_junit(data, checkout)], checkout)
    assert (report.passed, report.failed) == (["cart_spec.rb::Cart::<b>合计正确"], ["Cart::refuses"])
    assert report.tests["Cart::refuses"].message == "这个结果是错误的\nline 3"


@pytest.mark.parametrize(
    ("command", "unknown"),
    [
        ("mkdir out; cp good out/a.xml", None),
        ("true", "missing"),
        ("mkdir out; head -c 150 good > out/a.xml", "cut_short"),
        ("mkdir out; cp good out/a.xml; : > out/b.xml", "cut_short"),
        ("mkdir out; grep -v refuses good > out/a.xml", "malformed"),
        ("mkdir out; echo '<html/>' > out/a.xml", "malformed"),
        ("mkdir out; cp entities out/a.xml", "malformed"),
        ("mkdir out; mkfifo out/a.xml", "malformed"),
        ("mkdir out; ln -s ../good out/a.xml", "malformed"),
        ("mkdir out; cat good good good > out/a.xml", "too_large"),
    ],
)
async def test_a_named_report(tmp_path, monkeypatch, command, unknown):
    monkeypatch.setattr(recording, "REPORT_BYTES", 2 * len(GOOD.encode()))
    checked = await run_check(tmp_path, command, {"good": GOOD, "entities": ENTITIES}, test_report="out/*.xml")
    assert (checked.report.unknown, len(checked.report.tests)) == (unknown, 0 if unknown else 2)


async def test_a_report_counts_only_if_this_run_wrote_it(tmp_path):
    files = {"committed.xml": GOOD, "pom.xml": "", "module/surefire-reports/TEST-forged.xml": GOOD}
    assert (await run_check(tmp_path, "true", files)).report.unknown == "no_report"
    assert (await run_check(tmp_path, "touch *.xml", {}, test_report="committed.xml")).report.unknown == "stale"
    write = "mkdir -p build; cp committed.xml build/a.xml"
    for command, unknown in [(write, None), ("true", "stale"), (write, None)]:
        assert (await run_check(tmp_path, command, {}, test_report="build")).report.unknown == unknown


@pytest.mark.parametrize("read", SAMPLES)
def test_no_part_of_a_report_is_taken_for_the_whole(tmp_path, read):
    checkout = Checkout(tmp_path, set())
    sample = SAMPLES[read]
    assert read(sample, checkout).results
    for length in range(len(sample)):
        try:
            assert not read(sample[:length], checkout).results
        except Unreadable:
            continue


def test_a_line_that_a_rust_test_prints_is_no_result(tmp_path):
    forged = SAMPLES[read_cargo].replace("test a ... ok", "test gone ... ok\ntest a ... ok")
    with pytest.raises(Unreadable, match="malformed"):
        read_cargo(forged, Checkout(tmp_path, set()))


def test_ids_hold_nothing_of_one_run_and_messages_nothing_private(tmp_path):
    def run(outcome):
        return Run("a", [Result("a.py", f"reads[{tmp_path}/x-<A at 0x7f00aa00>\udcff]", outcome, "key s3cret-value")])

    report = gather([run("passed"), run("failed"), run("skipped")], Checkout(tmp_path, set()), ["s3cret-value"])
    assert report.tests == {"a.py::reads[x-<A 0x…>?]": Result("a.py", "reads[x-<A 0x…>?]", "failed", "key ***")}


@pytest.mark.parametrize("status", [0, 3])
async def test_the_wrapper_keeps_a_runners_status_and_does_not_wait_for_what_it_leaves_running(tmp_path, status):
    programs = tmp_path / "programs"
    programs.mkdir()
    os.mkfifo(tmp_path / "gate")
    (programs / "cargo").write_text(
        f"#!/bin/sh\necho \"$*\"\ncat {tmp_path}/gate &\nprintf '{SAMPLES[read_cargo]}'\nexit {status}\n"
    )
    (programs / "cargo").chmod(0o755)
    command = f"cargo +stable test -q -- 'a b'; status=$?; : > {tmp_path}/gate; exit $status"
    checked = await run_check(tmp_path, command, {"Cargo.toml": ""}, env={"PATH": f"{programs}:{os.environ['PATH']}"})
    assert (checked.status, checked.outcomes) == (status, {"a": "passed"})
    assert checked.log == f"+stable test --no-fail-fast -- a b\n{SAMPLES[read_cargo]}"
