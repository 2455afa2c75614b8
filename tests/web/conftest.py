from tests.support.command_line import qd_inline  # noqa: F401
from tests.support.web import site  # noqa: F401
