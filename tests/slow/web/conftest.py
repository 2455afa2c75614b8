from tests.support.browser import browsers  # noqa: F401
