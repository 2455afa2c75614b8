from quarterdeck.ui.settings.registry import InstallDialog, RegistryDialog
from quarterdeck.ui.widgets import TextEdit
from tests.support.registry import program_of
from tests.support.window import click, find, until, visible, words


async def test_the_registry_is_browsed_and_a_refused_download_can_be_tried_again(registry, driver):
    registry.files["/registry.json"] = b"down"
    registry.publish("acme", "acme", program_of(driver.agent))
    registry.publish("other", "other", b"")
    browser = RegistryDialog(driver.window, driver.link)
    browser.open()
    await until(lambda: "did not answer with a registry" in words(browser))
    del registry.files["/registry.json"]
    await click(browser, "Try again")
    await until(lambda: "Other 1.0.0" in words(browser))
    browser.filter.setText("acme")
    await until(lambda: "Acme" in words(browser) and "Other" not in words(browser))

    await click(browser, "Install…")
    dialog = await until(lambda: find(driver.window, InstallDialog))
    assert visible(dialog, TextEdit)[0].toPlainText() == f"{registry.url}/acme"
    registry.files["/acme"] = b"swapped"
    await click(dialog, "Install")
    await until(lambda: "not the file that the registry lists" in words(dialog))
    registry.files["/acme"] = program_of(driver.agent)
    await click(dialog, "Install")
    await until(lambda: not find(driver.window, RegistryDialog))
    await until(lambda: driver.link.agents["acme"].status == "ready")
