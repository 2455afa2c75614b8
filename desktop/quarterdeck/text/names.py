"""Names of files and tests, short enough for a sentence."""

from collections.abc import Sequence

_NAMED_IN_A_SENTENCE = 3


def name_few(names: Sequence[str], total: int | None = None) -> str:
    """As many names as a sentence has room for. `total` counts them all, where `names` has only the first."""
    shown = names[:_NAMED_IN_A_SENTENCE]
    rest = (total or len(names)) - len(shown)
    return ", ".join(shown) + (f" … (+{rest})" if rest > 0 else "")


def short_test_name(test: str) -> str:
    """Without the file and class of `tests/test_cart.py::Cart::test_total[a::b]`."""
    name, bracket, parameters = test.partition("[")
    return name.rpartition("::")[2] + bracket + parameters
