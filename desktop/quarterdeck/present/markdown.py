"""Turns an agent's Markdown into HTML. Nothing that it wrote becomes a tag or is fetched."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from quarterdeck.present.plain_text import is_safe_link, visible
from quarterdeck.text.escapes import without_escapes

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_BARE_LINK = re.compile(r"(https?://[!#-&(-;=?-~]*[\w/=#])", re.ASCII)
_SPACE_BY_CODE = re.compile(r"(?<=</code>) | (?=<code)")  # widened, because Qt gives inline text no padding
_VERY_WIDE_TABLE = re.compile(r"(?:\|[ \t:-]+){25}")  # unreadable as a table, and seconds to lay out
_TICK_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}

# The HTML keeps to the subset that Qt's rich text knows, which a browser shows as well.
# Qt draws borders only on table cells, so a quotation is a table of one cell.
# The time that it takes over nested tables is exponential, so deeper quotations are only indented.
_DEEPEST_RULED_QUOTE = 1
_FIXED_TAGS = {
    "blockquote_open": '<table class="quote" cellspacing="0"><tr><td class="quote">',
    "blockquote_close": "</td></tr></table>",
    "table_open": '<table class="grid" cellspacing="0" width="100%">',
    "hr": '<table class="rule" cellspacing="0" width="100%"><tr><td class="rule"></td></tr></table>',
    "softbreak": "<br>",
    "hardbreak": "<br>",
}


def plain_html(text: str) -> str:
    return preformatted(escape(visible(text.removesuffix("\n"))))


def preformatted(html: str) -> str:
    return '<p class="plain">' + html.replace("\n", "<br>") + "</p>"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # `_inline` keeps an unsafe link's label
    return parser


def markdown_html(text: str, table_head: str = "", *, fenced: Callable[[str, str], str] | None = None) -> str:
    """`table_head` lets the later rows of a long table parse as a table.

    `fenced` makes the HTML of a code block, from its code and its language.
    """
    if _VERY_WIDE_TABLE.search(table_head + text):
        return f"<code>{plain_html(text)}</code>"
    html = []
    for token in _parser().parse(visible(without_escapes(table_head + text))):
        if token.type == "inline":
            html.append(_inline(token.children or []))
        elif token.type in ("code_block", "fence"):
            language = token.info.strip().partition(" ")[0]
            html.append(fenced(token.content, language) if fenced else f"<code>{plain_html(token.content)}</code>")
        elif token.tag == "blockquote" and token.level > _DEEPEST_RULED_QUOTE:
            html.append("<blockquote>" if token.nesting > 0 else "</blockquote>")
        elif not token.hidden:
            html.append(_tag(token))
    return "".join(html)


def _tag(token: "Token") -> str:
    if token.type in _FIXED_TAGS:
        return _FIXED_TAGS[token.type]
    # Qt sizes <h1> to <h6> itself, whatever the style sheet says.
    name = "p" if token.type.startswith("heading") else token.tag
    if token.nesting < 0:
        return f"</{name}>"
    if name != token.tag:
        return f'<p class="{token.tag}">'
    if name in ("th", "td"):
        return f'<{name} class="{name}" align="{str(token.attrs.get("style", "left")).rpartition(":")[2]}">'
    return f'<ol start="{token.attrs["start"]}">' if "start" in token.attrs else f"<{name}>"


def _inline(tokens: Sequence["Token"]) -> str:
    html: list[str] = []
    link_end = ""
    for token in tokens:
        if token.type == "text":
            text = token.content
            if not html and text[:4] in _TICK_BOXES:
                text = _TICK_BOXES[text[:4]] + text[4:]
            html.append(escape(text) if link_end else _with_links(text))
        elif token.type == "code_inline":
            html.append(f'<code class="code">{escape(token.content)}</code>')
        elif token.type == "link_open":
            url = str(token.attrs["href"])
            html.append(f'<a href="{escape(url)}">' if is_safe_link(url) else "<span>")
            link_end = "</a>" if is_safe_link(url) else "</span>"
        elif token.type == "link_close":
            html.append(link_end)
            link_end = ""
        elif token.type == "image":
            url = str(token.attrs["src"])
            label = token.content or url[:200]
            html.append(_link(url, label) if is_safe_link(url) and not link_end else escape(label))
        else:
            html.append(_tag(token))
    return _SPACE_BY_CODE.sub('<span class="gap"> </span>', "".join(html))


def _link(url: str, label: str) -> str:
    return f'<a href="{escape(url)}">{escape(label)}</a>'


def _with_links(text: str) -> str:
    parts = _BARE_LINK.split(text)
    return "".join(_link(part, part) if index % 2 else escape(part) for index, part in enumerate(parts))
