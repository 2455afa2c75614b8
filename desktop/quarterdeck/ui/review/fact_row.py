"""The row in which a finding or a verdict stands above the diff."""

from PySide6.QtWidgets import QLayout, QWidget

from quarterdeck.present.evidence import Fact
from quarterdeck.ui.widgets import STRETCH, Button, IconLabel, Label, Surface, column, line_height, row

_LINK_PADDING = 5  # a sentence lines up with the words of the links under it


def fact_row(fact: Fact, links: list[QLayout], button: Button | None) -> QWidget:
    """The sentence has its button beside it, and the lines of links under both."""
    sentence = Label(fact.text, "control", wrap=True, selectable=True)
    sentence.setIndent(_LINK_PADDING)
    top = row(sentence, grow=sentence)
    if button:
        top.addLayout(column(button, STRETCH, spacing=0))
    words = column(top, *links, STRETCH, spacing=2)
    icon = IconLabel(fact.icon or "info", fact.tone)
    icon.setFixedHeight(line_height("control"))
    line = row(column(icon, STRETCH, spacing=0), words, spacing=4, margins=(14, 8, 12, 6), grow=words)
    return Surface("plain", line)
