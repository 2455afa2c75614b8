from tests.support.registry import registry  # noqa: F401
from tests.support.window import look, pytest_asyncio_loop_factories  # noqa: F401
from tests.support.window_driver import driver, home, shop  # noqa: F401
