"""The one place where an unexpected error is logged and becomes `INTERNAL`, so that somebody gets to see it."""

import logging

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.shortages import shortage

_CAUSE_CHARACTERS = 300

log = logging.getLogger(__name__)


def known(error: BaseException, work: str = "A turn or a job", *, with_message: bool = True) -> KnownError:
    """`work` names what failed, for the log. Leave the error's message out where it may quote a secret."""
    if isinstance(error, KnownError):
        return error
    if named := shortage(error):
        log.warning("%s failed: %s", work, error)
        return named
    log.error("%s failed", work, exc_info=error)
    cause = type(error).__name__
    first_line = str(error).partition("\n")[0]  # SQLAlchemy and pydantic quote their input on later lines
    if with_message and first_line:
        cause += f": {first_line[:_CAUSE_CHARACTERS]}"
    return KnownError("common.INTERNAL", cause=cause)
