"""The real `quarterdeck` window, with `observer.py` attached once Qt has started."""

import sys
from contextlib import contextmanager

from quarterdeck.__main__ import main
from quarterdeck.system import preflight

_around_qt_start = preflight.usable_input_method


@contextmanager
def _observed():
    with _around_qt_start():
        yield
    from tests.bench.observer import Observer

    Observer()


if __name__ == "__main__":
    preflight.usable_input_method = _observed
    sys.exit(main())
