from tests.support.web import site  # noqa: F401
