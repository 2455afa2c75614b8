"""The dialog that lists the keys."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from quarterdeck.ui.board.card_list import KEYS as BOARD_KEYS
from quarterdeck.ui.frame.commands import WindowCommand
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.review.pane import KEYS as REVIEW_KEYS
from quarterdeck.ui.widgets import STRETCH, Dialog, Label, ScrollPage, Tr, column, row
from quarterdeck.ui.widgets.keys import shown_keys

_CONVERSATION = (
    (Tr("commands.new_line"), "Shift+Enter"),
    (Tr("commands.send_now"), "Alt+Enter"),
    (Tr("commands.stop"), "Ctrl+."),
    (Tr("commands.go_to_request"), "Alt+A"),
    (Tr("commands.answer"), "1 2 3"),
    (Tr("commands.find"), "Ctrl+F"),
    (Tr("commands.latest"), "Ctrl+End"),
    (Tr("commands.walk"), "Left Right"),
    (Tr("commands.row_menu"), "Shift+F10"),
)


def _section(title: Tr, keys: Iterable[tuple[Tr, str]]) -> QLayout:
    section = column(Label(title, "section", "muted"), 2, spacing=5)
    for text, combinations in keys:
        name = Label(text, "control", wrap=True)
        caps = [Label(shown_keys(each), "small") for each in combinations.split()]
        for cap in caps:
            cap.setObjectName("key")
        section.addLayout(row(name, *caps, spacing=4, grow=name))
    return section


def open_shortcuts(window: QWidget, commands: Iterable[WindowCommand]) -> None:
    in_review = ((Tr(text), keys.replace(",", "")) for keys, text in REVIEW_KEYS)
    send = (Tr("commands.send"), preferences().values.send_key)
    anywhere = _section(Tr("commands.anywhere"), ((each.text, each.keys) for each in commands))
    board = _section(Tr("selection.on_board"), ((Tr(text), keys) for keys, text in BOARD_KEYS))
    left = column(anywhere, 12, board, STRETCH)
    chat = _section(Tr("commands.in_chat"), (send, *_CONVERSATION))
    review = _section(Tr("commands.in_review"), in_review)
    columns = row(left, column(chat, 12, review, STRETCH), spacing=32)
    columns.setStretch(0, 1)
    columns.setStretch(1, 1)
    page = ScrollPage(columns, margins=(0, 0, 8, 0))
    page.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    page.setMinimumHeight(min(560, window.height() - 180))
    Dialog(window, Tr("commands.shortcuts"), page, width=760).open()
