"""Every screen at 1024×640, in a made-up language that is bracketed and a third longer."""

import os
import re
from functools import cache

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QScrollArea, QWidget

from quarterdeck.text import i18n
from quarterdeck.ui.widgets import Button, ElidedLabel, Label, RowList, Surface, row
from tests.screens.tour import tour
from tests.support.window import main_window, visible

SIZE = (1024, 640)
NAMES = "Quarterdeck Ctrl Shift Alt Enter Space End Left Right Down"
TYPED = "make test, shop/cart.py, Keep this import lazy, Audit, Errors, Look into it, docs-server --stdio"
PATTERNS = ("day_pattern", "date_pattern")


def lengthened(entry):
    if isinstance(entry, dict):
        return {form: lengthened(text) for form, text in entry.items()}
    return f"⟦{entry}{' ~' * min(len(entry) // 6, 8)}⟧"


def untranslated(root, data):
    """Words outside every bracket that are not the engine's data either."""
    texts = [widget.text() for kind in (QLabel, QAbstractButton) for widget in visible(root, kind)]
    texts += [text for rows in visible(root, RowList) for each in rows.rows for text in (each.title, each.detail)]
    for text in texts:
        outside = re.sub(r"⟦.*⟧|\w+\.md", "", text, flags=re.DOTALL)
        if any(word not in data for word in re.findall(r"[A-Za-z]{3,}", outside)):
            yield f"untranslated: {text!r}"


def clipped(root):
    QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)  # as Qt would before the next paint
    for widget in (*visible(root, QLabel), *visible(root, Button)):
        if not widget.text() or isinstance(widget, ElidedLabel):
            continue
        if isinstance(widget, QLabel) and widget.wordWrap():
            cut = widget.height() < widget.heightForWidth(widget.width())
        else:
            cut = widget.width() < widget.sizeHint().width()
        if cut or widget.mapTo(root, QPoint(widget.width(), 0)).x() > root.width():
            yield f"clipped: {widget.text()!r}"


def nameless(root):
    for widget in visible(root, QWidget):
        takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value and not widget.focusProxy()
        words = widget.text() if isinstance(widget, QAbstractButton | QLabel) else ""
        if takes_tab and not (widget.accessibleName() or words or isinstance(widget, QScrollArea)):
            yield f"no accessible name: {type(widget).__name__} in {type(widget.parent()).__name__}"


async def test_no_screen_has_untranslated_clipped_or_nameless_parts(home, tmp_path, monkeypatch):
    real = i18n._area

    @cache
    def pseudo(language, area):
        return {key: entry if key in PATTERNS else lengthened(entry) for key, entry in real("en", area).items()}

    monkeypatch.setattr(i18n, "_area", pseudo)
    faults = {}
    async with main_window(home, SIZE) as window:
        link = window.workspace.local
        async for name, root in tour(window, tmp_path):
            records = [link.projects, link.conversations, link.requests, link.agents]
            data = f"{NAMES} {records} {tmp_path} {os.environ['QUARTERDECK_HOME']} {TYPED}"
            found = [*clipped(root), *nameless(root)]
            if name not in ("inspector", "search", "import"):  # these list the agent's own words
                found += untranslated(root, data)
            if root.width() > SIZE[0] or root.height() > SIZE[1]:
                found.append(f"too large: {root.size()}")
            for fault in found:
                faults.setdefault(fault, name)
    assert not faults, "\n".join(f"{name}: {fault}" for fault, name in faults.items())


def test_the_checks_notice_what_they_look_for(qtbot):
    narrow = Label("⟦Far too long for this⟧")
    narrow.setFixedWidth(20)
    root = Surface("canvas", row(narrow, Label("Forgotten"), Button("")))
    qtbot.addWidget(root)
    root.show()
    assert [len(list(found)) for found in (clipped(root), untranslated(root, ""), nameless(root))] == [1, 1, 1]
