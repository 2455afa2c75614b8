"""An agent's Markdown for a browser: the window's HTML, with its code blocks coloured in place."""

from quarterdeck.present.code import code_html
from quarterdeck.present.markdown import markdown_html


def prose_html(text: str) -> str:
    return markdown_html(text, fenced=lambda code, language: f'<div class="block">{code_html(code, language)}</div>')
