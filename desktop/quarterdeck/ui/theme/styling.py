"""Turns the tokens into the palette, the stylesheet and the fonts."""

import sys
from dataclasses import asdict
from functools import cache
from string import Template
from typing import Literal, cast

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from quarterdeck.present.colors import DARK, LIGHT, Colors
from quarterdeck.text.assets import asset

Mode = Literal["system", "light", "dark"]
FontRole = Literal["body", "control", "small", "strong", "section", "title", "heading", "mono"]

_CHINESE = {"darwin": "PingFang SC", "win32": "Microsoft YaHei UI"}.get(sys.platform, "Noto Sans CJK SC")
_UNCHOSEN = ("Sans Serif", "DejaVu Sans")  # what Qt reports where the desktop names no font
_SANS = ("Inter", "Noto Sans", "Cantarell", "Liberation Sans", "DejaVu Sans")
_MONOSPACE = ("JetBrains Mono", "SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono")
_SMALLEST = 12  # Chinese is illegible below this
_STEPS = {"control": -1, "small": -2, "section": -2, "mono": -2, "title": 2, "heading": 6}
_BOLD = ("strong", "section", "title", "heading")
_PALETTE = {
    "canvas": ("Window", "Base"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText", "HighlightedText"),
    "raised": ("Button", "ToolTipBase", "Light"),
    "sidebar": ("AlternateBase",),
    "muted": ("PlaceholderText",),
    "selection": ("Highlight",),
    "accent": ("Link", "LinkVisited", "Accent"),
    "outline": ("Mid", "Dark", "Midlight", "Shadow"),
}


def latin_family(desktop: str) -> str:
    """The desktop's font, unless it named none or a Chinese one, whose quotation marks are as wide as a character.

    It must be a real family: Qt passes over an alias such as "Sans Serif", and would go on to our Chinese font.
    """
    named = desktop if QFontDatabase.hasFamily(desktop) else ""
    is_chinese = QFontDatabase.WritingSystem.SimplifiedChinese in QFontDatabase.writingSystems(named)
    if sys.platform != "linux" or (named and not is_chinese and named not in _UNCHOSEN):
        return desktop
    return next(filter(QFontDatabase.hasFamily, _SANS), QFontInfo(QFont(desktop)).family())


class Theme(QObject):
    """The current colours and fonts. Applying it restyles the whole application."""

    changed = Signal()

    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self._app = app
        self._mode: Mode = "system"
        self._fonts: dict[FontRole, QFont] = {}
        self.colors: Colors = LIGHT
        self.text_size = 0
        self.families = [latin_family(app.font().family()), _CHINESE]
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        self.mono_families = [next(filter(QFontDatabase.hasFamily, _MONOSPACE), fixed), _CHINESE]
        app.setStyle("Fusion")
        app.setCursorFlashTime(0)  # a blinking cursor would repaint an idle window all night
        app.styleHints().colorSchemeChanged.connect(self._on_scheme_changed)

    @property
    def dark(self) -> bool:
        return self.colors is DARK

    def color(self, token: str) -> QColor:
        return QColor(getattr(self.colors, token))

    def size(self, role: FontRole = "body") -> int:
        return max(_SMALLEST, self.text_size + _STEPS.get(role, 0))

    def font(self, role: FontRole = "body") -> QFont:
        if role not in self._fonts:
            font = self._fonts[role] = QFont(self.mono_families if role == "mono" else self.families)
            font.setPixelSize(self.size(role))
            font.setWeight(QFont.Weight.DemiBold if role in _BOLD else QFont.Weight.Normal)
            font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
            for feature in ("calt", "liga"):  # a ligature would disguise `--` in a command, or `!=` in a diff
                font.setFeature(QFont.Tag(feature), 0)
        return QFont(self._fonts[role])

    def apply(self, mode: Mode = "system", text_size: int = 14) -> None:
        self._mode = mode
        system_is_dark = self._app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colors = DARK if mode == "dark" or (mode == "system" and system_is_dark) else LIGHT
        if (colors, text_size) == (self.colors, self.text_size):
            return
        self.colors = colors
        self.text_size = text_size
        self._fonts.clear()
        self._app.setPalette(self._palette())
        self._app.setFont(self.font())
        self._app.setStyleSheet(self._stylesheet())
        self.changed.emit()

    def _on_scheme_changed(self) -> None:
        self.apply(self._mode, self.text_size)

    def _palette(self) -> QPalette:
        palette = QPalette()
        for token, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(QPalette.ColorRole[role], self.color(token))
        for role in _PALETTE["text"]:
            palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], self.color("faint"))
        return palette

    def _stylesheet(self) -> str:
        folder = asset("resources/theme")
        sizes: tuple[FontRole, ...] = ("body", "control", "small", "title", "heading")
        template = "\n".join(path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.qss")))
        return Template(template).substitute(
            asdict(self.colors) | {role: f"{self.size(role)}px" for role in sizes},
            mono=", ".join(f'"{family}"' for family in self.mono_families),
            folder=folder.as_posix(),
            mode="dark" if self.dark else "light",
        )


@cache
def theme() -> Theme:
    """The application's theme. The first call dresses the application."""
    created = Theme(cast(QApplication, QApplication.instance()))
    created.apply()
    return created


def restyle(widget: QWidget, **properties: object) -> None:
    """Sets properties that the stylesheet selects by; Qt does not notice such a change by itself."""
    changed = {name: value for name, value in properties.items() if widget.property(name) != value}
    for name, value in changed.items():
        widget.setProperty(name, value)
    if changed and widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()
