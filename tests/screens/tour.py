"""Walks through every screen. Yields each one's name and its top-level widget."""

import asyncio

from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.text.i18n import tr
from quarterdeck.ui.board.new_task import NewTaskDialog
from quarterdeck.ui.frame.project_tabs import TABS
from quarterdeck.ui.memory.page import MemoryPage
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.settings.page import SECTIONS
from quarterdeck.ui.shell import actions
from quarterdeck.ui.shell.add_project import AddProjectDialog
from quarterdeck.ui.shell.agent_list import AgentList
from quarterdeck.ui.shell.archived_and_imported import ArchiveDialog, ImportDialog
from quarterdeck.ui.shell.palette import Palette
from quarterdeck.ui.shell.workspace import Location
from quarterdeck.ui.widgets import Button, Dialog, Select, TextEdit, current_toast
from tests.screens import scene
from tests.screens.deciding import project_settings, return_summary, task_dialogs
from tests.screens.directing import directing
from tests.screens.findings import findings
from tests.screens.reading import reading
from tests.screens.verdicts import verdicts
from tests.support.scripted_agent import ScriptedAgent
from tests.support.window import choose, click, click_row, find, press, type_text, until, visible, words

_SIGNING_IN = "window:SignInDialog"  # lasts as long as its dialog


async def settle():
    """A page asks the engine for something, and may ask again with the answer."""

    def working():
        return [
            task
            for task in asyncio.all_tasks()
            if task.get_name().startswith("window:") and task.get_name() != _SIGNING_IN
        ]

    for _ in range(2):
        await asyncio.sleep(0.035)  # past the batching of changes
        await until(lambda: not working())


async def _review(window):
    review = window.workbench.review
    for tab in ("checks", "details", "changes"):
        review.tabs.choose(tab)
        if tab != "changes":
            yield f"review-{tab}", window
    await settle()
    window.activateWindow()  # after a dialog, a window manager's job
    await until(window.isActiveWindow)
    review.changes.setFocus()
    press("Ctrl+F")
    type_text("subtotal")
    await until(review.changes.find_bar.count.text)
    yield "review-find", window
    press("Esc")
    review.changes.arrangement.toggle_split()
    review.changes.arrangement.toggle_tree()
    review.changes.view.move_to(5)
    review.changes.view.comment()
    find(review, TextEdit).setPlainText("Keep this import lazy.")
    yield "review-comment", window
    review.footer.review_button.click()
    yield "review-send", (dialog := find(window, Dialog))
    dialog.reject()
    await click(review, tr("review.more"))
    yield "review-menu", (menu := QApplication.activePopupWidget())
    menu.close()
    if notice := current_toast(window):  # a small window has no room for two sides
        notice.dismiss()


async def _furnished(window, project):
    workspace, link = window.workspace, window.workspace.local
    await scene.furnish(link, project)
    workspace.open_project(link, project.id, "memory")
    await settle()
    memory = find(window, MemoryPage)
    await click_row(memory.list, "decisions.md")
    yield "memory-file", window
    await click_row(memory.list, tr("memory.all_changes"))
    yield "memory-history", window
    workspace.open_project(link, project.id, "triggers")
    await click(window, tr("triggers_ui.history"))
    yield "triggers", window
    await click(window, tr("triggers_ui.add"))
    editor = find(window, Dialog)
    for kind in ("schedule", "github", "webhook", "slack"):
        editor.kinds.choose(kind)
        yield f"trigger-{kind}", editor
    editor.reject()
    workspace.open_settings("general")
    select = find(window.page, Select)
    select.showPopup()
    yield "drop-down", (menu := QApplication.activePopupWidget())
    menu.close()
    workspace.open_settings("tool_servers")
    yield "servers", window
    await click(window, tr("settings.remove_named", name="docs"))
    yield "undo", window
    if notice := current_toast(window):
        notice.act()


async def _sign_in(window, folder):
    by_code = [{"elicit": "AB-12", "url": "https://example.com/device"}, {"hang": True}]
    agent = ScriptedAgent(folder / "locked", signed_out=True, before={"authenticate": by_code})
    await window.workspace.local.call(AddAgent(name="locked", command=agent.command()))
    window.workspace.open_settings("agents")
    await click(window, tr("agents_ui.sign_in"))
    await choose("Sign in")
    dialog = await until(lambda: find(window, Dialog))
    await until(lambda: "AB-12" in words(dialog))
    return dialog


async def tour(window, folder):
    workspace, link = window.workspace, window.workspace.local

    async def shown(name, widget=window):
        await settle()
        return name, widget

    await until(lambda: all(agent.status not in ("probing", "unprobed") for agent in link.agents.values()))
    yield await shown("welcome")
    visible(find(window, AgentList), Button)[0].click()
    yield await shown("install", dialog := find(window, Dialog))
    dialog.reject()
    adding = AddProjectDialog(window, workspace, link)
    adding.open()
    (folder / "notes").mkdir()
    adding.source.setText(str(folder / "notes"))
    adding.submit()
    await until(adding.banner.isVisible)
    yield await shown("add-project", adding)
    QApplication.sendEvent(adding.source, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint()))
    yield await shown("text-menu", menu := QApplication.activePopupWidget())
    menu.close()
    adding.reject()
    workspace.go(Location("inbox"))
    yield await shown("inbox-empty")
    project = await scene.add_project(link, folder, "storefront")
    workspace.open_project(link, project.id)
    yield await shown("start-no-agent")
    agent = await scene.add_agents(link, folder)
    await until(lambda: window.workbench.start.agent.count())
    yield await shown("start")
    preferences().set(developer_mode=True)
    workspace.go(Location("developer", link, tab="traffic"))
    await scene.crowd(link, folder, agent, project)
    window.page.rows.select_first()
    yield await shown("inspector")
    preferences().set(developer_mode=False)
    window.come_forward()
    workspace.open_project(link, project.id)
    yield await shown("project")
    async for name, widget in directing(window, project):
        yield await shown(name, widget)
    async for name, widget in verdicts(window, project):
        yield await shown(name, widget)
    async for name, widget in reading(window):
        yield name, widget
    async for name, widget in findings(window, project):
        yield await shown(name, widget)
    async for name, widget in task_dialogs(window):
        yield name, widget
    workspace.open_project(link, project.id)
    async for name, widget in return_summary(window):
        yield await shown(name, widget)
    async for name, widget in project_settings(window, project):
        yield await shown(name, widget)
    workspace.open_project(link, project.id)
    window.open_palette()
    yield await shown("palette")
    find(window, Palette).dismiss()
    window.sidebar.switch.choose("conversations")
    workspace.open_conversation(link, scene.task(link, "Add coupon codes to checkout"))
    yield await shown("review")
    async for name, widget in _review(window):
        yield await shown(name, widget)
    workspace.open_conversation(link, scene.task(link, "Accept Apple Pay"))
    window.workbench.chat.composer.attach([str(folder / "storefront" / "shop" / "cart.py")])
    yield await shown("permission")
    window.sidebar.switch.choose("projects")
    workspace.open_conversation(link, scene.task(link, "整理颜色 tokens"))
    yield await shown("failed-task")
    workspace.go(Location("inbox"))
    yield await shown("inbox")
    workspace.go(Location("search", tab="coupon"))
    await until(lambda: window.page.hits.rows)
    yield await shown("search")
    for tab in ("new", *TABS):
        workspace.open_project(link, project.id, tab)
        yield await shown(f"project-{tab}")
    for section in SECTIONS:
        workspace.open_settings(section)
        yield await shown(f"settings-{section}")
        buttons = [button for button in visible(window.page, Button) if not button.icon().isNull()]
        # Browsing the registry would reach the network.
        if add := next((button for button in buttons if button.accessibleName() != tr("registry.browse")), None):
            add.click()
            if dialog := find(window, Dialog):
                yield await shown(f"settings-{section}-add", dialog)
                dialog.reject()

    yield await shown("sign-in", dialog := await _sign_in(window, folder))
    dialog.reject()
    async for name, widget in _furnished(window, project):
        yield await shown(name, widget)

    workspace.open_project(link, project.id)
    preferences().set(developer_mode=True)
    menu = actions.project_menu(window, workspace, link, project)
    menu.popup(window.mapToGlobal(QPoint(100, 200)))
    yield await shown("project-menu", menu)
    menu.close()
    dialogs = {
        "new-task": lambda: NewTaskDialog(window, link, project.id).open(),
        "archived": lambda: ArchiveDialog(window, workspace, link, project.id).open(),
        "import": lambda: ImportDialog(window, workspace, link, project.id).open(),
        "shortcuts": window.open_shortcuts,
    }
    for name, opener in dialogs.items():
        opener()
        yield await shown(name, dialog := find(window, Dialog))
        dialog.reject()
