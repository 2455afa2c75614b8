"""Highlighted code and the diffs within tool calls, as HTML whose classes each client colours."""

from html import escape

from quarterdeck.domain.entries import FileEdit
from quarterdeck.present.markdown import plain_html, preformatted
from quarterdeck.present.plain_text import visible
from quarterdeck.present.syntax import lexer_for, toned
from quarterdeck.text.patches import hunk_lines

_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


def code_html(text: str, language: str) -> str:
    if language in ("diff", "patch"):
        return diff_html(text)
    if not language or (lexer := lexer_for(language)) is None:
        return plain_html(text)
    spans = []
    for tone, value in toned(visible(text), lexer):
        body = value.removesuffix("\n")
        spans.append(f'<span class="{tone}">{escape(body)}</span>' if tone else escape(body))
        spans.append(value[len(body) :])
    return preformatted("".join(spans).removesuffix("\n"))


def diff_html(patch: str) -> str:
    lines = visible(patch).removesuffix("\n").split("\n")
    return "".join(f'<p class="{_DIFF_CLASSES.get(line[:1], "plain")}">{escape(line) or " "}</p>' for line in lines)


def patch_of(edit: FileEdit) -> str:
    """The hunks alone, with no line numbers where the agent sent only a fragment of the file."""
    if edit.patch is not None:
        return edit.patch[max(edit.patch.find("@@"), 0) :]
    lines = list(hunk_lines(edit.old or "", edit.new))[1:]
    return "\n".join("@@" if line.startswith("@@") else line for line in lines)
