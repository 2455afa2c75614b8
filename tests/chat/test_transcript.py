import asyncio
import json

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QWidget

from quarterdeck.api.methods.conversations import Rename
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.entries import FileEdit, PlanStep, ToolCall, WakeItem
from quarterdeck.ui.chat.block_cache import KEPT_LAYOUTS
from quarterdeck.ui.chat.blocks import BubbleBlock
from quarterdeck.ui.chat.rows import KEPT_ENTRIES, PAGE
from quarterdeck.ui.chat.scrolling import BlockIndex
from quarterdeck.ui.theme import theme
from quarterdeck.ui.widgets import switch_language
from tests.support.window import press, type_text, until, words

LEFT = Qt.MouseButton.LeftButton


def numbered(count):
    return [("agent", f"Entry {number}.") for number in range(count)]


def tool(title, output="", **fields):
    return "tool", output, {"tool": ToolCall(title=title, status="completed", **fields)}


def clipboard():
    return QGuiApplication.clipboard().text()


def place(view):
    return view.placed[0].spot, view.placed[0].top


async def long_conversation(chat, count):
    conversation = await chat.new()
    await chat.write(
        lambda tx: tx.sql(
            "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?)"
            " INSERT INTO entries (conversation, position, role, at, size, spilled, indexed, data, text)"
            " SELECT ?, i, 'agent', 0, length('Entry ' || i || '.'), 0, 1, ?, 'Entry ' || i || '.' FROM n",
            *(count, conversation, json.dumps({})),
        )
    )
    return conversation


class Paints(QObject):
    def __init__(self, *widgets):
        super().__init__()
        self.count = 0
        for widget in widgets:
            widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


class Browser(QObject):
    def __init__(self):
        super().__init__()
        self.opened = []

    @Slot(QUrl)
    def open(self, url):
        self.opened.append(url.toString())


async def test_opening_100_000_entries_is_as_much_work_as_opening_100(chat):
    work = []
    for count in (100, 100_000):
        await chat.open(await long_conversation(chat, count))
        await chat.sees(f"Entry {count - 1}.")
        work.append((chat.view.block_cache.layouts_made, len(chat.view.block_cache.rows.entries)))
    assert work[0] == work[1]
    assert work[1] < (80, 2 * PAGE)

    bar = chat.view.verticalScrollBar()
    for step in range(1, 25):
        bar.setSliderPosition(bar.maximum() * step // 25)
        await until(lambda: not any(each.block.provisional for each in chat.view.placed))
        assert abs(chat.view.placed[0].spot.row - 4000 * step) < 40
    assert len(chat.view.block_cache.rows.entries) <= KEPT_ENTRIES
    assert len(chat.view.block_cache.laid_out) <= KEPT_LAYOUTS
    press("Home", chat.view)
    await chat.sees("Entry 0.")
    press("End", chat.view)
    await chat.sees("Entry 99999.")


async def test_it_follows_new_text_only_at_the_bottom_and_rests_otherwise(chat):
    outputs = [tool("Run", "x" * 1_000_000)] * 3
    conversation = await chat.open(await long_conversation(chat, 10_000), entries=[*outputs, ("agent", "Some.")])
    others = [await chat.new() for _ in range(20)]
    await chat.grow(10_003, " More.")
    await chat.sees("Some. More.")
    assert not chat.view.jump_button.isVisible()

    press("PgUp", chat.editor)
    held = place(chat.view)
    await asyncio.sleep(0.1)
    paints = Paints(chat.view.viewport())
    for other in others:
        await chat.add(other, [("agent", "Elsewhere.")])
        await chat.grow(10_003, "\n\nA paragraph.")
        type_text("x")
    await chat.add(conversation, [("agent", "The newest.")])
    await until(lambda: chat.view.last_entry().text == "The newest.")
    await asyncio.sleep(0.1)
    assert (place(chat.view), paints.count) == (held, 0)

    QTest.mouseClick(chat.view.jump_button, LEFT)
    await chat.sees("The newest.")
    chat.editor.clearFocus()  # its caret blinks
    await asyncio.sleep(0.1)
    paints = Paints(*chat.pane.findChildren(QWidget))
    await asyncio.sleep(0.3)
    assert paints.count == 0


async def test_a_long_reply_lays_out_only_its_end_as_it_grows(chat):
    await chat.open(entries=[("agent", "A paragraph of **the reply**.\n\n" * 8000)])
    for step in range(8):
        before = chat.view.block_cache.layouts_made
        await chat.grow(0, f"{'word ' * 400}\n\nStep {step}.\n\n")
        await chat.sees(f"Step {step}.")
        assert chat.view.block_cache.layouts_made - before <= 8
    assert len(chat.view.last_entry().text) > 256 * 1024  # what streamed in is not folded away


async def test_a_huge_body_is_folded_until_asked_for_and_copies_whole(chat):
    output = "".join(f"line {number}\n" for number in range(100_000))
    await chat.open(entries=[tool("Run the build", output)])
    assert "line" not in chat.view.visible_text()
    await chat.click("Run the build")
    await chat.sees("line 0\n")
    chat.view.copy_entry(0)
    await until(lambda: clipboard() == output)

    press("End", chat.view)
    await chat.click("Show more")
    await until(lambda: chat.view.last_entry().text == output)
    press("End", chat.view)
    await chat.sees("line 99999")
    assert chat.view.block_cache.layouts_made < 40


async def test_it_catches_up_after_a_lost_connection_without_doubling(chat):
    conversation = await chat.open(entries=[("agent", "One.")])
    await chat.link.close()
    await chat.grow(0, " Two.")
    await chat.add(conversation, [("agent", "Later.")])
    chat.link.start()
    for number in range(10):
        await chat.grow(1, f" {number}")
    await until(lambda: chat.view.visible_text() == "One. Two.\nLater. 0 1 2 3 4 5 6 7 8 9")


async def test_every_role_shows_and_details_unfold(chat):
    task = await chat.new()
    wake = WakeItem(kind="result", summary=Phrase.of("lanes.ready"), conversation=task)
    chat.pane.resize(820, 900)
    await chat.open(
        entries=[
            ("brief", "Fix the page."),
            ("thought", "First line\n\nHidden musing"),
            tool("Edit cart.py", edits=[FileEdit(path="cart.py", old="a\nb", new="a\nc")]),
            tool("mcp__quarterdeck__start_tasks"),
            ("plan", "", {"plan": [PlanStep(text="Patch it", status="completed")]}),
            ("wake", "Raw worker text", {"wake": [wake]}),
            ("notice", "Merged", {"phrase": Phrase.of("lanes.merged")}),
            ("error", "It crashed.", {"details": "\x1b[31mTraceback\x1b[0m"}),
        ]
    )
    assert all(
        text in chat.view.visible_text()
        for text in ("Fix the page.", "Start tasks", "Patch it", "Merged", "It crashed.")
    )
    folds = {"First line": "Hidden musing", "Edit": " a\n-b\n+c", "Quarterdeck": "Raw worker", "Details": "\nTraceback"}
    for line, hidden in folds.items():
        assert hidden not in chat.view.visible_text()
        await chat.click(line)
        await chat.sees(hidden)
    assert not any(isinstance(each.block, BubbleBlock) for each in chat.view.placed)

    switch_language("zh_CN")
    theme().apply("dark")
    await chat.sees("已合并")
    await chat.click("可以审阅")
    await until(lambda: chat.shown.id == task)


async def test_foreign_text_stays_text_and_only_a_click_opens_a_safe_link(chat):
    html = '<img src="http://x.test/a.png"><b>bold</b>'
    reply = f"{html} ![picture](http://x.test/b.png) [secrets](file:///etc/passwd) [run](javascript:x) \x1b[2J"
    browser = Browser()
    QDesktopServices.setUrlHandler("http", browser, "open")
    try:
        conversation = await chat.open(entries=[("user", html), tool(html, html), ("agent", reply)])
        await chat.link.call(Rename(conversation=conversation, title=html))
        await until(lambda: html in words(chat.pane))
        assert all(label.textFormat() == Qt.TextFormat.PlainText for label in chat.pane.findChildren(QLabel))
        assert chat.view.visible_text().strip() == f"{html}\n{html}\n{html} picture secrets run"
        assert {name for name in chat.targets() if name != html and ":" in name} == {
            "http://x.test/a.png",
            "http://x.test/b.png",
        }
        assert browser.opened == []
        await chat.click("http://x.test/b.png")
        assert browser.opened == ["http://x.test/b.png"]
    finally:
        QDesktopServices.unsetUrlHandler("http")


async def test_a_selection_runs_across_entries_even_those_never_loaded(chat):
    await chat.open(entries=[("agent", "First 😀 reply"), tool("Read it"), ("agent", "Second **reply**")])
    first, *_, last = [each for each in chat.view.placed if each.block.source]
    QTest.mousePress(chat.view.viewport(), LEFT, pos=QPoint(chat.view.left, first.top + 10))
    QTest.mouseMove(chat.view.viewport(), QPoint(chat.view.left + 400, last.top + 10))
    QTest.mouseRelease(chat.view.viewport(), LEFT, pos=QPoint(chat.view.left + 400, last.top + 10))
    press("Ctrl+C", chat.view)
    await until(lambda: clipboard() == "First 😀 reply\n\nRead it\n\nSecond reply")

    QTest.mouseDClick(chat.view.viewport(), LEFT, pos=QPoint(chat.view.left + 10, last.top + 10))
    press("Ctrl+C", chat.view)
    await until(lambda: clipboard() == "Second")

    await chat.open(entries=numbered(200))
    press("Ctrl+A", chat.view)
    press("Ctrl+C", chat.view)
    await until(lambda: clipboard() == "\n\n".join(text for _, text in numbered(200)))


async def test_code_is_copied_whole_and_the_keyboard_reaches_its_button(chat):
    code = "\n".join(f"x = {number}  # <note>" for number in range(150))
    await chat.open(entries=[("agent", f"Here:\n\n```python\n{code}\n```\n")])
    chat.view.setFocus()
    press("Home")
    press("Right")
    press("Right")
    assert chat.view.focused_target().name == "Copy code"
    press("Return")
    assert clipboard() == code
    press("Ctrl+A")
    press("Ctrl+C")
    await until(lambda: clipboard() == f"Here:\n\n{code}")


async def test_a_search_hit_is_jumped_to_and_unfolded(chat):
    await chat.open(position=150, entries=[*numbered(150), tool("Run", "the needle"), *numbered(150)])
    await chat.sees("the needle")
    assert not chat.view.following


async def test_find_steps_through_matches_that_are_not_loaded(chat):
    far_apart = "first needle\n\n" + "filler\n\n" * 100 + "second needle"
    await chat.open(
        entries=[
            tool("Run", "a line of output\n" * 20_000 + "请修复 needle"),
            *numbered(100),
            ("agent", far_apart),
            *numbered(100),
        ]
    )
    press("Ctrl+F")
    type_text("needle")
    await chat.sees("second needle")
    assert "1 of 2" in words(chat.pane)
    press("Return")
    await chat.sees("first needle")
    press("Return")
    await chat.sees("请修复 needle")
    type_text("s")
    await until(lambda: "No matches" in words(chat.pane))
    press("Escape")
    assert chat.editor.hasFocus()


async def test_an_earlier_coordinators_chat_is_readable_above(chat):
    earlier, current = await chat.new(), await chat.new()
    await chat.add(earlier, [("user", "An old decision"), *numbered(100)])
    await chat.write(lambda tx: tx.conversation(current).sqlmodel_update({"follows": earlier}))
    await until(lambda: chat.link.conversations[current].follows)
    await chat.open(current, entries=[("agent", "I am new here.")])
    await chat.sees("Entry 99.\nA new coordinator took over here\nI am new here.")
    chat.view.go_to(BlockIndex(-1000, 0))
    await chat.sees("An old decision")
    assert "Edit and resend" not in chat.targets()
