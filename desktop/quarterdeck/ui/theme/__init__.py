"""One set of tokens behind the palette, the stylesheet and all painting."""

from quarterdeck.present.colors import Colors
from quarterdeck.ui.theme.icons import icon, paint_icon
from quarterdeck.ui.theme.styling import FontRole, Theme, restyle, theme

HEADER_HEIGHT = 44  # of every pane, so that the hairlines under them meet
READING_WIDTH = 720
RADIUS = 8

__all__ = [
    "HEADER_HEIGHT",
    "RADIUS",
    "READING_WIDTH",
    "Colors",
    "FontRole",
    "Theme",
    "icon",
    "paint_icon",
    "restyle",
    "theme",
]
