"""Usage and the summary on return, from the engine's records alone."""

from sqlmodel import col

from quarterdeck.domain.usage import AgentUsage, Cap, DayUsage, ProjectUsage, Spent, Summary, TaskUsage, Usage
from quarterdeck.engine.core.budget import daily_caps, day_of
from quarterdeck.engine.core.spending import midnight, spent_by, spent_since
from quarterdeck.store.cards import views
from quarterdeck.store.tables.conversations import CardRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx

_LISTED_TASKS = 100


def usage_of(tx: Tx, project: ProjectRow, days: int) -> Usage:
    since = midnight(tx.now, days - 1)
    by_day = spent_by(tx, "date(at, 'unixepoch', 'localtime')", since, project.id)
    by_agent = _costliest_first(spent_by(tx, "agent", since, project.id))
    by_task = _costliest_first(spent_by(tx, "conversation", since, project.id))[:_LISTED_TASKS]
    named = {each.id: each for each in views(tx, col(CardRow.conversation).in_([name for name, _ in by_task]))}
    period = (day_of(midnight(tx.now, before)) for before in reversed(range(days)))
    return Usage(
        total=spent_since(tx, since, project.id),
        days=[DayUsage(day=day, spent=by_day.get(day, Spent())) for day in period],
        agents=[AgentUsage(agent=agent, spent=spent) for agent, spent in by_agent],
        tasks=[
            TaskUsage(
                conversation=name,
                kind=each.kind,
                task=each.task.id if each.task else None,
                title=each.title,
                spent=spent,
            )
            for name, spent in by_task
            if (each := named.get(name))
        ],
        caps=_caps(tx, project, by_agent),
        paused=project.paused,
    )


def summary_of(tx: Tx, projects: list[str], since: float, assignee: str | None) -> Summary:
    summary = Summary(since=since, spent=spent_since(tx, since, *projects))
    by_project = {project: Spent() for project in projects} | spent_by(tx, "project", since, *projects)
    summary.projects = [
        ProjectUsage(project=project, name=tx.project(project).name, spent=spent)
        for project, spent in _costliest_first(by_project)
    ]
    of_note = (col(CardRow.lane) != "done") | (col(CardRow.changed_at) >= since)
    for card in views(tx, col(CardRow.project).in_(projects), of_note):
        if assignee not in (None, card.assignee):
            continue
        state = card.task.state if card.task and card.changed_at >= since else None
        is_blocked = card.lane == "needs_you" and card.mark != "review"
        if state == "merged":
            summary.merged.append(card)
        elif card.lane == "in_progress":
            summary.running += card.on_board
        elif state in ("finished", "accepted") and not is_blocked:
            summary.finished.append(card)
        elif card.on_board and (card.lane == "needs_you" or (card.lane == "unread" and card.task)):
            summary.waiting.append(card)
    return summary


def _costliest_first(groups: dict[str, Spent]) -> list[tuple[str, Spent]]:
    return sorted(groups.items(), key=lambda group: (-(group[1].cost or 0), -(group[1].tokens or 0)))


def _caps(tx: Tx, project: ProjectRow, by_agent: list[tuple[str, Spent]]) -> list[Cap]:
    rules = project.rules
    tokens, cost = daily_caps(tx, project)
    tokens.unenforced = [agent for agent, spent in by_agent if spent.tokens is None and spent.turns_without_tokens]
    cost.unenforced = [agent for agent, spent in by_agent if spent.cost is None and spent.turns_without_cost]
    cards = views(tx, CardRow.project == project.id, CardRow.lane != "done")
    tasks = [card.task for card in cards if card.task and not card.archived]
    unreviewed = sum(task.state == "finished" and task.has_changes for task in tasks)
    from_triggers = project.trigger_wakes if project.trigger_day == day_of(tx.now) else 0
    return [
        cost,
        tokens,
        Cap(rule="max_wakes", limit=rules.max_wakes, used=project.wakes),
        Cap(rule="max_trigger_wakes", limit=rules.max_trigger_wakes, used=from_triggers),
        Cap(rule="max_workers", limit=rules.max_workers, used=sum(task.state == "working" for task in tasks)),
        Cap(rule="max_unreviewed", limit=rules.max_unreviewed, used=unreviewed),
    ]
