import asyncio

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QProgressBar

from quarterdeck.api.methods.conversations import Assign, Delete
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.projects import SetProject
from quarterdeck.ui.chat.request_card import RequestCard
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.widgets import Dialog, LineEdit, Tabs, current_toast
from tests.support.repositories import make_repository, run_git
from tests.support.scripted_agent import ScriptedAgent
from tests.support.window import choose, click, click_row, find, open_menu, press, type_text, until, words


async def test_a_plain_folder_is_offered_a_repository(driver):
    folder = driver.folder / "我的 notes"
    folder.mkdir()
    press("Ctrl+O")
    dialog = find(driver.window, Dialog)
    dialog.source.setText(f"{driver.folder}/nowhere")
    await click(dialog, "Add")
    await until(lambda: "does not exist" in words(dialog))
    dialog.source.setText(f'"~/{folder.name}/"')
    find(dialog, Tabs).choose("auto")
    await click(dialog, "Add")
    await click(dialog, "Create one")
    await until(lambda: "What should happen in 我的 notes?" in words(driver.window))
    assert run_git(folder, "rev-list", "--count", "HEAD") == "1"
    assert [project.rules.permissions for project in driver.link.projects.values()] == ["auto"]


async def test_a_git_url_is_cloned(driver):
    origin = make_repository(driver.folder / "origin")
    press("Ctrl+O")
    dialog = find(driver.window, Dialog)
    dialog.source.setText(origin.as_uri())
    await click(dialog, "Add")
    [project] = await until(lambda: driver.link.projects.values())
    await until(lambda: driver.workspace.location.project == project.id)
    assert run_git(project.path, "remote", "get-url", "origin") == origin.as_uri()


async def test_cancel_ends_a_clone_that_hangs(driver):
    callers = asyncio.Queue()
    async with await asyncio.start_server(lambda *caller: callers.put_nowait(caller), "127.0.0.1", 0) as server:
        press("Ctrl+O")
        dialog = find(driver.window, Dialog)
        dialog.source.setText(f"git://127.0.0.1:{server.sockets[0].getsockname()[1]}/silent.git")
        await click(dialog, "Add")
        await until(lambda: callers.qsize() and find(dialog, QProgressBar))
        reader, writer = callers.get_nowait()
        await click(dialog, "Cancel")
        hung_up = asyncio.ensure_future(reader.read())
        await until(hung_up.done)
        writer.close()
    await until(lambda: not list(driver.folder.rglob("silent*")))
    assert not driver.link.projects


async def test_the_start_page_says_why_an_agent_cannot_coordinate_and_offers_commands(driver):
    await driver.add_agent("plain", ScriptedAgent(driver.folder / "plain", without=["systemPrompt"]))
    project = await driver.add_project(files={"Makefile": "test:\n\ttrue\n"})
    start = driver.bench.start
    await until(lambda: "does not accept a system prompt" in words(start) and "No agent here" in words(start))
    type_text("hello", start.composer.editor)
    assert not start.composer.send_button.isEnabled()

    await driver.add_agent()
    await until(start.composer.send_button.isEnabled)
    assert [start.agent.itemText(at) for at in range(start.agent.count())] == ["scripted"]
    assert driver.link.projects[project.id].repositories[0].check is None
    await click(start, "Use")
    await until(lambda: driver.link.projects[project.id].repositories[0].check == "make test")


async def test_a_new_conversation_is_marked_manual_and_follows_mine_and_all(shop):
    sidebar = shop.window.sidebar
    shop.agent.script([{"steps": [{"hang": True}]}])
    await click_row(sidebar.places, "New conversation")
    assert not shop.link.conversations
    type_text("<b>Look</b> around")
    press("Return")
    [card] = await until(lambda: [card for card in shop.lane("In progress") if card.title == "<b>Look</b> around"])
    assert "Created manually" in card.spoken()
    await until(lambda: shop.workspace.location.conversation == card.key)
    await until(lambda: sidebar.rows.rows[0].counts == (("working", 1),))

    await shop.link.call(Assign(conversation=card.key, assignee="somebody-else"))
    await until(lambda: not shop.lane("In progress") and not sidebar.rows.rows[0].counts)
    await click(shop.window, "Show all")
    assert "somebody-else" in shop.lane("In progress")[0].spoken()
    await until(lambda: sidebar.rows.rows[0].counts)


async def test_a_card_is_renamed_archived_and_brought_back(shop):
    chat, cards = await shop.chat("Old name"), shop.bench.board.cards
    await open_menu(cards, "Old name")
    await choose("Rename")
    field = find(find(shop.window, Dialog), LineEdit)
    type_text("New name", field)
    press("Return", field)
    for restore in ("by undo", "from the archive"):
        await open_menu(cards, "New name")
        await choose("Archive")
        await until(lambda: shop.link.conversations[chat.id].archived and current_toast(cards))
        if restore == "by undo":
            await click(shop.window, "Undo")
        else:
            await click(shop.window, "Project menu")
            await choose("Archived conversations")
            dialog = find(shop.window, Dialog)
            await click_row(dialog.rows, "New name")
            await click(dialog, "Restore")
        await until(lambda: not shop.link.conversations[chat.id].archived)


async def test_the_inbox_answers_across_projects_and_a_rule_can_be_revoked(shop):
    shop.agent.script([{"steps": [{"ask": "Run make", "command": "make"}]}])
    await shop.add_project("site")
    for project in ("shop", "site"):
        await shop.task(f"Build {project}", project)
        await until(
            lambda project=project: project in {shop.link.projects[r.project].name for r in shop.link.requests.values()}
        )
    press("Ctrl+I")
    await until(lambda: len(shop.window.page.asking) == 2)
    first = QApplication.focusWidget()
    press("2")
    await until(lambda: isinstance(card := QApplication.focusWidget(), RequestCard) and card is not first)
    press("3")
    await until(lambda: sorted(shop.agent.results("ask")) == ["allow", "reject"])

    shop.workspace.open_project(shop.link, shop.project.id, "settings")
    await until(lambda: "Run make" in words(shop.window))
    await click(shop.window, "Revoke")
    await until(lambda: "No rules yet" in words(shop.window))
    await click(shop.window, "Undo")
    await until(lambda: "Run make" in words(shop.window))


@pytest.mark.slow
async def test_a_paused_project_says_why_and_continues(shop):
    another = {"mcp": "start_tasks", "arguments": {"tasks": [{"title": "More ${unique}", "brief": "More."}]}}
    shop.agent.script([{"coordinator": True, "times": 2, "steps": [another]}])
    await shop.link.call(SetProject(project="shop", key="max_wakes", value=1))
    await shop.link.call(Say(project="shop", text="hello", agent="scripted"))
    paused = await until(lambda: shop.link.projects[shop.project.id].paused)
    await until(lambda: str(paused) in words(shop.bench.board))
    await click(shop.bench.board, "Continue")
    await until(lambda: len(shop.agent.prompts()) == 5 and not shop.bench.board.paused.isVisible())


async def test_a_search_hit_opens_its_conversation_at_that_entry(shop):
    filler = [{"tool": f"step {number}"} for number in range(60)]
    shop.agent.script([{"steps": [{"say": "请修复login页面的登录问题"}, *filler]}])
    chat = await shop.chat("Anything")
    press("Ctrl+Shift+F")
    shop.window.page.field.setText("登录")
    await until(lambda: shop.window.page.hits.rows)
    press("Return")
    await until(lambda: shop.workspace.location.conversation == chat.id)
    await until(lambda: "登录问题" in shop.bench.chat.transcript.visible_text())


async def test_developer_mode_adds_its_entries_and_shows_traffic(shop):
    rows = shop.window.sidebar.rows
    menu = await open_menu(rows, "shop")
    assert not {"ACP inspector", "Start coordinator conversation"} & {action.text() for action in menu.actions()}
    menu.close()
    preferences().set(developer_mode=True)
    await open_menu(rows, "shop")
    await choose("Start coordinator conversation")
    type_text("hello", shop.bench.start.composer.editor)
    await click(shop.window, "Send")
    await until(lambda: shop.agent.prompts())
    assert "systemPrompt" in shop.agent.requests("session/new")[0]

    await open_menu(rows, "shop")
    await choose("ACP inspector")  # for the first time, after the traffic has passed
    page = shop.window.page
    page.filter.setText("session/new")
    await until(lambda: len(page.rows.rows) == 1)
    page.rows.select_first()
    assert "systemPrompt" in page.body.toPlainText()
    page.filter.setText("project.changed")
    page.tabs.choose("events")
    await until(lambda: page.rows.rows)


async def test_a_session_of_the_agents_own_is_imported(shop):
    chat = await shop.chat("Remember the kumquat")
    await shop.link.call(Delete(conversation=chat.id))
    await open_menu(shop.window.sidebar.rows, "shop")
    await choose("Import a session")
    rows = find(shop.window, Dialog).rows
    await click_row(rows, (await until(lambda: rows.rows))[0].title)
    await until(lambda: shop.workspace.location.conversation)
    await until(lambda: "kumquat" in shop.bench.chat.transcript.visible_text())


async def test_at_rest_no_timer_runs(shop):
    await shop.link.call(Say(project="shop", text="hello", agent="scripted"))
    await shop.task("Anything")
    await until(lambda: shop.lane("Unread"))
    await until(lambda: all(each.lane in ("done", "unread") for each in shop.link.conversations.values()))
    timers = [*shop.window.findChildren(QTimer), *shop.link.findChildren(QTimer)]
    assert timers
    await until(lambda: not any(timer.isActive() for timer in timers))
    assert QApplication.cursorFlashTime() == 0
