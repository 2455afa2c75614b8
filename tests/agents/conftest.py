import pytest

from quarterdeck.agents.connection import AgentConnection
from quarterdeck.agents.session import Launch, SessionSpec
from quarterdeck.domain.errors import KnownError
from tests.support.agent_host import RecordingHost
from tests.support.command_line import qd_inline  # noqa: F401
from tests.support.registry import registry  # noqa: F401
from tests.support.scripted_agent import ScriptedAgent


class Bench:
    """A scripted agent, a host and the connections between them."""

    def __init__(self, folder, protocol):
        self.protocol = protocol
        self.agent = ScriptedAgent(folder / "agent", protocol=protocol)
        self.host = RecordingHost()
        self.cwd = folder / "work 工作"
        self.cwd.mkdir()
        self.log = folder / "logs" / "agent.log"
        self.connections = []

    def spec(self, access="ask", **fields):
        return SessionSpec(self.cwd, access, **fields)

    async def start(self, command=None, env=None, **options):
        launch = Launch("scripted", command or self.agent.command(), env or {})
        connection = await AgentConnection.start(
            launch, cwd=self.cwd, host=self.host, log=self.log, on_traffic=self.host.on_traffic, **options
        )
        self.connections.append(connection)
        return connection

    async def ready(self, *steps, **spec):
        """A connection with an open session, whose every turn plays `steps`."""
        self.agent.script([{"steps": list(steps)}])
        connection = await self.start()
        self.session = await connection.new_session(self.spec(**spec))
        return connection

    async def play(self, *steps):
        return await (await self.ready(*steps)).prompt("go")

    @staticmethod
    async def error(awaitable):
        with pytest.raises(KnownError) as caught:
            await awaitable
        assert str(caught.value)
        return caught.value

    async def close(self):
        for connection in self.connections:
            await connection.close()


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
async def both(request, tmp_path):
    bench = Bench(tmp_path, request.param)
    yield bench
    await bench.close()


@pytest.fixture
async def bench(tmp_path):
    """For what does not depend on the version."""
    bench = Bench(tmp_path, 1)
    yield bench
    await bench.close()
