"""Every page, with the demo's project. `QUARTERDECK_PICTURES=FOLDER` keeps a picture of each."""

import os
from pathlib import Path

import pytest
from playwright.async_api import expect

from quarterdeck.api.methods.projects import WaitForProject
from quarterdeck.api.methods.requests import Inbox
from quarterdeck.api.methods.tasks import ListTasks
from quarterdeck.demo import stage
from quarterdeck.domain.web import conversation_path, project_path, review_path
from tests.support.browser import DESKTOP, PHONE
from tests.support.engine import until


@pytest.mark.timeout(600)
async def test_no_page_is_wider_than_the_screen(deck, browsers, tmp_path):
    pictures = Path(os.environ.get("QUARTERDECK_PICTURES", tmp_path))

    async def look(page, name):
        width = page.viewport_size["width"]
        assert await page.evaluate("document.documentElement.scrollWidth") <= width, name
        await page.screenshot(path=pictures / f"{name}.png")

    page = await browsers.stranger()
    await page.goto("/")
    await expect(page.locator("#pair")).to_be_visible()
    await look(page, "light-pair")
    page = await browsers.paired()
    await look(page, "light-empty")

    project = await stage.seed(deck.client, deck.folder / "demo", paced=False)
    await until(lambda: deck.call(Inbox()))
    await deck.call(WaitForProject(project=project.id))
    tasks = await deck.call(ListTasks(project=project.id))
    finished = next(task for task in tasks if task.state == "finished")
    asking = (await deck.call(Inbox()))[0].conversation
    board = project_path(project.id)
    paths = {
        "inbox": "/",
        "projects": "/projects",
        "board": board,
        "coordinator": f"{board}/coordinator",
        "new": f"{board}/new",
        "usage": f"{board}/usage",
        "summary": "/summary",
        "settings": "/settings",
        "worker": conversation_path(asking),
        "review": review_path(finished.conversation),
    }
    for variant, size, theme, language in (
        ("light", PHONE, "light", "en"),
        ("dark", PHONE, "dark", "zh-CN"),
        ("wide", DESKTOP, "", ""),
    ):
        await page.set_viewport_size(size["viewport"])
        await page.goto("/settings")
        await page.locator("[data-preference=theme]").select_option(theme)
        await page.locator("[data-preference=language]").select_option(language)
        await expect(page.locator("html")).to_have_attribute("lang", language or "en")
        for name, path in paths.items():
            await page.evaluate("(path) => import('/live.js').then((live) => live.go(path))", path)
            await expect(page.locator("#app:not(.leaving) #page:not(.problem)")).to_be_visible()
            if name in ("coordinator", "worker"):
                await expect(page.locator("#entry-0")).to_be_attached()
            await look(page, f"{variant}-{name}")
        await page.locator(".code-line.added").first.click()
        await look(page, f"{variant}-comment")
