"""The Triggers tab of the real window, on a real engine."""

import asyncio

import pytest
from PySide6.QtGui import QGuiApplication

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.projects import AddProject
from quarterdeck.system.autostart import starts_at_login
from quarterdeck.ui.triggers.editor import TriggerEditor
from quarterdeck.ui.triggers.page import TriggersPage
from tests.support.engine import engine_in_thread
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent
from tests.support.triggers import post
from tests.support.window import choose, click, find, main_window, until, words


@pytest.fixture
async def page(tmp_path, monkeypatch):
    for name in ("HOME", "APPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("QUARTERDECK_HOME", str(tmp_path / "home"))
    with engine_in_thread(tmp_path / "home"):
        async with main_window(tmp_path / "home") as window:
            link = window.workspace.local
            project = await link.call(AddProject(source=str(make_repository(tmp_path / "shop"))))
            await until(lambda: project.id in link.projects)
            window.workspace.open_project(link, project.id, "triggers")
            yield await until(lambda: find(window, TriggersPage))


async def new_trigger(page, name):
    await click(page, "New trigger")
    editor = await until(lambda: find(page.window(), TriggerEditor))
    editor.name.setText(name)
    editor.instruction.setPlainText("Look into it.")
    return editor


async def says(widget, text):
    await until(lambda: text in words(widget))


async def test_a_schedule_is_previewed_corrected_run_paused_edited_and_removed(page, tmp_path):
    editor = await new_trigger(page, "<b>Nightly</b>")
    await says(editor, "Next runs")
    editor.form.time.setText("25:00")
    await says(editor, "The hour in")
    await click(editor, "Save")
    await until(editor.banner.isVisible)
    editor.form.time.setText("3:30")
    await click(editor, "Save")
    await says(page, "Monday to Friday at 3:30")
    assert "<b>Nightly</b>" in words(page) and "until this project has a coordinator" in words(page)

    await click(page, "Start at login")
    await until(lambda: starts_at_login(tmp_path / "home"))
    for button in ("History", "Run now", "Pause"):
        await click(page, button)
    await says(page, "Run by hand")
    await says(page, "Paused")

    await click(page, "More actions")
    await choose("Edit…")
    editor = await until(lambda: find(page.window(), TriggerEditor))
    assert editor.form.source().when == "weekdays 3:30"
    editor.name.setText("Renamed")
    await click(editor, "Save")
    await says(page, "Renamed")
    await click(page, "More actions")
    await choose("Remove")
    await click(page.window(), "Remove")
    await says(page, "No triggers yet")


async def test_a_webhook_works_with_the_copied_secret_and_shows_a_refusal(page):
    editor = await new_trigger(page, "Errors")
    editor.kinds.choose("webhook")
    editor.form.port.setText("0")
    await click(editor, "Copy the secret")
    secret = QGuiApplication.clipboard().text()
    await click(editor, "Save")
    await until(lambda: page.cards and not find(page.window(), TriggerEditor))
    (card,) = page.cards.values()
    assert (await asyncio.to_thread(lambda: asyncio.run(post(card.trigger.url, secret=secret))))[0] == 202
    await asyncio.to_thread(lambda: asyncio.run(post(card.trigger.url, secret="wrong")))
    await says(page, "refused for its signature")
    assert "1 event waiting" in words(page)


async def test_a_proposal_is_confirmed_on_the_page(page, tmp_path):
    arguments = {"name": "Audit", "instruction": "Audit it.", "schedule": "@yearly"}
    agent = ScriptedAgent(tmp_path / "agent", [{"steps": [{"mcp": "propose_trigger", "arguments": arguments}]}])
    await page.link.call(AddAgent(name="scripted", command=agent.command()))
    await page.link.call(Say(project="shop", text="Suggest something.", agent="scripted"))
    await says(page, "Proposed")
    await click(page, "Confirm")
    await until(lambda: [card.trigger.state for card in page.cards.values()] == ["active"] and not page.link.requests)
