"""Published adapters against the scripted model: no account, a scratch home and none of our own environment."""

import os
from pathlib import Path

import pytest

from quarterdeck.agents.connection import AgentConnection
from quarterdeck.agents.session import Launch, SessionSpec
from tests.support.agent_host import RecordingHost
from tests.support.real_agents import launch_recipe, node_modules
from tests.support.scripted_model import ScriptedModel

KEPT = ("PATH", "CI", "TMPDIR", "PYTEST_CURRENT_TEST", "PYTHONPYCACHEPREFIX")


class Adapter:
    """One real agent, in one version of the protocol, with a model of its own."""

    def __init__(self, name, protocol, folder, model):
        self.name, self.protocol, self.model = name, protocol, model
        self.command, self.env = launch_recipe(name, node_modules(), folder / f"{name}-home", model.url)
        self.home = Path(self.env["HOME"])
        self.env |= {"QUARTERDECK_ACP_PROTOCOL": "1"} if protocol == 1 else {}
        self.cwd = folder / "work"
        self.cwd.mkdir(exist_ok=True)
        self.host = RecordingHost()
        self.connections = []
        self._log = folder / f"{name}.log"

    def spec(self, access, **fields):
        return SessionSpec(fields.pop("cwd", self.cwd), access, **fields)

    async def start(self):
        """A new process, with a new host."""
        host = self.host = RecordingHost()
        launch = Launch(self.name, self.command, self.env)
        connection = await AgentConnection.start(
            launch, cwd=self.cwd, host=host, log=self._log, on_traffic=host.on_traffic
        )
        self.connections.append(connection)
        assert connection.handshake.protocol == self.protocol
        return connection

    def asked(self, text):
        """The model's requests, side requests aside, whose latest words from the user hold `text`."""
        return [r for r in self.model.requests if text in r.last_user and r.tools.keys() - {"session_title"}]


@pytest.fixture
def scrubbed(tmp_path, monkeypatch):
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("QUARTERDECK_HOME", str(tmp_path / "data"))


@pytest.fixture
async def adapter(request, tmp_path, scrubbed):
    """Parametrise it indirectly with names such as "codex v2"."""
    name, version = request.param.split(" v")
    with ScriptedModel() as model:
        adapter = Adapter(name, int(version), tmp_path, model)
        yield adapter
        for connection in adapter.connections:
            await connection.close()


@pytest.fixture
def passed(request):
    """Notes a row of the table in docs/agents.md. It counts only if the whole test passes."""
    agent = request.node.callspec.params["adapter"]
    return lambda check: request.node.user_properties.append((agent, check))
