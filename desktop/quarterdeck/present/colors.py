"""The colours of the two themes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Colors:
    """One theme's colours, named by their use."""

    # Surfaces
    canvas: str
    sidebar: str
    raised: str  # cards, fields and menus
    hover: str
    selected: str
    thumb: str  # the chosen part of a segmented control
    bubble: str  # behind the person's own words
    code: str
    border: str  # hairlines
    outline: str  # the edge of a control
    selection: str  # behind selected text
    highlight: str  # behind a search hit
    # Text
    text: str
    muted: str
    faint: str  # disabled or decorative only: too pale for anything that must be read
    accent: str
    accent_hover: str
    on_accent: str
    warning: str
    failed: str
    success: str
    # Tints behind text of the same name
    accent_soft: str
    warning_soft: str
    failed_soft: str
    success_soft: str
    # Diffs
    added_line: str
    added_word: str
    removed_line: str
    removed_word: str
    # Syntax
    syntax_keyword: str
    syntax_string: str
    syntax_number: str
    syntax_comment: str
    syntax_function: str
    syntax_type: str


LIGHT = Colors(
    canvas="#FFFFFF",
    sidebar="#F6F6F4",
    raised="#FFFFFF",
    hover="#ECECE9",
    selected="#E6E6E2",
    thumb="#FFFFFF",
    bubble="#F1F1EE",
    code="#F6F6F4",
    border="#E6E6E3",
    outline="#D6D6D2",
    selection="#C9D9FA",
    highlight="#FBE7A6",
    text="#1D1D1F",
    muted="#66666C",
    faint="#A2A2A6",
    accent="#2F5FD0",
    accent_hover="#264FB2",
    on_accent="#FFFFFF",
    warning="#955800",
    failed="#BC2F28",
    success="#1F7340",
    accent_soft="#EDF2FD",
    warning_soft="#FCF4E3",
    failed_soft="#FCEEEC",
    success_soft="#EAF6EE",
    added_line="#E9F7ED",
    added_word="#BDE8C9",
    removed_line="#FDEEEC",
    removed_word="#F7C9C4",
    syntax_keyword="#8B3FB8",
    syntax_string="#1F7340",
    syntax_number="#A8500F",
    syntax_comment="#6E6E75",
    syntax_function="#2F5FD0",
    syntax_type="#0E6F80",
)

DARK = Colors(
    canvas="#1A1A1C",
    sidebar="#141416",
    raised="#202023",
    hover="#27272A",
    selected="#2D2D31",
    thumb="#3A3A3F",
    bubble="#28282B",
    code="#252528",
    border="#2B2B2F",
    outline="#3A3A3F",
    selection="#31467A",
    highlight="#5C4A14",
    text="#ECECEE",
    muted="#9C9CA4",
    faint="#63636B",
    accent="#84A9FF",
    accent_hover="#9FBCFF",
    on_accent="#10131C",
    warning="#E8B04C",
    failed="#F5837A",
    success="#6FCB8F",
    accent_soft="#1F2638",
    warning_soft="#2E2719",
    failed_soft="#33201F",
    success_soft="#1B2B21",
    added_line="#1A2A20",
    added_word="#245234",
    removed_line="#301E1E",
    removed_word="#622C2A",
    syntax_keyword="#CFA0F2",
    syntax_string="#8FD3A2",
    syntax_number="#EDB07A",
    syntax_comment="#909099",
    syntax_function="#8FB2FF",
    syntax_type="#72CBD9",
)
