"""A file that was named in a conversation which is not a task's."""

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.task_files import ReadConversationFile
from quarterdeck.present.changed_file import printable
from quarterdeck.present.paths import FilePlace
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.review.file_reader import FileReader
from quarterdeck.ui.widgets import Dialog


async def show_file_of(owner: QWidget, link: EngineLink, conversation: str, place: FilePlace) -> None:
    file = await link.call(ReadConversationFile(conversation=conversation, path=place.path))
    window = owner.window()
    reader = FileReader()
    reader.view.can_comment = False
    reader.setMinimumHeight(window.height() * 3 // 5)
    dialog = Dialog(owner, printable(file.path.rpartition("/")[2]), reader, width=window.width() * 3 // 4)
    reader.view.bind("Esc", dialog.reject)
    dialog.open()
    reader.show_file(file, place.line)
    reader.setFocus()
