"""Key combinations as this platform writes them."""

from PySide6.QtGui import QKeySequence


def shown_keys(keys: str) -> str:
    return QKeySequence(keys.replace("Return", "Enter")).toString(QKeySequence.SequenceFormat.NativeText)
