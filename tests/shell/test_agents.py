"""Getting an agent ready from the window."""

import os
import shlex

from quarterdeck.api.methods.conversations import NewConversation, Send
from quarterdeck.ui.widgets import Button, Dialog, SettingRow
from tests.support.scripted_agent import ScriptedAgent
from tests.support.window import choose, click, find, press, until, visible, words


def row_of(window, name):
    return next((row for row in visible(window, SettingRow) if row.name.text() == name), None)


async def test_an_install_asks_first_can_be_cancelled_and_ends_ready(driver, monkeypatch):
    npm, agent = driver.folder / "bin" / "npm", driver.folder / "bin" / "made"
    npm.parent.mkdir()
    npm.write_text("#!/bin/sh\nsleep 600\n")
    agent.write_text(f"#!/bin/sh\nexec {shlex.join(driver.agent.command())}\n")
    for program in (npm, agent):
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{npm.parent}{os.pathsep}{os.defpath}")

    async def install():
        await click(
            await until(lambda: (row := row_of(driver.window, "Codex")) and find(row, Button, "Install") and row),
            "Install",
        )
        dialog = find(driver.window, Dialog)
        assert "npm install" in words(dialog) and driver.link.agents["codex"].status == "missing"
        await until(dialog.isActiveWindow)
        press("Return")

    await install()
    await until(lambda: "Installing…" in words(driver.window))
    await click(driver.window, "Cancel")
    await until(lambda: "Installing…" not in words(driver.window))
    npm.write_text(f'#!/bin/sh\nmkdir -p "$3/node_modules/.bin" && cp "{agent}" "$3/node_modules/.bin/codex-acp"\n')
    await install()
    await until(lambda: "It can coordinate" in words(driver.window))


async def test_a_sign_in_shows_its_address_and_code_and_can_be_cancelled(driver):
    by_code = [{"elicit": "Enter AB-12", "url": "https://example.com/device"}, {"gate": "entered"}]
    agent = ScriptedAgent(driver.folder / "locked", signed_out=True, before={"authenticate": by_code})
    await driver.add_agent("locked", agent)

    async def begin():
        await click(driver.window, "Sign in")
        await choose("Sign in")
        dialog = await until(lambda: find(driver.window, Dialog))
        await until(lambda: "AB-12" in words(dialog) and find(dialog, Button, "Open in the browser"))
        await until(lambda: "AB-12" in str(driver.link.agents["locked"].problem))
        return dialog

    await click(await begin(), "Cancel")
    await until(lambda: "is not signed in" in words(driver.window))
    await begin()
    agent.open_gate("entered")
    await until(lambda: "It can coordinate" in words(driver.window) and not find(driver.window, Dialog))


async def test_a_refused_key_leads_to_where_it_is_put_right(shop):
    shop.agent.script([{"steps": [{"error": "Invalid API key", "code": -32000}]}])
    chat = await shop.link.call(NewConversation(project="shop", agent="scripted"))
    await shop.link.call(Send(conversation=chat.id, text="Hello"))
    await shop.workspace.open_by_id(shop.link, chat.id)
    await click(shop.window, "Sign in…")
    await until(lambda: (row := row_of(shop.window, "scripted")) and "is not signed in" in words(row))
