"""What reads bytes that others wrote gives the right answer, or a refusal by name."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.diffs import parse_changes
from quarterdeck.repos.patches import decode_patch
from quarterdeck.system.decoding import decode_text
from tests.support.engine import refused
from tests.support.examples import examples

quickly = examples(100)
NAMES = st.lists(st.sampled_from([":", "\t", "\n", " ", "-", "1", "R100", "中", "\udcff"]), min_size=1).map("".join)
COUNTS = st.none() | st.tuples(st.integers(0, 999), st.integers(0, 999))


@quickly
@given(st.lists(st.tuples(NAMES, st.none() | NAMES, COUNTS), max_size=5))
def test_gits_list_of_changes_is_read_whatever_the_files_are_called(changes):
    raw, counted = [], []
    for path, old_path, lines in changes:
        raw += [f":100644 100755 aaa bbb {'R087' if old_path else 'M'}", *filter(None, [old_path]), path]
        count = "{}\t{}\t".format(*lines or "--")
        counted += [count, old_path, path] if old_path else [count + path]
    assert [(each.path, each.old_path, each.lines) for each in parse_changes(raw + counted)] == changes


@quickly
@given(st.binary(max_size=40), st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"\xff\xfe\0\0"]))
def test_any_bytes_are_refused_or_become_text_that_can_be_stored(data, mark):
    try:
        text = decode_text(mark + data, "file")
    except KnownError as error:
        assert error.code == "NOT_TEXT"
    else:
        assert not {0, 13} & set(text.encode())


@pytest.mark.parametrize("text", ["cafés élèves", "don’t, won’t", "Größe"])
def test_western_text_is_not_misread_as_gbk(text):
    data = text.encode("cp1252")
    data.decode("gb18030")
    assert decode_text(data, "notes.md") == text


@pytest.mark.parametrize("text", ["\x1b[31m失败\x1b[0m", "x" * 300_000 + "修复"], ids=len)
def test_colour_codes_and_a_long_ascii_beginning_do_not_hide_utf8(text):
    assert decode_text(text.encode(), "check.log") == text


@pytest.mark.parametrize(
    ("line", "encoding"), [("部署前先运行测试", "gbk"), ("Größe prüfen", "cp1252"), ("上上上", "utf-16")]
)
def test_one_line_that_is_not_ascii_reads_in_a_long_english_file(line, encoding):
    english = "Run the tests before you commit, and keep each function small.\n" * 100
    text = f"{english}{line}\n{english}"
    assert decode_text(text.encode(encoding), "notes.md") == text


def test_gbk_reads_with_a_colour_code_on_every_line():
    text = "\x1b[31m测试失败，请检查输出\x1b[0m\n" * 20
    assert decode_text(text.encode("gbk"), "check.log") == text


def test_one_line_of_gbk_reads_in_a_long_patch():
    patch = "+import os\n" * 3000 + "+# 修复登录页面的问题\n"
    assert decode_patch(patch.encode("gbk")) == (patch, "GBK")


def test_damaged_text_is_not_misread_as_gbk():
    data = "请修复登录页面的问题和其他问题".encode()[:-1]
    data.decode("gb18030")
    with refused("NOT_TEXT"):
        decode_text(data, "notes.md")


@pytest.mark.parametrize(
    "text", ["請修復登錄頁面的問題，說明如下", "指南", "import os\n" * 30 + "# 修复登录页面的问题"], ids=len
)
def test_real_gbk_still_reads(text):
    assert decode_text(text.encode("gbk"), "notes.md") == text
