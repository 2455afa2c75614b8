"""Setting up the engine's notifications from the window."""

from quarterdeck.ui.widgets import Dialog
from tests.support.receiver import receiver  # noqa: F401
from tests.support.window import click, find, type_text, until, words


async def test_a_service_is_added_and_its_failed_test_shows_without_its_address(driver, receiver):  # noqa: F811
    receiver.statuses = [401]
    driver.workspace.open_settings("notifications")
    await click(driver.window, "Add a service")
    dialog = find(driver.window, Dialog)
    type_text(f"bark://{receiver.host}/devicekey", dialog.focusWidget())
    await click(dialog, "Add and send a test")
    await until(lambda: "Bark · The service refused it (HTTP 401)" in words(driver.window))
    assert "devicekey" not in words(driver.window)
    await click(driver.window, "Remove Bark")
    await click(await until(lambda: find(driver.window, Dialog)), "Remove")
    await until(lambda: "Nothing is sent yet" in words(driver.window))
