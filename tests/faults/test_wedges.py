"""No bad input or mishap may leave a conversation or a project with no way on."""

import base64

import pytest

from quarterdeck.api.methods.conversations import Upload
from quarterdeck.api.methods.projects import AddProject
from quarterdeck.api.methods.tasks import MergeTask
from tests.support.engine import refused


async def test_an_attachment_that_cannot_go_is_refused_before_it_is_queued(deck):
    await deck.add_project()
    chat = await deck.chat()
    for code, kind, data in (
        ("ATTACHMENT_UNSUPPORTED", "application/zip", b"PK\3\4\0\0\0\0\xff"),
        ("NOT_TEXT", "text/plain", "请修复登录页面的问题".encode()[:-1]),
    ):
        with refused(code):
            upload = Upload(name="file", media_type=kind, data=base64.b64encode(data).decode())
            await deck.send(chat, "see", files=[upload], wait=False)
    assert await deck.send(chat, "hello") == "OK"


async def test_a_message_that_crashes_the_agent_does_not_go_with_the_next(deck):
    await deck.add_project()
    deck.agent.script([{"when": "poison", "steps": [{"crash": "choked"}]}])
    chat = await deck.chat()
    with refused("AGENT_CRASHED"):
        await deck.send(chat, "poison")
    assert await deck.send(chat, "something else") == "OK"


async def test_a_project_follows_its_repository_when_that_is_moved(deck, crew):
    await deck.add_project()
    await deck.say("hello")
    task, chat = await crew.finish("Notes", {"notes.md": "hi"}), await deck.chat()
    moved = deck.folder / "my 商店"
    with refused("NOT_MOVED"):
        await deck.set(path=str(moved))
    deck.repository.rename(moved)
    await deck.set(path=f"'{moved}/'")

    assert (await crew.call(MergeTask, task)).state == "merged"
    assert (moved / "notes.md").read_text() == "hi"
    assert (await deck.conversation(chat)).folder == str(moved)
    await deck.say("still there?")


@pytest.mark.parametrize(("code", "folder"), [("OWN_FOLDER", "home/worktrees"), ("FOLDER_TOO_BROAD", ".")])
async def test_our_own_data_never_becomes_a_repository(deck, code, folder):
    (path := deck.folder / folder).mkdir(exist_ok=True)
    with refused(code):
        await deck.call(AddProject(source=str(path), initialise=True))
    assert not (path / ".git").exists()
