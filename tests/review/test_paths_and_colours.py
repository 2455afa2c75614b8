"""Paths as links, a program's colours, and a file's hidden lines."""

import pytest

from quarterdeck.domain.diffs import ChangedFile
from quarterdeck.present.changed_file import ShownFile, WholeFile
from quarterdeck.present.diff_rows import DiffRows
from quarterdeck.present.markdown import markdown_html
from quarterdeck.present.paths import files_meant, files_named, find_paths, with_path_links
from quarterdeck.present.terminal_output import Style, coloured_runs

FILES = ["README.md", "src/cart.py", "src/shop/cart.py", "src/shop/tax.py", "tests/test_cart.py"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See src/cart.py:12:5.", [("src/cart.py", 12)]),
        ('File "/work/a/b.py", line 7, in f', [("/work/a/b.py", 7)]),
        ("FAILED tests/test_cart.py::test_total", [("tests/test_cart.py", None)]),
        ("修改了src/购物车.tsx#L3和tax.go:4。", [("src/购物车.tsx", 3), ("tax.go", 4)]),
        ("Node.js, https://example.com/a/b.js and res/x.json() are no files", []),
    ],
)
def test_paths_are_found(text, found):
    assert [(place.path, place.line) for _, _, place in find_paths(text)] == found


def test_a_bare_name_is_a_link_only_as_code_and_a_link_stays_as_it_is():
    html = with_path_links(markdown_html("`tax.py`, tax.py and [a/b.py](https://example.com/a/b.py)"))
    assert html.count("<a ") == 2
    assert '<a href="path:tax.py">tax.py</a>' in html


def test_a_path_means_the_files_that_end_in_it_unless_it_is_somewhere_else():
    assert files_meant("cart.py", FILES) == ["src/cart.py", "src/shop/cart.py"]
    assert files_meant("b/src/cart.py", FILES) == ["src/cart.py"]
    assert files_meant("/data/p1/T1/src/shop/cart.py", FILES, folders=["/p1/"]) == ["src/shop/cart.py"]
    assert files_meant("/usr/lib/README.md", FILES, folders=["/p1/"]) == []
    assert files_named("CART", FILES) == ["src/cart.py", "src/shop/cart.py", "tests/test_cart.py"]
    assert files_named("s]\\^", FILES) == []


def test_colours_become_tones_and_other_escapes_go():
    printed = "10%\r\x1b[1;31mred\x1b[0m\x1b]0;title\x07 \x1b[48;5;1;38;2;0;200;0m<b>\x1b[2K\r\n"
    assert coloured_runs(printed) == [("red", Style("failed", bold=True)), (" ", Style()), ("<b>\n", Style("success"))]


def test_hidden_lines_are_revealed_only_from_the_same_change():
    def patch(first, last, word="new"):
        lines = [f" {number}" if number != 10 else f"-old\n+{word}" for number in range(first, last + 1)]
        return f"@@ -{first},{len(lines)} +{first},{len(lines)} @@\n" + "\n".join(lines)

    file = ShownFile(ChangedFile(path="a", patch=patch(7, 13)))
    assert not file.learn(patch(1, 30, "newer"))
    assert file.learn(patch(1, 30))
    file.reveal(range(1, 3), range(14, 20))
    assert [row.hidden for row in DiffRows([file], [], False).rows if row.hidden] == [range(3, 7), range(20, 31)]


def test_a_long_file_begins_around_its_line_and_is_then_filled_in():
    file = WholeFile("a", "".join(f"{number}\n" for number in range(1, 1001)), 500)
    assert len(file.hunks[0].lines) == 200
    assert file.fill_in()
    assert [(line.new, line.text) for line in file.hunks[0].lines] == [(each, str(each)) for each in range(1, 1001)]
