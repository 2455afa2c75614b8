import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.present.markdown import markdown_html
from quarterdeck.present.plain_text import as_terminal_shows, visible
from quarterdeck.ui.chat.pieces import PIECE_CHARACTERS, Splitter, cut_plain
from tests.support.examples import examples

quick = examples(120)

FRAGMENTS = [
    *["\n", "\n\n", "\r\n", " ", "   ", "\t", "word", "登录", "😀", "# ", "- ", "1. ", "> ", "*", "`", "---"],
    *["```", "```py\n", "~~~\n", "````\n", "|a|b|\n|-|-|\n", "|1|2|\n" * 40, "x" * 2900, "line\n" * 50],
    *["<b>", "<img src='http://x.test/a'>", "![a](http://x.test/a)", "[a](file:///a)", "[", "](", ")", '"', "\x1b[1m"],
]
documents = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)

BLOCKS = [
    "Some *words*\nover two lines.",
    "## A heading",
    "- one\n- two\n  - deeper",
    "1. first\n\n   more of it\n\n1. second",
    "> quoted\n> twice",
    "| a | b |\n|---|--:|\n| 1 | 2 |",
    "请修复 `login` 页面",
]


def split(text):
    splitter = Splitter()
    splitter.update(text)
    return splitter.pieces


@quick
@given(documents, st.lists(st.floats(0, 1), max_size=12))
def test_pieces_do_not_depend_on_how_the_text_arrived(text, cuts):
    splitter = Splitter()
    for end in [*sorted(int(cut * len(text)) for cut in cuts), len(text)]:
        before = list(splitter.pieces)
        kept = splitter.update(text[:end])
        assert splitter.pieces[:kept] == before[:kept]
    assert splitter.pieces == split(text)


@quick
@given(documents)
def test_pieces_are_small_and_keep_all_but_the_fences(text):
    pieces = split(text)
    assert all(len(piece.text) <= 3 * PIECE_CHARACTERS for piece in pieces)
    assert "".join(cut_plain(text)) == text
    if "```" not in text and "~~~" not in text:
        assert "".join("".join(piece.text for piece in pieces).split()) == "".join(text.split())


@quick
@given(st.lists(st.sampled_from(BLOCKS), max_size=8).map("\n\n".join))
def test_the_pieces_render_as_the_whole_does(text):
    assert "".join(markdown_html(piece.text) for piece in split(text)) == markdown_html(text)


@quick
@given(documents)
def test_no_text_becomes_a_tag_an_image_or_an_unsafe_link(text):
    html = markdown_html(text[:4000])
    ours = {"p", "br", "em", "strong", "s", "span", "code", "a", "ul", "ol", "li", "table", "thead", "tbody", "tr"}
    assert set(re.findall(r"<(\w+)", html)) <= ours | {"td", "th", "blockquote"}
    assert all(url.startswith("http://") for url in re.findall(r'href="([^"]*)"', html))


@pytest.mark.parametrize("unit", ["A paragraph.\n\n", "- an item\n", "| 1 | 2 |\n", "endless ", "x"])
@pytest.mark.parametrize("opening", ["", "```py\n"])
def test_a_growing_reply_is_split_again_only_at_its_end(opening, unit):
    text = opening + unit * (100_000 // len(unit))
    splitter = Splitter()
    for end in range(1000, len(text), 1000):
        kept = splitter.update(text[:end])
        assert sum(len(piece.text) for piece in splitter.pieces[kept:]) <= 1000 + 3 * PIECE_CHARACTERS


def test_a_replaced_text_starts_over():
    splitter = Splitter()
    splitter.update("one\n\ntwo\n\nthree\n\nfour")
    assert splitter.update("other") == 0
    assert [piece.text for piece in splitter.pieces] == ["other"]


def test_code_within_a_list_is_a_code_piece_and_the_list_goes_on():
    pieces = split("1. Run:\n   ```sh\n   make\n   ```\n   Then wait.\n2. Done\n")
    assert [(piece.text, piece.language, piece.nested) for piece in pieces] == [
        ("1. Run:\n", None, False),
        ("make\n", "sh", True),
        ("Then wait.\n", None, True),
        ("2. Done\n", None, False),
    ]
    assert '<ol start="2">' in markdown_html(pieces[-1].text)


def test_long_code_is_not_cut_within_a_docstring():
    code = "x = 1\n" * 25 + '"""\n' + "words\n" * 20 + '"""\n' + "y = 2\n" * 40
    pieces = split(f"```py\n{code}```")
    assert len(pieces) > 1
    assert all(piece.text.count('"""') % 2 == 0 for piece in pieces)


def test_a_long_table_stays_a_table():
    last = split("| a | b |\n|---|---|\n" + "| 1 | 2 |\n" * 100)[-1]
    assert "<td" in markdown_html(last.text, last.table_head)


def test_deep_quotations_do_not_become_deep_tables():
    html = markdown_html("> " * 15 + "deep")
    assert "deep" in html
    assert html.count("<table") == html.count("</table") == 2


def test_a_table_of_hundreds_of_columns_stays_text():
    assert "<table" not in markdown_html("|a" * 400 + "|\n" + "|-" * 400 + "|\n|1|")


def test_a_bare_address_ends_before_punctuation_and_chinese():
    assert 'href="https://x.test/a?b=1"' in markdown_html("见https://x.test/a?b=1。Or https://x.test/a?b=1.")


def test_output_reads_as_in_a_terminal_and_a_command_hides_nothing():
    assert as_terminal_shows("\x1b[31mred\x1b[0m\r\n10%\r100%\n") == "red\n100%\n"
    assert visible("rm -rf x\rls \u202e") == "rm -rf x\ufffdls \ufffd"
