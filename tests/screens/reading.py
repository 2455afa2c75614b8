"""Reading past a task's diff."""

from quarterdeck.present.paths import FilePlace
from quarterdeck.ui.review.file_page import FilePicker
from tests.screens import scene
from tests.support.window import find, until


async def reading(window):
    link = window.workspace.local
    window.workspace.open_conversation(link, scene.task(link, "Add coupon codes to checkout"))
    review = window.workbench.review
    await until(lambda: review.changes.view.files)
    review.file.pick("py")
    yield "file-picker", window
    find(window, FilePicker).dismiss()
    review.file.open(FilePlace("shop/cart.py", 10))
    await until(lambda: review.file.reader.file)
    yield "file", window
    review.tabs.choose("changes")
