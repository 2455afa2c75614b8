"""The buttons of a request, and what became of it."""

from dataclasses import dataclass

from quarterdeck.domain.requests import Option, Request
from quarterdeck.present.plain_text import one_line, visible
from quarterdeck.text.i18n import Tr, TrValue

_LABEL_CHARACTERS = 2000
_BUTTON_CHARACTERS = 60
_STOCK_NAMES = {
    "allow": "chat.option_allow",
    "allow once": "chat.option_allow_once",
    "always allow": "chat.option_always",
    "allow for session": "chat.option_session",
    "allow for this session": "chat.option_session",
    "reject": "chat.option_reject",
    "deny": "chat.option_reject",
    "yes": "chat.option_allow",
    "yes, proceed": "chat.option_allow",
    "no": "chat.option_reject",
    "no, continue without running it": "chat.option_reject",
    "no, and tell codex what to do differently": "chat.option_reject_and_stop",
}


@dataclass(frozen=True)
class Choice:
    """One button."""

    text: str | Tr
    option: Option
    is_primary: bool = False
    hint: Tr | None = None  # only on the button that also makes a rule

    @property
    def makes_rule(self) -> bool:
        return self.hint is not None

    @property
    def refuses(self) -> bool:
        return self.option.kind.startswith("reject")


def request_heading(request: Request) -> Tr:
    return Tr("reviews.proposes") if request.commits else TrValue("chat.asks_", request.kind)


def request_words(request: Request) -> tuple[str, str]:
    """What to show as prose, and what to show verbatim. Either may be empty."""
    title = visible(request.title)
    details = visible(request.details)
    if request.kind != "permission" and 0 < len(details) <= _LABEL_CHARACTERS:
        return details, ""  # the title is only the start of the same words
    is_repeated = title.split() == details.split()  # a title is kept on one line, with single spaces
    return ("" if is_repeated else title), details


def choices_of(request: Request) -> list[Choice]:
    """Allowing once comes first, and refusals last."""
    allow = next((option for option in request.options if option.kind == "allow_once"), None)
    choices = []
    for option in sorted(request.options, key=lambda each: (each is not allow, each.kind.startswith("reject"))):
        choices.append(Choice(_button_text(one_line(option.name)), option, is_primary=option is allow))
        if option is allow and request.rule:
            granted = TrValue("requests.rule_", request.rule_kind, pattern=visible(request.rule))
            choices.append(Choice(Tr("chat.always_allow"), option, hint=Tr("chat.always_allow_hint", rule=granted)))
    return choices


def _button_text(name: str) -> str | Tr:
    """Agents name their options in English. The usual names are translated, and the rest stay the agent's words."""
    if key := _STOCK_NAMES.get(name.casefold()):
        return Tr(key)
    return name if len(name) <= _BUTTON_CHARACTERS else name[: _BUTTON_CHARACTERS - 1] + "…"


def request_outcome(request: Request) -> Tr:
    kind = next((option.kind for option in request.options if option.id == request.answer), None)
    if request.state == "expired" or kind is None:
        return Tr("chat.request_declined" if request.answer == "declined" else f"chat.request_{request.state}")
    return Tr("chat.request_allowed" if kind.startswith("allow") else "chat.request_refused")
