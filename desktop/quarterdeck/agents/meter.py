"""Tells what one turn spent from what an agent reports."""

from quarterdeck.agents.patterns import dig
from quarterdeck.domain.base import Json


class Meter:
    """Follows one process's counts. With `inherits`, the session had turns before it, which the counts may include."""

    def __init__(self, *, inherits: bool = False) -> None:
        self._cost_inherited = inherits
        self._total: int | None = None if inherits else 0

    def is_inherited_cost(self) -> bool:
        """Call it for each report of a cost. Only the first can be."""
        inherited = self._cost_inherited
        self._cost_inherited = False
        return inherited

    def tokens(self, end: Json, *, per_turn: bool) -> int | None:
        """`end` is v1's answer to the prompt, or v2's idle state."""
        reported = dig(end, "usage.totalTokens")
        if not isinstance(reported, int):
            return None
        if per_turn:
            return max(reported, _tokens_of_all_models(end))
        before = self._total
        self._total = reported
        if before is None:
            return None
        return reported - before if reported > before else reported  # a count that has not grown has begun again


def _tokens_of_all_models(end: Json) -> int:
    """Subagents' tokens are only here."""
    models = dig(end, "_meta.quota.model_usage")
    counts = [dig(model, "token_count.totalTokens") for model in models] if isinstance(models, list) else []
    return sum(count for count in counts if isinstance(count, int))
