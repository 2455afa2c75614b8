"""The parts that every screen is built from."""

from quarterdeck.ui.widgets.buttons import ENTER_KEYS, Button, CheckBox, IconButton, Select, Switch, Tabs
from quarterdeck.ui.widgets.dialogs import Dialog, ask_text, confirm, pick_files, pick_folder, pick_save_path
from quarterdeck.ui.widgets.edits import InputMethodGuard, LineEdit, TextEdit
from quarterdeck.ui.widgets.forms import Field, Group, Header, SettingRow
from quarterdeck.ui.widgets.labels import ElidedLabel, IconLabel, Label
from quarterdeck.ui.widgets.layout import (
    STRETCH,
    Hairline,
    ScrollPage,
    Splitter,
    Stack,
    Surface,
    clear_layout,
    column,
    row,
)
from quarterdeck.ui.widgets.lists import Row, RowDelegate, RowList
from quarterdeck.ui.widgets.menus import Callback, Menu
from quarterdeck.ui.widgets.notices import Banner, EmptyState, Toast, current_toast, toast, toast_undo
from quarterdeck.ui.widgets.painting import fill, line_height, paint_plate, paint_text
from quarterdeck.ui.widgets.status import MARK_TONES, Mark, StatusMark, mark_word, paint_mark
from quarterdeck.ui.widgets.text import Text, Tr, TrValue, bind_text, language_changed, plain_tooltip, switch_language
from quarterdeck.ui.widgets.times import clock_time, date_and_time, duration, relative_time
from quarterdeck.ui.widgets.work import show_error, spawn

__all__ = [
    "ENTER_KEYS",
    "MARK_TONES",
    "STRETCH",
    "Banner",
    "Button",
    "Callback",
    "CheckBox",
    "Dialog",
    "ElidedLabel",
    "EmptyState",
    "Field",
    "Group",
    "Hairline",
    "Header",
    "IconButton",
    "IconLabel",
    "InputMethodGuard",
    "Label",
    "LineEdit",
    "Mark",
    "Menu",
    "Row",
    "RowDelegate",
    "RowList",
    "ScrollPage",
    "Select",
    "SettingRow",
    "Splitter",
    "Stack",
    "StatusMark",
    "Surface",
    "Switch",
    "Tabs",
    "Text",
    "TextEdit",
    "Toast",
    "Tr",
    "TrValue",
    "ask_text",
    "bind_text",
    "clear_layout",
    "clock_time",
    "column",
    "confirm",
    "current_toast",
    "date_and_time",
    "duration",
    "fill",
    "language_changed",
    "line_height",
    "mark_word",
    "paint_mark",
    "paint_plate",
    "paint_text",
    "pick_files",
    "pick_folder",
    "pick_save_path",
    "plain_tooltip",
    "relative_time",
    "row",
    "show_error",
    "spawn",
    "switch_language",
    "toast",
    "toast_undo",
]
