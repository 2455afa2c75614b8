"""A fault in a turn or a job must reach its card, whatever it is."""

import logging

from quarterdeck.domain.errors import KnownError

log = logging.getLogger(__name__)


def known(error: BaseException) -> KnownError:
    if isinstance(error, KnownError):
        return error
    log.error("A turn or a job failed", exc_info=error)
    return KnownError("common.INTERNAL", cause=repr(error))
