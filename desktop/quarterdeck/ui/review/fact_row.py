"""The row in which a finding or a verdict stands above the diff."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from quarterdeck.present.evidence import Fact
from quarterdeck.ui.widgets import STRETCH, Button, IconLabel, Label, Surface, column, line_height, row

_LINK_PADDING = 5  # a sentence lines up with the words of the links under it


def fact_row(fact: Fact, links: list[QLayout], button: Button | None) -> QWidget:
    """The sentence has its button beside it, and the lines of links under both."""
    inset = (button.sizeHint().height() - line_height("control")) // 2 if button else 4  # level with its label
    sentence = Label(fact.text, "control", wrap=True, selectable=True)
    sentence.setContentsMargins(_LINK_PADDING, 0, 0, 0)
    sentence.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
    lowered = column(inset, sentence, spacing=0)
    top = row(lowered, grow=lowered)
    if button:
        top.addLayout(column(button, STRETCH, spacing=0))
    words = column(top, *links, STRETCH, spacing=0)
    icon = IconLabel(fact.icon or "info", fact.tone)
    icon.setFixedHeight(line_height("control"))
    line = row(column(inset, icon, STRETCH, spacing=0), words, spacing=4, margins=(14, 4, 12, 6), grow=words)
    return Surface("plain", line)
