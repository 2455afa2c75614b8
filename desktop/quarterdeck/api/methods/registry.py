"""The public ACP registry."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.registry import RegistryAgent


class ListRegistry(Query, Returns[list[RegistryAgent]]):
    """Fetches the registry, and says what installing each entry would download and run."""

    method = "registry.list"


class InstallFromRegistry(Command, Returns[Agent]):
    """Installs or updates an entry, adds it as an agent and probes it. `plan` is that of the entry that was shown."""

    method = "registry.install"
    after_crash = "repeat"
    entry: str
    plan: str
