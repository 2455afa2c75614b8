import pytest

from quarterdeck.api.methods.library import ListToolServers, SaveToolServer
from quarterdeck.api.methods.projects import SetProject
from quarterdeck.api.methods.triggers import ListTriggers, SaveTrigger
from quarterdeck.domain.triggers import ScheduleSource
from quarterdeck.ui.removal import finish_removals
from quarterdeck.ui.widgets import Dialog, current_toast
from tests.support.window import choose, click, find, linked, open_menu, press, until, words


async def confirm(window, action):
    await click(await until(lambda: find(window, Dialog)), action)


async def let_pass(window):
    await click(await until(lambda: current_toast(window)), "Dismiss")


async def remove_project(window):
    await click(window, "Project menu")
    await choose("Remove project")
    await confirm(window, "Remove project")


async def test_a_conversation_an_agent_and_a_project_go_at_once_and_can_come_back(shop, home):
    window, link, chat = shop.window, shop.link, await shop.chat("Keep me")

    async def delete_conversation():
        await open_menu(shop.bench.board.cards, "Keep me")
        await choose("Delete…")
        await confirm(window, "Delete")

    async def remove_agent():
        shop.workspace.open_settings("agents")
        await click(window, "More for scripted")
        await choose("Remove")

    async def remove_shop():
        shop.workspace.open_project(link, shop.project.id)
        await remove_project(window)

    async with linked(home) as other:
        for remove, kind, key in (
            (delete_conversation, "conversations", chat.id),
            (remove_agent, "agents", "scripted"),
            (remove_shop, "projects", shop.project.id),
        ):
            await remove()
            await until(lambda kind=kind, key=key: key not in getattr(link, kind))
            await other.call(SetProject(project=shop.project.id, key="name", value=kind))
            window.activateWindow()
            await until(window.isActiveWindow)
            press("Ctrl+Alt+Z", window)
            await until(lambda kind=kind: link.projects[shop.project.id].name == kind)
            assert key in getattr(link, kind) and key in getattr(other, kind)
            await remove()
            await let_pass(window)
            await until(lambda kind=kind, key=key: key not in getattr(other, kind))
    await until(lambda: "Welcome to Quarterdeck" in words(window))


@pytest.mark.parametrize("kind", ["trigger", "server"])
async def test_a_trigger_and_a_server_can_come_back(driver, kind):
    window, link, project = driver.window, driver.link, await driver.add_project()
    listing = ListTriggers(project="shop") if kind == "trigger" else ListToolServers()
    if kind == "trigger":
        await link.call(
            SaveTrigger(project="shop", name="docs", instruction="Go.", source=ScheduleSource(when="@yearly"))
        )
        driver.workspace.open_project(link, project.id, "triggers")
    else:
        await link.call(SaveToolServer(name="docs", command=["docs-server"], secrets={"KEY": "hush"}))
        driver.workspace.open_settings("tool_servers")
    before = await link.call(listing)

    async def remove():
        await click(window, "More actions" if kind == "trigger" else "Remove docs")
        if kind == "trigger":
            await choose("Remove")
            await confirm(window, "Remove")
        await until(lambda: f"No {kind}s yet" in words(window))

    await remove()
    await click(window, "Undo")
    await until(lambda: "docs" in words(window).splitlines())
    assert await link.call(listing) == before
    await remove()
    await finish_removals(window)  # as closing the window does
    assert await link.call(listing) == []


async def test_a_busy_project_stays(shop):
    shop.agent.script([{"steps": [{"hang": True}]}])
    await shop.chat("Go on", wait=False)
    await until(lambda: any(each.turn != "idle" for each in shop.link.conversations.values()))
    await remove_project(shop.window)
    notice = await until(lambda: current_toast(shop.window))
    assert notice.on_action is None and "shop" in notice.label.text() and shop.link.projects
