"""Triggers. `trigger` is a name or an id."""

from pydantic import Field

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.triggers import Firing, ScheduleSource, Source, Trigger, TriggerSecrets


class ListTriggers(Query, Returns[list[Trigger]]):
    """A project's triggers, proposals included."""

    method = "trigger.list"
    project: str


class GetTrigger(Query, Returns[Trigger]):
    """One trigger."""

    method = "trigger.get"
    project: str
    trigger: str


class SaveTrigger(Command, Returns[Trigger]):
    """Adds a trigger and starts it, or changes the one named by `trigger`. Secrets that are left empty are kept."""

    method = "trigger.save"
    project: str
    trigger: str | None = None
    name: str
    instruction: str
    source: Source
    secrets: TriggerSecrets | None = None


class ConfirmTrigger(Command, Returns[Trigger]):
    """Starts a trigger that the coordinator proposed."""

    method = "trigger.confirm"
    project: str
    trigger: str


class PauseTrigger(Command, Returns[Trigger]):
    """Stops listening, or starts again. What happens in between is not made up for."""

    method = "trigger.pause"
    after_crash = "repeat"
    project: str
    trigger: str
    paused: bool = True


class RunTrigger(Command, Returns[Trigger]):
    """Gives the coordinator the instruction now, even if the trigger is paused."""

    method = "trigger.run"
    after_crash = "repeat"
    project: str
    trigger: str


class RemoveTrigger(Command, Returns[None]):
    """Removes a trigger with its history, secrets and undelivered events, or declines a proposal."""

    method = "trigger.remove"
    project: str
    trigger: str


class TriggerHistory(Query, Returns[list[Firing]]):
    """A trigger's events, the latest first."""

    method = "trigger.history"
    project: str
    trigger: str
    limit: int = Field(default=50, ge=1, le=10_000)


class PreviewSchedule(Query, Returns[list[float]]):
    """When a schedule would run next."""

    method = "trigger.preview"
    schedule: ScheduleSource
    count: int = Field(default=5, ge=1, le=100)
