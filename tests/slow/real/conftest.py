from tests.real.conftest import adapter, passed, scrubbed  # noqa: F401
