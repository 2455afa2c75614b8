from tests.real.conftest import scrubbed  # noqa: F401
