"""The crash test notices an engine that is broken on purpose."""

import pytest

from tests.soak.aims import Aim
from tests.soak.fork_server import ForkServer
from tests.soak.scenario import Scenario
from tests.soak.stage import Violation

pytestmark = pytest.mark.timeout(900)

LANDS_UNCHECKED = """
from quarterdeck.engine.merging.batches import Batches
async def check(*_): pass
Batches.check = check
"""
_AT_EACH_START = """
from quarterdeck.engine.merging import line
from quarterdeck.engine.merging.approvals import Approvals
from quarterdeck.engine.tasks.context import context_of
from quarterdeck.store.tables.tasks import TaskRow
def meddle(tx):
    for row in tx.all(TaskRow, TaskRow.phase == "finished"):
        {}
async def start(self, start=Approvals.start):
    await self._store.write(meddle)
    await start(self)
Approvals.start = start
"""
FORGETS_APPROVALS = _AT_EACH_START.format("row.approval = None")
APPROVES_BY_ITSELF = _AT_EACH_START.format("line.join(tx, context_of(tx, row.conversation), by_rule=False)")
LANDS_ON_ANY_BRANCH = """
from quarterdeck.repos import landing
async def take_back(*_): return False
landing._take_back_if_misplaced = take_back
"""


@pytest.mark.parametrize(
    ("sabotage", "aim", "complaint"),
    [
        (LANDS_UNCHECKED, Aim(None, "landing", ("*merge --ff-only*",), "train", "commit"), "never passed the check"),
        (FORGETS_APPROVALS, Aim("engine", "train", ("*--untracked-files=all*",), "train"), "approval of T.* is gone"),
        (APPROVES_BY_ITSELF, Aim("engine", "wake", ("point wake",), "task"), "the person never allowed it"),
        (LANDS_ON_ANY_BRANCH, Aim(None, "landing", ("*merge --ff-only*",), "merge", "switch"), "branch .* has moved"),
    ],
    ids=["unchecked", "forgotten", "unasked", "misplaced"],
)
def test_it_fails(tmp_path, sabotage, aim, complaint):
    with ForkServer(sabotage=sabotage) as fork_server, pytest.raises(Violation, match=complaint):
        Scenario(tmp_path.resolve(), fork_server, seed=2).run([aim] * 6)
