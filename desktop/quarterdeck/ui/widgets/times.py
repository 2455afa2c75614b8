"""Times as people say them."""

import time

from PySide6.QtCore import QDateTime, QLocale

from quarterdeck.text.i18n import tr

_MINUTE = 60
_HOUR = 3600
_DAY = 86400


def duration(seconds: float) -> str:
    if seconds < _MINUTE:
        return tr("widgets.seconds", count=max(0, int(seconds)))
    if seconds < _HOUR:
        return tr("widgets.minutes", count=int(seconds // _MINUTE))
    if seconds < _DAY:
        return tr("widgets.hours", count=int(seconds // _HOUR))
    return tr("widgets.days", count=int(seconds // _DAY))


def relative_time(at: float, *, short: bool = False) -> str:
    """Like "5m ago", or "5m" when `short`; a date after a week."""
    age = time.time() - at
    if age < _MINUTE:
        return tr("widgets.now") if short else tr("widgets.just_now")
    if age < 7 * _DAY:
        return duration(age) if short else tr("widgets.ago", duration=duration(age))
    return clock_time(at)


def date_and_time(at: float) -> str:
    return QLocale().toString(QDateTime.fromSecsSinceEpoch(int(at)), QLocale.FormatType.ShortFormat)


def clock_time(at: float) -> str:
    """The time today, else the date. Unlike "5m ago" it stays true without a repaint."""
    moment = QDateTime.fromSecsSinceEpoch(int(at))
    if moment.date() == QDateTime.currentDateTime().date():
        return QLocale().toString(moment.time(), QLocale.FormatType.ShortFormat)
    return QLocale().toString(
        moment, tr("widgets.day_pattern" if time.time() - at < 300 * _DAY else "widgets.date_pattern")
    )


def moment(at: float) -> str:
    """The time, with its date unless that is today."""
    then = QDateTime.fromSecsSinceEpoch(int(at))
    clock = QLocale().toString(then.time(), QLocale.FormatType.ShortFormat)
    return clock if then.date() == QDateTime.currentDateTime().date() else f"{clock_time(at)} {clock}"
