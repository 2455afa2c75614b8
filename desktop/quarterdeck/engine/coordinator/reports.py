"""What the engine tells a coordinator in messages, since its system prompt must stay constant."""

from quarterdeck.domain.fences import defused, shortened
from quarterdeck.engine.coordinator.checkout import starting_folder
from quarterdeck.engine.coordinator.task_table import task_table
from quarterdeck.engine.core.agents import all_agents
from quarterdeck.engine.core.requests.transactions import open_requests
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx

_QUESTIONS = 10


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
    if rules.review:
        lines.append(f"{rules.review} reviews each finished task before you hear of it.")
    if rules.auto_merge:
        lines.append("By the person's rule, a task that is ready lands by itself.")
    instructions = rules.instructions or "none."
    return "\n".join([*lines, f"The person's standing instructions, which replace any earlier ones: {instructions}"])


def state_of_work(tx: Tx, project: str) -> str:
    """For a session that has seen none of it."""
    questions = [each for each in open_requests(tx) if each.project == project and each.kind == "question"]
    asked = [f"- {defused(shortened(each.details, 500))}" for each in questions[-_QUESTIONS:]]
    return "\n".join(
        [task_table(tx, project), *(["Questions that the person has yet to answer:", *asked] if asked else [])]
    )
