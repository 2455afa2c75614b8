"""Templates, in the language of each request. Whatever they are given is escaped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import jinja2
from aiohttp import web
from markupsafe import Markup

from quarterdeck.domain import web as paths
from quarterdeck.domain.fences import for_reading, is_from_engine
from quarterdeck.present import (
    actions,
    cards,
    code,
    findings,
    forms,
    markdown,
    plain_text,
    requests,
    tool_calls,
    verdicts,
)
from quarterdeck.present.briefs import brief_heading
from quarterdeck.present.titles import title_of
from quarterdeck.text import amounts, i18n
from quarterdeck.text.assets import asset
from quarterdeck.web import diff_lines, prose

# What templates may call. They come from `present`, so every client says the same.
_FUNCTIONS: tuple[Callable[..., Any], ...] = (
    *(i18n.tr, i18n.tr_value, amounts.cost_text, amounts.tokens_text, amounts.cap_text),
    *(paths.project_path, paths.conversation_path, paths.review_path, paths.request_path),
    *(title_of, actions.action_label, cards.summary_facts),
    *(cards.card_reason, cards.card_facts, cards.card_sentences, cards.card_footnotes),
    *(
        findings.finding_fact,
        findings.warning_facts,
        forms.fields_of,
        tool_calls.tool_title_and_icon,
        tool_calls.tool_note,
    ),
    *(requests.request_heading, requests.request_words, requests.choices_of, requests.request_outcome),
    *(plain_text.visible, plain_text.one_line, plain_text.is_safe_link, plain_text.as_terminal_shows),
    *(brief_heading, for_reading, is_from_engine),
    *(verdicts.verdict_fact, verdicts.review_fact, code.patch_of, diff_lines.rows_of),
)
# These escape their input themselves.
_HTML_MAKERS: tuple[Callable[..., str], ...] = (prose.prose_html, markdown.plain_html, code.code_html)


def language_of(request: web.Request) -> str:
    return "zh_CN" if request.headers.get("Accept-Language", "").lower().startswith("zh") else "en"


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """The language is the whole process's, so nothing may be awaited inside."""
    before = i18n.language()
    i18n.set_language(language)
    try:
        yield
    finally:
        i18n.set_language(before)


def render(template: str, language: str, /, **context: object) -> str:
    with speaking(language):
        return _environment().get_template(template).render(context, language=language.replace("_", "-"))


def _icon(name: str) -> Markup:
    return Markup('<svg class="icon" aria-hidden="true"><use href="/icons.svg#{}"></use></svg>').format(name)


def _trusted(make: Callable[..., str]) -> Callable[..., Markup]:
    return lambda *arguments: Markup(make(*arguments))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(asset("resources/web/templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["icon"] = _icon
    environment.globals.update({each.__name__: each for each in _FUNCTIONS})
    environment.globals.update({each.__name__: _trusted(each) for each in _HTML_MAKERS})
    return environment
