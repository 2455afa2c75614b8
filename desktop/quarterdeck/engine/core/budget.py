"""Caps on unattended work. At a cap the project pauses; nothing is killed or lost."""

from datetime import date

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.usage import Cap
from quarterdeck.engine.core.spending import midnight, spent_since
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.usage import AllowanceRow
from quarterdeck.store.transaction import Tx


def person_acted(tx: Tx, project_id: str, caller: Caller) -> None:
    """Call it wherever the person speaks or decides. Nobody else's act counts."""
    if caller.is_person:
        project = tx.project(project_id)
        project.wakes = 0
        project.following_trigger = False
        if project.paused and project.paused.code == "WAKE_CAP":
            project.paused = None


def continue_project(tx: Tx, project: ProjectRow, caller: Caller) -> None:
    """Each cap that has been reached allows as much again."""
    person_acted(tx, project.id, caller)
    if project.paused and project.paused.code == "TRIGGER_CAP":
        project.trigger_wakes = 0
    for cap in _reached(tx, project):
        allowance = todays_allowance(tx, project.id)
        allowance.granted = allowance.granted | {cap.rule: cap.used or 0}
        tx.emit(ListChanged(name="usage", project=project.id))
    project.paused = None


def may_work(tx: Tx, project: ProjectRow) -> bool:
    """Asked before each piece of unattended work starts. Pauses the project if a cap has been reached."""
    if project.paused is None and (reached := _reached(tx, project)):
        cap = reached[0]
        if cap.rule == "max_daily_tokens":
            project.paused = Phrase.of("budget.TOKEN_CAP", used=int(cap.used or 0), limit=int(cap.limit or 0))
        else:
            project.paused = Phrase.of("budget.COST_CAP", used=cap.used or 0, limit=cap.limit)
    return project.paused is None


def spend_wake(tx: Tx, project: ProjectRow, *, from_trigger: bool) -> bool:
    """Counts one wake, or pauses the project and returns false."""
    if not may_work(tx, project):
        return False
    rules = project.rules
    if from_trigger or project.following_trigger:
        today = day_of(tx.now)
        if project.trigger_day != today:
            project.trigger_day = today
            project.trigger_wakes = 0
        if project.trigger_wakes >= rules.max_trigger_wakes:
            project.paused = Phrase.of("budget.TRIGGER_CAP", count=rules.max_trigger_wakes)
            return False
        project.trigger_wakes += 1
        project.following_trigger = True
    elif project.wakes >= rules.max_wakes:
        project.paused = Phrase.of("budget.WAKE_CAP", count=rules.max_wakes)
        return False
    else:
        project.wakes += 1
    return True


def rules_changed(tx: Tx, project: ProjectRow) -> None:
    """A cap may have been raised. If it has not, the next piece of work pauses the project again."""
    if project.paused and project.paused.code != "UNREVIEWED_CAP":  # the task queue lifts that one itself
        project.paused = None


def day_of(moment: float) -> str:
    return date.fromtimestamp(moment).isoformat()


def daily_caps(tx: Tx, project: ProjectRow) -> list[Cap]:
    spent = spent_since(tx, midnight(tx.now), project.id)
    allowance = tx.get(AllowanceRow, (project.id, day_of(tx.now)))
    granted = allowance.granted if allowance else {}
    return [
        Cap(
            rule=rule, limit=getattr(project.rules, rule), used=used if spent.turns else 0, granted=granted.get(rule, 0)
        )
        for rule, used in (("max_daily_tokens", spent.tokens), ("max_daily_cost", spent.cost))
    ]


def todays_allowance(tx: Tx, project: str) -> AllowanceRow:
    today = day_of(tx.now)
    return tx.get(AllowanceRow, (project, today)) or tx.insert(AllowanceRow(project=project, day=today))


def _reached(tx: Tx, project: ProjectRow) -> list[Cap]:
    if project.rules.max_daily_tokens is None and project.rules.max_daily_cost is None:
        return []
    caps = daily_caps(tx, project)
    return [cap for cap in caps if cap.limit is not None and round((cap.used or 0) - cap.granted, 8) >= cap.limit]
