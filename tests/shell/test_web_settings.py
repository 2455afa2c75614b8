import asyncio

from quarterdeck.api.methods.web import GetWebStatus
from quarterdeck.ui.settings.web import WebSection
from quarterdeck.ui.widgets import Dialog, LineEdit
from tests.support.web import first_page
from tests.support.window import click, find, until, visible, words


async def test_the_window_starts_the_web_client_pairs_a_device_and_revokes_it(driver):
    driver.workspace.open_settings("web")
    section = await until(lambda: find(driver.window, WebSection))
    await click(section, "Change…")
    dialog = await until(lambda: find(driver.window, Dialog))
    _, host, port, *_ = visible(dialog, LineEdit)
    host.setText("192.0.2.7")
    port.setText("0")
    await click(dialog, "Save and start")
    await until(lambda: "needs HTTPS" in words(dialog))
    host.setText("")
    await click(dialog, "Save and start")
    await until(section.switch.isChecked)

    await click(section, "Pair a device")
    await until(section.pairing.isVisible)
    assert not section.pairing.picture.pixmap().isNull()
    status = await driver.workspace.local.call(GetWebStatus())
    assert "Inbox" in await asyncio.to_thread(first_page, status.url, section.pairing.code.text())
    await until(lambda: "Last seen" in words(section) and not section.pairing.isVisible())
    await click(section, "Revoke")
    await until(lambda: "No devices yet" in words(section))
