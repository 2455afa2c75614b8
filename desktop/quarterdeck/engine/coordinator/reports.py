"""What the engine tells a coordinator in messages, since its system prompt must stay constant."""

from sqlmodel import col, select

from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.fences import defused, shortened
from quarterdeck.engine.coordinator.checkout import starting_folder
from quarterdeck.engine.core.agents import all_agents
from quarterdeck.engine.core.requests.transactions import open_requests
from quarterdeck.store.cards import views
from quarterdeck.store.tables.conversations import CardRow, ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx

_OPEN_TASKS = 60
_CLOSED_TASKS = 8
_QUESTIONS = 10


def remind(row: ConversationRow, text: str) -> None:
    """Adds to what goes with its next message."""
    if text not in (row.reminder or ""):
        row.reminder = "\n".join(filter(None, [row.reminder, text]))


def standing_instructions(tx: Tx, project: ProjectRow, row: ConversationRow) -> str:
    """Sent with the first message, and again whenever any of it has changed."""
    rules = project.rules
    lines = [f"Project: {project.name}."]
    if rules.coordinator_name:
        lines.append(f"Your name is {rules.coordinator_name}.")
    if project.coordinator != row.id:
        lines.append("You are not the coordinator in charge: you can read and advise, but not start or steer tasks.")
    for repository in project.repositories:
        check = f"its check is `{repository.check}`" if repository.check else "it has no check command"
        place = "./" if starting_folder(project) else f"./{repository.name}/{repository.folder}"
        lines.append(f"Repository `{repository.name}`: read it in {place}; base `{repository.base}`; {check}.")
        if repository.folder:
            lines.append(f"That is its folder `{repository.folder}`, where workers and commands start too.")
    default = rules.worker_agent or row.agent
    ready = ", ".join(agent.name for agent in all_agents(tx) if agent.handshake)
    lines.append(f"Up to {rules.max_workers} workers run at once, by default on {default}. Agents: {ready}.")
    instructions = rules.instructions or "none."
    return "\n".join([*lines, f"The person's standing instructions, which replace any earlier ones: {instructions}"])


def state_of_work(tx: Tx, project: str) -> str:
    """For a session that has seen none of it."""
    questions = [each for each in open_requests(tx) if each.project == project and each.kind == "question"]
    asked = [f"- {defused(shortened(each.details, 500))}" for each in questions[-_QUESTIONS:]]
    return "\n".join(
        [task_table(tx, project), *(["Questions that the person has yet to answer:", *asked] if asked else [])]
    )


def task_table(tx: Tx, project: str) -> str:
    """Every open task and the latest closed ones, bounded however long the project has run."""
    tasks = (CardRow.project == project, col(CardRow.conversation).in_(select(TaskRow.conversation)))
    closed = (col(CardRow.lane) == "done") | col(CardRow.archived)
    shown = views(tx, *tasks, ~closed, limit=_OPEN_TASKS) + views(tx, *tasks, closed, limit=_CLOSED_TASKS)
    if not shown:
        return "There are no tasks yet."
    total = tx.sql("SELECT count(*) FROM tasks WHERE project = ?", project).fetchone()[0]
    lines = [_line(each) for each in sorted(shown, key=lambda each: int(each.task.id[1:]) if each.task else 0)]
    more = [f"{total - len(shown)} more are not shown; `list_tasks` has them."] if total > len(shown) else []
    return "\n".join(["Tasks now:", *lines, *more])


def _line(worker: Conversation) -> str:
    assert worker.task
    why = worker.reason.in_english() if worker.reason and worker.lane != "done" and not worker.archived else ""
    note = f" ({' '.join(shortened(why, 160).split())})" if why else ""
    state = f"{worker.task.state}, archived" if worker.archived else worker.task.state
    return defused(f"- {worker.task.id} [{state}] {worker.title[:100]}{note}")
