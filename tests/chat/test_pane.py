from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from quarterdeck.api.methods.conversations import GetConversation, Send
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.base import Phrase
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.ui.widgets import Dialog
from tests.support.window import choose, click, compose, find, press, type_text, until, words


async def from_menu(chat, entry):
    await click(chat.pane, "Conversation menu")
    await choose(entry)


async def talk(chat, *messages, agent="scripted"):
    for each in (chat.ship.agent, chat.ship.plain):
        each.script([{"match": r"(?P<last>\w+)$", "steps": [{"say": "Heard ${last}"}]}])
    conversation = await chat.open(agent=agent)
    for message in messages:
        await chat.say(message)
        await chat.sees(f"Heard {message}")
    await chat.idle()
    return conversation


async def test_the_title_is_renamed_in_place(chat):
    await chat.open()
    chat.pane.rename()
    type_text("Dropped")
    press("Escape")
    chat.pane.rename()
    compose(chat.pane.header.title_edit, commit="登录  问题")
    press("Return")
    await until(lambda: not chat.pane.header.title_edit.guard.active)
    assert chat.pane.header.title_edit.isVisible()
    press("Return")
    await until(lambda: chat.shown.title == "登录 问题")
    assert chat.editor.hasFocus()

    chat.pane.rename()
    press("Backspace")
    press("Return")
    await until(lambda: "cannot be empty" in words(chat.pane))
    assert chat.pane.header.title.text() == "登录 问题"


async def test_it_is_seen_only_in_the_active_window_and_once_its_turn_is_over(chat):
    chat.agent.script([{"steps": [{"usage": 50, "size": 200}, {"say": "Answer"}]}])
    conversation = await chat.open()
    other = QWidget()
    other.show()
    other.activateWindow()
    await until(other.isActiveWindow)
    await chat.link.call(Send(conversation=conversation, text="hello"))
    await until(lambda: chat.shown.lane == "unread")
    await chat.sees("Answer")
    assert (await chat.link.call(GetConversation(conversation=conversation))).unread
    chat.pane.activateWindow()
    await until(lambda: chat.shown.lane == "done")
    assert "25%" in words(chat.pane.header)


async def test_a_crash_shows_its_details_and_resumes(chat):
    chat.agent.script([{"times": 1, "steps": [{"crash": "out of cheese"}]}])
    await chat.open()
    await chat.say("go")
    await chat.click("Details")
    await chat.sees("out of cheese")
    await click(chat.pane, "Resume")
    await chat.sees("OK")
    assert not chat.pane.banner.isVisible()


async def test_a_failed_task_goes_on_with_another_agent(chat):
    chat.agent.script([{"steps": [{"crash": "boom"}]}])
    chat.ship.plain.script([{"steps": [{"say": "Taking over"}]}])
    spec = TaskSpec(title="Fix", brief="Fix the cart.", agent="scripted")
    await chat.open((await chat.link.call(StartTask(project="shop", spec=spec))).conversation)
    await click(chat.pane, "Use another agent")
    await choose("plain")
    await chat.sees("Taking over")
    assert "plain" in words(chat.pane.header)


async def test_an_edit_in_a_task_keeps_the_replaced_branch_reachable(chat):
    chat.agent.script([{"match": r"(?P<last>\w+)$", "steps": [{"say": "Heard ${last}"}]}])
    spec = TaskSpec(title="Tidy", brief="Tidy up.", agent="scripted")
    worker = await chat.open((await chat.link.call(StartTask(project="shop", spec=spec))).conversation)
    await chat.say("more")
    await chat.sees("Heard more")
    await chat.click("Edit and resend")
    await click(chat.pane, "Resend")
    await click(chat.pane, "Open the conversation that this one branched from")
    await until(lambda: chat.shown and chat.shown.replaced_by == worker)
    await chat.sees("Heard more")


async def test_archive_can_be_undone_and_delete_asks(chat):
    await chat.open(entries=[("agent", "Keep me")])
    await from_menu(chat, "Archive")
    await until(lambda: "is archived" in words(chat.pane))
    assert not chat.composer.isVisible()
    await click(chat.pane, "Undo")
    await until(chat.composer.isVisible)
    await from_menu(chat, "Delete…")
    await click(chat.pane, "Delete")
    await until(lambda: "was deleted" in words(chat.pane))
    assert "Keep me" not in chat.view.visible_text()


async def test_an_unknown_conversation_says_so(chat):
    await chat.open(entries=[("agent", "Another's words")])
    chat.pane.show_conversation("no-such-id")
    await until(lambda: "could not be loaded" in words(chat.pane))
    assert not chat.composer.isVisible()
    assert chat.view.visible_text() == chat.pane.header.title.text() == ""


async def test_export_writes_markdown(chat, tmp_path):
    await chat.open(entries=[("user", "问题"), ("agent", "The **answer**")])
    await from_menu(chat, "Export to Markdown…")
    dialog = await until(lambda: find(chat.pane, QFileDialog))
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "chat.md"))
    dialog.accept()
    await until(lambda: "Saved to" in words(chat.pane))
    assert "The **answer**" in (tmp_path / "chat.md").read_text(encoding="utf-8")


async def test_an_edit_branches_and_both_branches_stay_reachable(chat):
    original = await talk(chat, "one", "two")
    await chat.click("Edit and resend")
    dialog = await until(lambda: find(chat.pane, Dialog))
    type_text(" again", dialog.focusWidget())
    await click(dialog, "Resend")
    await chat.sees("Heard one\ntwo again\nHeard again")
    branch = chat.shown.id
    await click(chat.pane, "Open the conversation that this one branched from")
    await chat.sees("Heard two")
    assert chat.shown.id == original
    await click(chat.pane, "Open the newer one")
    await until(lambda: chat.shown.id == branch)


async def test_a_side_chat_falls_back_to_a_visible_summary(chat):
    original = await talk(chat, "pelican", agent="plain")
    await from_menu(chat, "Start a side chat")
    await click(chat.pane, "Start from a summary")
    await until(lambda: chat.shown and chat.shown.forked_from == original)
    await until(lambda: chat.view.visible_text().count("pelican") > 2)  # the chat itself has it twice

    await chat.open(original)
    await chat.say("heron")
    await chat.sees("Heard heron")
    await chat.click("Edit and resend")
    dialog = await until(lambda: find(chat.pane, Dialog))
    assert "cannot go back to this message" in words(dialog)
    await click(dialog, "Resend from a summary")
    await until(lambda: chat.link.conversations[original].replaced_by)


async def test_a_coordinator_shows_its_guards_and_is_continued_replaced_and_promoted(chat):
    chat.agent.script([])
    first = (await chat.link.call(Say(project="shop", text="An early decision", agent="scripted"))).conversation
    await chat.open(first)
    await chat.sees("OK")
    await chat.idle()
    await click(chat.pane, "Coordinator guards")
    assert words(chat.pane).count("In force") == 2
    await click(chat.pane, "Close")

    project, reason = chat.shown.project, Phrase.of("lanes.blocked")
    await chat.write(lambda tx: tx.project(project).sqlmodel_update({"paused": reason}))
    await click(chat.pane, "Continue")
    await until(lambda: not chat.pane.banner.isVisible())

    await from_menu(chat, "Replace the coordinator…")
    await click(chat.pane, "Replace")
    await until(lambda: chat.shown and chat.shown.follows == first)
    await chat.sees("A new coordinator took over here")
    await chat.idle()

    await from_menu(chat, "Start a side chat")
    await until(lambda: chat.shown and chat.shown.forked_from)
    await from_menu(chat, "Make it the coordinator")
    await click(chat.pane, "Make it the coordinator")
    await until(lambda: chat.link.projects[project].coordinator == chat.shown.id)
