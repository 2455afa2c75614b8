import pytest

from tests.soak.aims import AIMS
from tests.soak.fork_server import ForkServer
from tests.soak.scenario import Scenario

pytestmark = pytest.mark.timeout(600)


def test_a_short_run_of_kills_breaks_no_promise(tmp_path):
    with ForkServer() as fork_server:
        scenario = Scenario(tmp_path.resolve(), fork_server, seed=1)
        scenario.run(AIMS[:7])
    aimed = {("engine", "worktree creation"), ("engine", "wake"), ("agent", "wake")}
    assert aimed <= set(scenario.kills) and "window" in dict(scenario.kills)
