"""Which agent works on a task, and on which model."""

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.models import MODEL, model_choice
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.engine.core.agents import find_agent
from quarterdeck.engine.core.lookup import usual_agent
from quarterdeck.engine.core.roles import find_role
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.transaction import Tx


def agent_for(tx: Tx, project: ProjectRow, spec: TaskSpec) -> str:
    role = find_role(tx, spec.role) if spec.role else None
    agent = spec.agent or (role and role.agent) or usual_agent(tx, project)
    if not agent:
        raise KnownError("tasks.NO_WORKER_AGENT", project=project.name)
    return find_agent(tx, agent).name


def take_usual_model(tx: Tx, project: ProjectRow, worker: ConversationRow) -> None:
    """`worker_model` names a model of the project's usual agent, so it says nothing about another."""
    if MODEL not in worker.chosen and usual_agent(tx, project) in (None, worker.agent):
        worker.chosen = model_choice(project.rules.worker_model, project.rules.worker_effort) | worker.chosen
