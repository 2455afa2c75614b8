import pytest

from tests.support.command_line import qd, qd_inline  # noqa: F401
from tests.support.sandbox import decoys, persons_home  # noqa: F401
from tests.support.tasks import Crew


@pytest.fixture
async def crew(deck, persons_home):  # noqa: F811
    """Of a project whose sandbox is on. The scripted agent keeps its notes in a folder of its own."""
    await deck.add_project()
    await deck.set(sandbox=True, sandbox_write=str(deck.folder / "agent"))
    return Crew(deck)
