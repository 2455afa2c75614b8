"""What a command writes to and reads from, when a person is watching it. Nothing here draws a screen."""

import os
import sys
from collections.abc import Callable

_ROWS_AND_COLUMNS = (40, 100)


class Terminal:
    """A pseudo-terminal, so that a program prints in colour and does not hold its output back. Windows gets pipes."""

    def __init__(self, on_output: Callable[[], object]) -> None:
        self.on_output = on_output  # called from another thread
        self._keyboard: int | None = None

    def open(self) -> tuple[int, int, int]:
        """The end for us to read, and the program's output and input. The caller closes all three."""
        if sys.platform == "win32":
            reading, output = os.pipe()
            program_input, self._keyboard = os.pipe()
            return reading, output, program_input
        import termios

        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, _ROWS_AND_COLUMNS)
        self._keyboard = os.dup(ours)
        return ours, theirs, os.dup(theirs)

    def type_line(self, text: str) -> bool:
        """False if no program is there to read it, or it has stopped reading."""
        if self._keyboard is None:
            return False
        if sys.platform != "win32":
            import selectors

            with selectors.DefaultSelector() as selector:
                selector.register(self._keyboard, selectors.EVENT_WRITE)
                if not selector.select(0):
                    return False
        try:
            os.write(self._keyboard, f"{text}\n".encode(errors="replace"))
        except OSError:
            return False
        return True

    def close(self) -> None:
        if self._keyboard is not None:
            os.close(self._keyboard)
            self._keyboard = None
