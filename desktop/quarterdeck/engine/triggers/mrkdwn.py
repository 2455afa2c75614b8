"""Markdown as Slack's mrkdwn, which has other marks, and no headings, lists or tables."""

import html
import textwrap
from itertools import count

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_MARKS = {"strong": "*", "em": "_", "s": "~"}
_LINKED = ("http://", "https://", "mailto:")  # any other target could be "!channel", which calls everybody


def to_mrkdwn(markdown: str) -> str:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
    return _blocks(SyntaxTreeNode(parser.parse(markdown)))


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _blocks(parent: SyntaxTreeNode, between: str = "\n\n") -> str:
    return between.join(map(_block, parent.children))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            return f"*{_plain(node)}*"
        case "fence" | "code_block":
            return f"```\n{_escaped(node.content.rstrip())}\n```"
        case "blockquote":
            return textwrap.indent(_blocks(node), "> ", lambda line: True)
        case "bullet_list":
            return "\n".join(_item("•", item) for item in node.children)
        case "ordered_list":
            numbers = count(int(node.attrs.get("start", 1)))
            return "\n".join(_item(f"{next(numbers)}.", item) for item in node.children)
        case "table":
            rows = [row for part in node.children for row in part.children]
            return "\n".join(" | ".join(map(_inline, row.children)) for row in rows)
        case "hr":
            return "———"
    return _inline(node)


def _item(marker: str, item: SyntaxTreeNode) -> str:
    return f"{marker} " + textwrap.indent(_blocks(item, "\n"), "    ").lstrip()


def _plain(node: SyntaxTreeNode) -> str:
    return "".join(map(_plain, node.children)) if node.children else _escaped(node.content)


def _inline(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type == "code_inline":
        return f"`{_escaped(node.content)}`"
    if node.type in ("link", "image"):
        target = _escaped(str(node.attrs.get("href") or node.attrs.get("src") or ""))
        return f"<{target}|{_plain(node)}>" if target.startswith(_LINKED) else f"{_plain(node)} ({target})"
    if not node.children:
        return _escaped(node.content)
    mark = _MARKS.get(node.type, "")
    return mark + "".join(map(_inline, node.children)) + mark
