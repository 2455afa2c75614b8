"""The agents that can be started, and what is known of each."""

from quarterdeck.engine.core.agents.models import Models, choose_model
from quarterdeck.engine.core.agents.records import all_agents, change_agent, find_agent
from quarterdeck.engine.core.agents.service import Agents

__all__ = ["Agents", "Models", "all_agents", "change_agent", "choose_model", "find_agent"]
