"""Tokens and money as people read them. Imports no pydantic, because the command line uses it."""

from quarterdeck.text.i18n import language, tr

_UNITS = {"en": ((10**9, "B"), (10**6, "M"), (10**3, "k")), "zh_CN": ((10**8, " 亿"), (10**4, " 万"))}


def tokens_text(tokens: float | None, unreported_turns: int = 0) -> str:
    if tokens is None:
        return tr("usage.unknown")
    for size, unit in _UNITS[language()]:
        if tokens >= size:
            return _at_least(f"{tokens / size:.1f}".removesuffix(".0") + unit, unreported_turns)
    return _at_least(f"{tokens:.0f}", unreported_turns)


def cost_text(cost: float | None, unreported_turns: int = 0) -> str:
    if cost is None:
        return tr("usage.unknown")
    return _at_least(f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}", unreported_turns)


def cap_text(rule: str, amount: float | None) -> str:
    return cost_text(amount) if rule == "max_daily_cost" else tokens_text(amount)


def _at_least(amount: str, unreported_turns: int) -> str:
    return f"≥ {amount}" if unreported_turns else amount
