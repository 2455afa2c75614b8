"""Choosing when a schedule runs, with its next runs in view."""

import asyncio
import re
from dataclasses import dataclass

from PySide6.QtCore import QDateTime, QLocale, Qt, QTimeZone
from PySide6.QtWidgets import QCompleter

from quarterdeck.api.methods.triggers import PreviewSchedule
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.triggers import ScheduleSource, TriggerSecrets
from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.theme import restyle
from quarterdeck.ui.widgets import Field, Label, LineEdit, Select, Surface, Tr, column, row, spawn

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_TIMED = ("daily", "weekdays", "weekly", "monthly")
_PRESET = re.compile(rf"(daily|weekdays|weekly(?= [a-z])|monthly(?= 1 ))(?: ({'|'.join(_DAYS)})| 1)? (\d\d?:\d\d)")
_TYPING_SECONDS = 0.2


@dataclass(frozen=True)
class _Choice:
    repeat: str
    day: str = "mon"
    time: str = "09:00"


def _choice_of(when: str) -> _Choice:
    if preset := _PRESET.fullmatch(when):
        return _Choice(preset[1], preset[2] or "mon", preset[3])
    return _Choice("hourly" if when == "hourly" else "custom")


def _day_name(day: str) -> str:
    return QLocale().dayName(_DAYS.index(day) + 1)


def in_words(source: ScheduleSource) -> str:
    choice = _choice_of(source.when)
    words = tr(f"triggers_ui.when_{choice.repeat}", day=_day_name(choice.day), time=choice.time, when=source.when)
    return tr("triggers.about_zoned", when=words, zone=source.zone) if source.zone else words


def run_time(at: float) -> str:
    return QLocale().toString(QDateTime.fromSecsSinceEpoch(int(at)), tr("triggers_ui.run_pattern"))


class ScheduleForm(Surface):
    """The fields of a trigger that runs on a schedule."""

    def __init__(self, link: EngineLink, source: ScheduleSource | None) -> None:
        super().__init__()
        self._link = link
        here = bytes(QTimeZone.systemTimeZoneId().data()).decode()
        source = source or ScheduleSource(when="weekdays 09:00", zone=here or None)
        choice = _choice_of(source.when)
        repeats = [(each, Tr(f"triggers_ui.repeat_{each}")) for each in ("hourly", *_TIMED, "custom")]
        self.repeat = Select(Tr("triggers_ui.repeat"), repeats, choice.repeat)
        self.day = Select(Tr("triggers_ui.day"), [(day, _day_name(day)) for day in _DAYS], choice.day)
        self.time = LineEdit(Tr("triggers_ui.time"), choice.time)
        self.time.setFixedWidth(76)
        self.line = LineEdit(Tr("triggers_ui.cron_line"), source.when if choice.repeat == "custom" else "0 9 * * 1-5")
        self.zone = LineEdit(Tr("triggers_ui.engine_zone"), source.zone or "")
        zones = QCompleter([bytes(each.data()).decode() for each in QTimeZone.availableTimeZoneIds()], self.zone)
        zones.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        zones.setFilterMode(Qt.MatchFlag.MatchContains)
        self.zone.setCompleter(zones)
        self.preview = Label("", "small", "muted", wrap=True)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.preview.setMinimumHeight(3 * self.preview.fontMetrics().height())
        timing = Surface("plain", row(self.repeat, self.day, self.time, self.line, grow=self.repeat))
        fields = Field(Tr("triggers_ui.repeat"), timing), Field(Tr("triggers_ui.zone"), self.zone)
        self.setLayout(column(*fields, self.preview, spacing=12))
        for signal in (
            self.repeat.chosen,
            self.day.chosen,
            *(e.textChanged for e in (self.time, self.line, self.zone)),
        ):
            signal.connect(self._on_changed)
        self._on_changed()

    def source(self) -> ScheduleSource:
        repeat = self.repeat.current
        time = self.time.text().strip()
        presets = {
            "custom": self.line.text(),
            "hourly": "hourly",
            "weekly": f"weekly {self.day.current} {time}",
            "monthly": f"monthly 1 {time}",
        }
        when = presets.get(repeat, f"{repeat} {time}")
        return ScheduleSource(when=when[:200], zone=self.zone.text().strip()[:100] or None)

    def secrets(self) -> TriggerSecrets | None:
        return None

    def _on_changed(self) -> None:
        self.day.setVisible(self.repeat.current == "weekly")
        self.time.setVisible(self.repeat.current in _TIMED)
        self.line.setVisible(self.repeat.current == "custom")
        spawn(self, self._show_preview(), key="preview", on_error=self._show_fault)

    async def _show_preview(self) -> None:
        await asyncio.sleep(_TYPING_SECONDS if self.preview.text() else 0)
        runs = await self._link.call(PreviewSchedule(schedule=self.source(), count=3))
        restyle(self.preview, tone="muted")
        self.preview.set_text(tr("triggers_ui.next_runs", runs="  ·  ".join(map(run_time, runs))))

    def _show_fault(self, error: KnownError) -> None:
        restyle(self.preview, tone="failed")
        self.preview.set_text(error)
