import pytest


def slow(*cases):
    """Cases of a parametrised test that are left to `./run slow`."""
    return [pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.slow) for case in cases]
