import difflib

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from quarterdeck.domain.diffs import ChangedFile
from quarterdeck.present.changed_file import ShownFile, shown_text
from quarterdeck.ui.review.diff_view import DiffView
from quarterdeck.ui.review.find_bar import DiffFind
from quarterdeck.ui.review.tree import FileTree, tree_order
from tests.support.window import click, compose, press, type_text, until

LEFT = Qt.MouseButton.LeftButton


def changed(path, old, new, **facts):
    patch = "\n".join(difflib.unified_diff(old, new, lineterm=""))
    return ShownFile(ChangedFile(path=path, patch=patch, **facts))


def added(path, lines):
    hunk = f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)
    return ShownFile(ChangedFile(path=path, patch=hunk, change="added"))


@pytest.fixture
async def view():
    view = DiffView()
    view.resize(450, 500)
    view.show()
    view.activateWindow()
    await until(view.hasFocus)
    yield view
    view.deleteLater()


def show(view, *files):
    view.files = list(files)
    view.rebuild()


def keys(names):
    for name in names.split():
        press(name)


def point(view, index, offset):
    row = view.diff_rows.rows[index]
    x = view.drawing.laid_out(row.file, row.line("new")).x_of(0, offset)
    return QPoint(round(view.drawing.gutter + x), view.rect_of(index).y() + 4)


def at_top(view):
    return view.diff_rows.rows[view.diff_rows.row_at(view.top)].new


async def test_a_diff_of_20000_lines_lays_out_and_colours_only_what_is_in_view(view):
    file = added("big.py", [f"value_{number} = {number}" for number in range(20_000)])
    show(view, file)
    view.grab()
    press("End")
    view.grab()
    assert view.row.new.new == 20_000
    assert 40 < view.drawing.laid_out.cache_info().misses < 60
    assert len(file._colours) <= 400


async def test_the_top_line_stays_through_a_resize_and_a_change_of_view(view):
    show(view, added("long.txt", [f"{number} " + "word " * 30 for number in range(300)]))
    view.verticalScrollBar().setValue(view.diff_rows.tops[150])
    line = at_top(view)
    view.resize(900, 500)
    await until(lambda: view.drawing.width > 800)
    assert at_top(view) is line
    view.split = True
    view.rebuild()
    assert at_top(view) is line


async def test_dragging_copies_the_code_as_it_is_in_the_file(view):
    show(view, added("a.go", ["🎉 登录 first", "\tsecond\r", "third line"]))
    QTest.mousePress(view.viewport(), LEFT, pos=point(view, 1, 2))
    QTest.mouseMove(view.viewport(), point(view, 3, 5))
    QTest.mouseRelease(view.viewport(), LEFT, pos=point(view, 3, 5))
    press("Ctrl+C")
    assert QGuiApplication.clipboard().text() == "登录 first\n\tsecond\nthird"
    QTest.mouseDClick(view.viewport(), LEFT, pos=point(view, 3, 7))
    assert view.selected_text() == "line"


async def test_side_by_side_copies_one_side_only(view):
    view.split = True
    show(view, changed("a.txt", ["same", "old"], ["same", "new", "more"]))
    keys("Down Left Ctrl+A")
    assert view.selected_text() == "same\nold"
    press("Right")
    assert view.selected_text() == "same\nnew\nmore"


async def test_a_comment_follows_its_line_into_a_new_commit_and_outlives_it(view):
    show(view, added("a.py", ["one", "two", "three"]))
    keys("Down Shift+Down C")
    type_text("Why?")
    press("Esc")
    [comment] = view.comments
    assert (comment.line, comment.quote, comment.text) == (2, "one\ntwo", "Why?")
    show(view, added("a.py", ["zero", "one", "two"]))
    assert (comment.line, view.row_of(comment)) == (3, 4)
    show(view, added("a.py", ["rewritten"]))
    assert view.row_of(comment) == 1


async def test_an_empty_comment_goes_and_a_deleted_one_can_come_back(view):
    show(view, added("a.py", ["one"]))
    QTest.mouseClick(view.viewport(), LEFT, pos=QPoint(10, view.rect_of(1).center().y()))
    assert len(view.comments) == 1
    press("Esc")
    assert view.comments == []
    press("C")
    type_text("Keep me")
    keys("Return Del")
    assert view.comments == []
    await click(view, "Undo")
    assert [comment.text for comment in view.comments] == ["Keep me"]


async def test_enter_and_escape_of_an_input_method_leave_the_comment_open(view):
    show(view, added("a.py", ["one"]))
    keys("Down C")
    field = view.inset[1].field
    compose(field, preedit="denglu")
    keys("Return Esc")
    compose(field, commit="登录")
    assert (field.hasFocus(), view.comments[0].text) == (True, "登录")


@pytest.mark.parametrize("split", [False, True])
async def test_find_steps_through_both_sides_and_into_folded_files(view, split):
    lock = changed("b.lock", [], ["x"] * 90 + ["🎉 a.b"], kind="generated")
    view.split = split
    show(view, changed("a.py", ["old A.B", "axb"], ["new", "axb"]), lock)
    bar = DiffFind(view)
    bar.setParent(view)
    bar.open()
    type_text("a.b")
    await until(lambda: bar.count.text() == "1 of 2")
    assert (view.selected_text(), lock.folded) == ("A.B", True)
    press("Return")
    assert (view.selected_text(), lock.folded) == ("a.b", False)
    assert view.viewport().rect().contains(view.rect_of(view.at))
    view.grab()
    press("Return")
    assert view.selected_text() == "A.B"
    show(view, added("a.py", ["gone"]))
    bar.count_again()
    press("Return")
    await until(lambda: bar.count.text() == "No matches")
    press("Esc")
    await until(lambda: view.sought is None)


def test_characters_that_hide_or_reorder_code_are_made_visible():
    file = changed("a.py", ["end"], ["end\r", "if a\u202e: \x1b[2J", "windows\r"])
    assert [shown_text(line) for line in file.hunks[0].lines] == ["end", "end␍", "if a\ufffd: ␛[2J", "windows"]


def test_a_hunk_that_opens_inside_a_docstring_is_not_coloured_inside_out():
    file = added("a.py", ["    for the docs.", '    """', "    return 1"])
    prose, _, code = ({tone for *_, tone in file.colouring(line)} for line in file.hunks[0].lines)
    assert (prose, code) == ({"syntax_string"}, {"syntax_keyword", "syntax_number"})


def test_the_tree_joins_lone_folders_and_folds():
    paths = ["z.txt", "src/app/b.py", "src/app/ui/a.py", "src/apple/c.py", "docs/en/guide.md"]
    tree = FileTree()
    tree.show_files(sorted((added(path, []) for path in paths), key=tree_order))
    outline = ["docs/en", " guide.md", "src", " app", "  ui", "   a.py", "  b.py", " apple", "  c.py", "z.txt"]
    assert [" " * row.value.depth + row.title for row in tree.rows] == outline
    tree.opened.emit(tree.rows[2])
    assert [row.title for row in tree.rows] == ["docs/en", "guide.md", "src", "z.txt"]
