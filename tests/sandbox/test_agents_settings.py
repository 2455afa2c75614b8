"""The places that each agent's manual names for the person's instructions are there in the sandbox, read-only."""

import pytest

from quarterdeck.agents.catalogue import catalogue_entry
from quarterdeck.system.sandbox.agent_files import AgentFolders
from quarterdeck.system.sandbox.view import Mount, View
from tests.support.repositories import write_files


@pytest.mark.parametrize(
    ("agent", "names"),
    [
        ("pi", [".pi/agent/APPEND_SYSTEM.md", ".pi/agent/SYSTEM.md", ".pi/agent/CLAUDE.md", ".agents/skills/a.md"]),
        ("gemini", [".gemini/agents/a.md", ".agents/skills/a.md"]),
    ],
)
def test_an_agent_keeps_the_persons_instructions(tmp_path, persons_home, agent, names):
    write_files(persons_home, dict.fromkeys(names, "Be brief."))
    view = View()
    AgentFolders(catalogue_entry(agent).sandbox, tmp_path / "project", {"HOME": str(persons_home)}).add_to(view)
    for name in names:
        path = (persons_home / name).resolve()
        assert view.mount_over(path) in (Mount("read", path), Mount("read", path.parent))
