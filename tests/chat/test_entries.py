"""How the engine's messages, sent reviews, runs of reads and choices look in a transcript."""

import json
import time

from PySide6.QtWidgets import QRadioButton

from quarterdeck.api.methods.tasks import SendReview, StartTask
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.diffs import LineComment
from quarterdeck.domain.entries import ToolCall
from quarterdeck.domain.fences import fenced, from_engine
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.ui.chat.blocks import TimeBlock
from quarterdeck.ui.widgets.times import moment
from tests.support.window import click, until, words


def read(name, **call):
    return (
        "tool",
        f"Inside {name}",
        {"tool": ToolCall(title=f"Read {name}", **{"kind": "read", "status": "completed"} | call)},
    )


async def test_the_engines_messages_say_what_they_are_about_and_show_no_tags(chat):
    text = from_engine("Fix the cause.", fenced("check log", "E  <data> != ```"))
    finding = {"subject": Phrase.of("chat.about_findings", count=1)}
    await chat.open(entries=[("brief", "Add totals"), ("brief", text, finding), ("brief", text), ("wake", text)])
    assert chat.view.visible_text().splitlines()[:4] == [
        "Brief",
        "Add totals",
        "You sent a finding",
        "From Quarterdeck",
    ]
    await chat.click("You sent a finding")
    await chat.sees("E  <data> != ```")
    chat.view.toggle(3)
    await until(lambda: chat.view.visible_text().count("Fix the cause.") == 2)
    assert "quarterdeck>" not in chat.view.visible_text() and "<data source" not in chat.view.visible_text()


async def test_a_sent_review_shows_its_parts_and_its_time(chat):
    chat.agent.script([{"steps": [{"write": "a.py", "text": "x = 1\n"}, {"say": "Done"}]}])
    task = await chat.link.call(StartTask(project="shop", spec=TaskSpec(title="Tidy", brief="Go", agent="scripted")))
    await chat.open(task.conversation)
    await until(lambda: chat.shown.task.state == "finished")
    comment = LineComment(path="a.py", line=1, quote="    __x__ = 1", text="Name it *well*")
    await chat.link.call(SendReview(project="shop", task=task.id, comments=[comment], text="Nearly"))
    await chat.sees("Review with 1 comment\nNearly\na.py:1\n__x__ = 1\nName it *well*")
    sent = next(entry for entry in await chat.stored() if entry.role == "user")
    assert [each.block.label for each in chat.view.placed if isinstance(each.block, TimeBlock)] == [moment(sent.at)]
    assert len(moment(time.time() - 3 * 86400)) > len(moment(time.time())) + 3


async def test_reads_in_a_row_take_one_line_until_they_are_opened_or_found(chat):
    reads = [read(f"{number}.py") for number in range(16)]
    conversation = await chat.open(entries=[*reads, read("x", kind="search"), read("gone.py", status="failed")])
    assert chat.view.visible_text().splitlines() == ["16 reads · 1 search", "Read gone.py"]
    await chat.click("16 reads")
    await chat.sees("Read 7.py")
    await chat.click("16 reads")
    assert "Read 7.py" not in chat.view.visible_text()
    await chat.view.reveal(7)
    await chat.sees("Inside 7.py")
    await chat.add(conversation, [read(f"{number}.md") for number in range(3)])
    await chat.sees("3 reads")


async def test_more_reads_than_are_kept_in_memory_still_settle(chat):
    await chat.open(entries=[read(str(number)) for number in range(1200)])
    await until(lambda: chat.view.visible_text().splitlines() == ["100 reads"] * 12)


async def test_a_choice_shows_its_descriptions(chat):
    options = [
        {"const": "pg", "title": "Postgres", "description": "Needs a server"},
        {"const": "lite", "title": "SQLite", "description": "One file"},
    ]
    schema = {"type": "object", "properties": {"store": {"type": "string", "oneOf": options}}}
    chat.agent.script([{"steps": [{"elicit": "Which store?", "schema": schema}, {"say": "Chosen"}]}])
    await chat.open()
    await chat.say("go")
    card = await chat.card()
    assert "Needs a server" in words(card) and "One file" in words(card)
    card.findChildren(QRadioButton)[1].click()
    await click(card, "Submit")
    await chat.sees("Chosen")
    assert json.loads(chat.agent.results("elicit")[-1])["content"] == {"store": "lite"}
