"""Text that follows the language without a restart."""

import html
import os
import sys
from collections.abc import Callable
from functools import cache

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QObject, Qt, QTranslator, Signal, SignalInstance

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.text import i18n
from quarterdeck.text.i18n import Tr as Tr
from quarterdeck.text.i18n import TrValue as TrValue

Text = str | Tr | Phrase | KnownError


class _Language(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.qt_words = QTranslator(self)


@cache
def _language() -> _Language:
    return _Language()


def language_changed() -> SignalInstance:
    """Connect a method of a QObject, so that the connection ends with it."""
    return _language().changed


def switch_language(name: str | None) -> None:
    """Switches our words, Qt's own and the format of dates. `None` follows the system."""
    system = QLocale.system()
    if name is None and sys.platform != "linux" and not os.environ.get("QUARTERDECK_LANG"):
        # macOS and Windows keep the language in their own settings, not in the environment.
        name = "zh_CN" if next(iter(system.uiLanguages()), "").startswith("zh") else "en"
    i18n.set_language(name)
    chinese = i18n.language() == "zh_CN"
    english = system if system.language() == QLocale.Language.English else QLocale("en_US")
    QLocale.setDefault(QLocale("zh_CN") if chinese else english)
    words = _language().qt_words
    QCoreApplication.removeTranslator(words)
    if chinese and words.load("qtbase_zh_CN", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        QCoreApplication.installTranslator(words)
    language_changed().emit()


class _Binding(QObject):
    def __init__(self, owner: QObject, name: str, setter: Callable[[str], object], text: Text) -> None:
        super().__init__(owner)
        self.setObjectName(name)
        self.setter = setter
        self.text = text
        language_changed().connect(self.apply)

    def apply(self) -> None:
        self.setter(str(self.text))


def bind_text(owner: QObject, setter: Callable[[str], object], text: Text) -> None:
    """Calls `setter` now and at each change of language. Binding the same setter again replaces the text."""
    name = f"text:{setter.__name__}"
    if binding := owner.findChild(_Binding, name, Qt.FindChildOption.FindDirectChildrenOnly):
        binding.setter = setter
        binding.text = text
    elif not isinstance(text, str):
        _Binding(owner, name, setter, text)
    setter(str(text))


def plain_tooltip(text: str) -> str:
    """Tooltips guess at HTML, so foreign text is escaped."""
    return f'<p style="white-space:pre-wrap">{html.escape(text)}</p>' if text else ""


def no_mnemonic(text: str) -> str:
    return text.replace("&", "&&")
