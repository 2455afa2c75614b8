import pytest

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Trouble
from quarterdeck.domain.projects import Repository
from quarterdeck.domain.tasks import Evidence
from quarterdeck.store.announcements import Announcement, TaskMoved
from quarterdeck.store.store import Store
from quarterdeck.store.tables.conversations import ConversationRow, MessageRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow

LIMIT = Trouble(kind="limit", reason=Phrase.of("conversations.INTERRUPTED"))


def create(tx):
    tx.insert(ProjectRow(id="p", name="shop", repositories=[Repository(name="shop", path="/shop", base="main")]))
    tx.insert(ConversationRow(id="c", project="p", agent="scripted", assignee="tester"))


def queue(tx):
    tx.insert(MessageRow(conversation="c", text="Hello"))


def change(**fields):
    return lambda tx: tx.conversation("c").sqlmodel_update(fields)


def move_message(state):
    return lambda tx: tx.first(MessageRow).sqlmodel_update({"state": state})


@pytest.fixture
async def announced(tmp_path):
    store = await Store.open(tmp_path)
    heard = []
    store.bus.on_any(Announcement.__subclasses__(), heard.append)

    async def write(change):
        heard.clear()
        await store.write(change)
        assert all((each.conversation, each.project, each.kind) == ("c", "p", "chat") for each in heard)
        return [type(each).__name__ for each in heard]

    yield write
    await store.close()


async def test_each_change_announces_what_happened_and_nothing_else(announced):
    assert await announced(create) == ["ConversationCreated"]
    assert await announced(change(title="Renamed", unread=True)) == []
    assert await announced(queue) == ["MessageQueued"]
    assert await announced(move_message("sending")) == []
    assert await announced(change(turn="running", active_at=1)) == []
    assert await announced(change(active_at=2)) == ["TurnProgressed"]
    assert await announced(change(turn="idle", trouble=LIMIT)) == ["TurnEnded", "TroubleRaised", "UsageLimitReached"]
    assert await announced(change(trouble=LIMIT.model_copy())) == []
    assert await announced(change(active_at=3)) == ["LateOutput"]
    assert await announced(change(held=True)) == ["ConversationHeld"]
    assert await announced(change(held=False, trouble=None)) == ["ConversationReleased"]
    assert await announced(move_message("queued")) == ["MessageQueued"]
    assert await announced(move_message("done")) == ["MessageWithdrawn"]
    assert await announced(change(archived=True)) == ["ConversationArchived"]


async def test_a_task_can_affect_a_landing_once_it_has_a_result_or_has_ended(tmp_path):
    store = await Store.open(tmp_path)
    heard = []
    store.bus.on(TaskMoved, lambda news: heard.append(news.may_affect_landing))

    def start(tx):
        create(tx)
        tx.conversation("c").kind = "worker"
        tx.insert(
            TaskRow(conversation="c", project="p", number=1, repository="shop", brief="", base="main", branch="b")
        )

    def move(**fields):
        return lambda tx: tx.first(TaskRow).sqlmodel_update(fields)

    evidence = Evidence(commit="a", base_commit="b", files=1, added=1, removed=0)
    for change in start, move(phase="working"), move(phase="cancelled"), move(phase="working", evidence=evidence):
        await store.write(change)
    await store.close()
    assert heard == [False, False, True, True]
