"""When a schedule runs. cronsim finds the times on the wall clock, and daylight saving is settled here."""

import math
import re
import unicodedata
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from cronsim import CronSim, CronSimError

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.triggers import ScheduleSource
from quarterdeck.system.platforms import reread_time_zone

_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_SHORTHANDS = {
    "hourly": "0 * * * *",
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_EVERY = re.compile(r"every ([1-9][0-9]?) ?(m|min|minutes?|h|hours?)")
_AT = re.compile(
    r"(?:daily|(?P<weekdays>weekdays)|weekly (?P<day>[a-z]{3,})|monthly (?P<date>[0-9]{1,2}|last))"
    r"(?: (?:at )?(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2}))?"
)
_LONGEST_CLOCK_CHANGE = timedelta(hours=3)


def _cron_line(when: str) -> str:
    """A preset's cron line; any other text as it is."""
    text = " ".join(unicodedata.normalize("NFKC", when).lower().split())  # NFKC turns a full-width colon into ASCII
    if every := _EVERY.fullmatch(text):
        step = int(every[1])
        hours = every[2].startswith("h")
        if (24 if hours else 60) % step:
            raise KnownError("triggers.UNEVEN_INTERVAL", when=when)
        return f"0 */{step} * * *" if hours else f"*/{step} * * * *"
    if at := _AT.fullmatch(text):
        day = next((name[:3] for name in _DAYS if name.startswith(at["day"])), at["day"]) if at["day"] else "*"
        date = "L" if at["date"] == "last" else at["date"] or "*"
        return f"{at['minute'] or 0} {at['hour'] or 9} {date} * {'1-5' if at['weekdays'] else day}"
    return _SHORTHANDS.get(text, text)


def find_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        wanted = name.strip().replace(" ", "_").casefold()
        for known in available_timezones():
            if known.casefold() == wanted:
                return ZoneInfo(known)
        raise KnownError("triggers.UNKNOWN_ZONE", zone=name) from None


class Schedule:
    """Works out when a schedule next runs, in its time zone."""

    def __init__(self, source: ScheduleSource) -> None:
        self._when = source.when
        self._line = _cron_line(source.when)
        self.zone = find_zone(source.zone) if source.zone else None
        if len(self._line.split()) != 5:
            raise KnownError("triggers.BAD_SCHEDULE", when=source.when)
        try:
            self._every_hour = len(CronSim(self._line, datetime.min).hours) == 24
        except (CronSimError, ValueError, TypeError, AssertionError) as error:
            field = str(error).removeprefix("Bad ").upper().replace("-", "_")
            known = field in ("MINUTE", "HOUR", "DAY_OF_MONTH", "MONTH", "DAY_OF_WEEK")
            raise KnownError(f"triggers.BAD_{field if known else 'SCHEDULE'}", when=source.when) from None

    def next_run(self, after: float) -> float:
        if self.zone is None:
            reread_time_zone()
        best = math.inf
        for wall in CronSim(self._line, self._wall(after) - _LONGEST_CLOCK_CHANGE):
            moments = self._moments(wall)
            best = min([best, *(moment for moment in moments if moment > after)])
            if moments and moments[0] > after:
                return best
        raise KnownError("triggers.NEVER_RUNS", when=self._when)

    def next_runs(self, after: float, count: int) -> list[float]:
        return [after := self.next_run(after) for _ in range(count)]

    def stamp(self, moment: float) -> str:
        return datetime.fromtimestamp(moment).astimezone(self.zone).isoformat(" ", "minutes")

    def _wall(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone).replace(tzinfo=None, fold=0)

    def _moments(self, wall: datetime) -> list[float]:
        """A time of day runs once, even on a day that lacks it or has it twice. Hourly runs follow the real hours."""
        first, second = (wall.replace(tzinfo=self.zone, fold=fold).timestamp() for fold in (0, 1))
        if self._wall(first) != wall:
            return [] if self._every_hour else self._moments(wall + timedelta(minutes=1))
        return [first, second] if self._every_hour else [first]
