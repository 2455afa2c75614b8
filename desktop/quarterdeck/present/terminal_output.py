"""Reads the colours in what a program printed, as the theme's own tones. Every other escape is dropped."""

import colorsys
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from quarterdeck.present.plain_text import visible
from quarterdeck.text.escapes import without_escapes

# Black, red, green, yellow, blue, magenta, cyan and white. The theme's tones can be read on either background.
_TONES = ("muted", "failed", "success", "warning", "accent", "syntax_keyword", "syntax_type", "text")
_BY_HUE = ("failed", "warning", "success", "syntax_type", "accent", "syntax_keyword")
_STYLE_CODE = re.compile(r"\x1b\[([0-9;:]{0,60})m")


@dataclass(frozen=True)
class Style:
    tone: str = "text"
    bold: bool = False
    dim: bool = False


def _nearest_tone(red: float, green: float, blue: float) -> str:
    hue, saturation, _ = colorsys.rgb_to_hsv(red, green, blue)
    return _BY_HUE[round(hue * 6) % 6] if saturation > 0.25 else "muted"


def _extended_tone(codes: Iterator[int]) -> str:
    """One of 256 colours, or red, green and blue."""
    if next(codes, 0) == 2:
        return _nearest_tone(next(codes, 0), next(codes, 0), next(codes, 0))
    number = next(codes, 0)
    if number < 16:
        return _TONES[number % 8]
    cube = number - 16
    return _nearest_tone(cube // 36, cube // 6 % 6, cube % 6) if cube < 216 else "muted"


def _styled(style: Style, parameters: str) -> Style:
    codes = (int(code or 0) for code in re.split("[;:]", parameters.replace("::", ":")))
    for code in codes:
        if code == 0:
            style = Style()
        elif code in (1, 2, 22):
            style = replace(style, bold=code == 1, dim=code == 2)
        elif 30 <= code <= 37 or 90 <= code <= 97:
            style = replace(style, tone=_TONES[code % 10])
        elif code == 38:
            style = replace(style, tone=_extended_tone(codes))
        elif code == 39:
            style = replace(style, tone="text")
        elif code == 48:
            _extended_tone(codes)  # backgrounds are left out
    return style


def coloured_runs(printed: str) -> list[tuple[str, Style]]:
    """Of a line that was redrawn, only its last state."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in printed.split("\n"))
    runs = []
    style = Style()
    for index, part in enumerate(_STYLE_CODE.split("\n".join(lines))):
        if index % 2:
            style = _styled(style, part)
        elif text := visible(without_escapes(part)):
            runs.append((text, style))
    return runs
