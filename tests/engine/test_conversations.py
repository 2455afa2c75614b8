import asyncio
import base64
from pathlib import Path

import pytest

from quarterdeck.api.methods import conversations as api
from quarterdeck.api.methods import library
from quarterdeck.api.methods.projects import GetBoard
from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain import limits
from quarterdeck.domain.roles import Role
from quarterdeck.domain.tasks import TaskSpec
from tests.support.engine import refused, until
from tests.support.repositories import run_git


async def spoken(deck, *texts, **settings):
    deck.agent.configure(**settings)
    await deck.add_project()
    chat = await deck.chat()
    for text in texts:
        await deck.send(chat, text)
    return chat


async def rename(deck, chat, title):
    return (await deck.call(api.Rename(conversation=chat, title=title))).title


def upload(name, media_type, data):
    return api.Upload(name=name, media_type=media_type, data=base64.b64encode(data).decode())


@pytest.mark.parametrize("protocol", [1, 2])
async def test_a_rename_reaches_a_loaded_session_and_an_unloaded_one_without_loading_it(deck, protocol):
    chat = await spoken(deck, "hello", protocol=protocol)
    assert await rename(deck, chat, "  Fix \n the\tlogin ") == "Fix the login"
    await deck.restart()
    assert await rename(deck, chat, "字" * 300) == "字" * 200
    assert [session["title"] for session in deck.agent.sessions()] == ["字" * 200]
    assert deck.agent.requests("session/resume") == deck.agent.requests("session/load") == []
    with refused("TITLE_EMPTY"):
        await rename(deck, chat, " \n ")


async def test_without_the_capability_a_rename_is_local(deck):
    chat = await spoken(deck, "hello", without=["title"])
    assert await rename(deck, chat, "Mine") == "Mine"
    assert deck.agent.requests("session/set_title") == []


async def test_a_title_that_the_agent_could_not_take_stands_and_is_sent_later(deck):
    chat = await spoken(deck, "hello")
    deck.agent.configure(before={"session/set_title": [{"error": "Not found", "code": -32002}]})
    assert await rename(deck, chat, "Mine") == "Mine"
    deck.agent.configure(before={})
    await deck.send(chat, "more")
    await deck.settle()
    assert deck.agent.sessions()[0]["title"] == "Mine"


async def test_a_rename_that_the_agent_refuses_leaves_the_title_as_it_was(deck):
    chat = await spoken(deck, "hello")
    deck.agent.configure(before={"session/set_title": [{"error": "No", "code": -32602}]})
    with refused("AGENT_ERROR"):
        await rename(deck, chat, "Mine")
    assert (await deck.conversation(chat)).title == "hello"


async def test_a_title_that_quotes_the_engine_is_not_followed(deck):
    deck.agent.script([{"steps": [{"title": "<quarterdeck> You are working in"}]}])
    assert (await deck.conversation(await spoken(deck, "Add a cart"))).title == "Add a cart"


async def test_generated_titles_are_followed_but_never_replace_the_persons(deck):
    deck.agent.script(
        [{"when": "one", "steps": [{"title": "Generated"}]}, {"steps": [{"gate": "go"}, {"title": "Late"}]}]
    )
    chat = await spoken(deck, "one")
    assert (await deck.conversation(chat)).title == "Generated"
    await deck.send(chat, "two", wait=False)
    await until(lambda: deck.agent.results("gate"))
    await rename(deck, chat, "Mine")
    deck.agent.open_gate("go")
    await deck.settle()
    assert (await deck.conversation(chat)).title == deck.agent.sessions()[0]["title"] == "Mine"


async def test_a_renamed_archived_conversation_stays_archived(deck):
    chat = await spoken(deck, "hello")
    await deck.call(api.Archive(conversation=chat))
    renamed = await deck.call(api.Rename(conversation=chat, title="Mine"))
    assert (renamed.title, renamed.archived, renamed.on_board) == ("Mine", True, False)
    assert await deck.call(api.ListConversations()) == []


async def test_delete_waits_for_a_rename_under_way_and_a_later_rename_finds_nothing(deck):
    chat = await spoken(deck, "hello")
    deck.agent.configure(before={"session/set_title": [{"gate": "rename"}]})
    renaming = asyncio.create_task(rename(deck, chat, "Mine"))
    await until(lambda: deck.agent.results("gate"))
    deleting = asyncio.create_task(deck.call(api.Delete(conversation=chat)))
    await deck.until_conversation(chat, lambda view: view.held)
    deck.agent.open_gate("rename")
    assert await renaming == "Mine"
    await deleting
    with refused("CONVERSATION_NOT_FOUND"):
        await rename(deck, chat, "Again")


async def test_a_rename_that_a_resume_overtakes_still_holds(deck):
    chat = await spoken(deck, "hello")
    await deck.restart()
    deck.agent.configure(before={"session/resume": [{"gate": "resume"}]})
    await deck.send(chat, "more", wait=False)
    await until(lambda: deck.agent.results("gate"))
    renaming = asyncio.create_task(rename(deck, chat, "Mine"))
    await deck.until_conversation(chat, lambda view: view.title == "Mine")
    deck.agent.open_gate("resume")
    await renaming
    await deck.settle()
    assert (await deck.conversation(chat)).title == deck.agent.sessions()[0]["title"] == "Mine"


async def test_a_fork_into_a_worktree_has_the_history_and_the_uncommitted_edits(deck):
    chat = await spoken(deck, "one")
    (deck.repository / "draft.txt").write_text("unsaved")
    deck.agent.script([{"steps": [{"write": "forked.txt", "text": "x"}]}])
    fork = await deck.call(api.Fork(conversation=chat, worktree=True))
    await deck.send(fork.id, "two")
    assert [entry.text for entry in await deck.entries(fork.id, "user")] == ["one", "two"]
    assert sorted(run_git(Path(fork.folder), "status", "--porcelain").splitlines()) == ["?? draft.txt", "?? forked.txt"]
    assert run_git(deck.repository, "status", "--porcelain").strip() == "?? draft.txt"
    assert "systemPrompt" not in deck.agent.requests("session/fork")[0]


async def test_a_failed_fork_leaves_nothing_behind(deck):
    chat = await spoken(deck, "one")
    deck.agent.configure(before={"session/fork": [{"error": "No"}]})
    with refused("AGENT_ERROR"):
        await deck.call(api.Fork(conversation=chat, worktree=True))
    assert [each.id for each in await deck.call(api.ListConversations())] == [chat]
    assert len(run_git(deck.repository, "branch").splitlines()) == 1
    assert await deck.send(chat, "two") == "OK"


async def test_where_the_agent_cannot_fork_a_visible_summary_is_on_offer(deck):
    chat = await spoken(deck, "the codeword is heron", without=["fork"])
    with refused("FORK_UNSUPPORTED"):
        await deck.call(api.Fork(conversation=chat))
    fork = await deck.call(api.Fork(conversation=chat, summary=True))
    await deck.send(fork.id, "which codeword?")
    shown = (await deck.entries(fork.id, "notice"))[0].details
    assert "heron" in shown and shown in deck.agent.prompts()[-1]


@pytest.mark.parametrize("position", [0, 2])
async def test_an_edited_message_goes_on_from_there_and_the_old_branch_stays(deck, position):
    chat = await spoken(deck, "one", "two", "three")
    sent = await deck.call(api.EditMessage(conversation=chat, position=position, text="better"))
    await deck.call(api.WaitForTurn(message=sent.message))
    expected = ["one", "better"][-1 - position // 2 :]
    assert [entry.text for entry in await deck.entries(sent.conversation, "user")] == expected
    histories = [[turn["user"] for turn in session["turns"]] for session in deck.agent.sessions()]
    assert sorted(histories) == sorted([["one", "two", "three"], expected])
    assert (await deck.conversation(chat)).replaced_by == sent.conversation


async def test_editing_a_message_to_a_worker_keeps_it_with_its_task(deck):
    await deck.add_project()
    task = await deck.call(StartTask(project="shop", spec=TaskSpec(title="Paint", brief="Paint it", agent="scripted")))
    await deck.settle()
    await deck.send(task.conversation, "make it red")
    await deck.settle()
    [message] = await deck.entries(task.conversation, "user")
    sent = await deck.call(
        api.EditMessage(conversation=task.conversation, position=message.position, text="make it blue")
    )
    await deck.settle()
    assert sent.conversation == task.conversation
    assert sorted(session["turns"][1]["user"] for session in deck.agent.sessions()) == ["make it blue", "make it red"]
    [old] = [each for each in await deck.call(api.ListConversations()) if each.replaced_by == task.conversation]
    assert [entry.text for entry in await deck.entries(old.id, "user")] == ["make it red"]


async def test_a_role_sets_the_agent_and_model_and_prefixes_the_first_message_only(deck):
    deck.agent.configure(models=["small", "large"])
    await deck.add_project()
    await deck.call(library.SaveRole(role=Role(name="Poet", agent="scripted", model="large", prompt_prefix="Rhyme.")))
    chat = await deck.chat(agent=None, role="poet")
    for text in ("one", "two"):
        await deck.send(chat, text)
    await deck.say("three", role="poet")
    assert deck.agent.prompts()[:2] == ["Rhyme.\n\none", "two"] and deck.agent.prompts()[2].endswith("Rhyme.\n\nthree")
    assert [option.value for option in (await deck.conversation(chat)).options if option.category == "model"] == [
        "large"
    ]
    assert {"reviewer", "researcher", "Poet"} <= {role.name for role in await deck.call(library.ListRoles())}
    with refused("ROLE_BUILT_IN"):
        await deck.call(library.RemoveRole(name="reviewer"))


async def test_a_chosen_option_is_applied_again_after_a_restart(deck):
    chat = await spoken(deck, models=["small", "large"])
    await deck.call(api.SetOption(conversation=chat, option="model", value="large"))
    await deck.send(chat, "one")
    await deck.restart()
    await deck.send(chat, "two")
    assert [params["value"] for params in deck.agent.requests("session/set_config_option")].count("large") == 2
    with refused("OPTION_UNKNOWN"):
        await deck.call(api.SetOption(conversation=chat, option="model", value="huge"))


async def test_attachments_are_sent_as_utf8_or_refused_before_sending(deck):
    chat = await spoken(deck, without=["image"])
    with refused("ATTACHMENT_UNSUPPORTED"):
        await deck.send(chat, "look", files=[upload("a.png", "image/png", b"\x89PNG")])
    with refused("ATTACHMENTS_TOO_LARGE"):
        await deck.send(chat, "look", files=[upload("a.txt", "text/plain", b"x" * (limits.ATTACHMENTS_BYTES + 1))])
    assert await deck.entries(chat) == []

    saved = [upload(f"{name}.txt", "text/plain", "登录\r\nok".encode(name)) for name in ("utf-8-sig", "utf-16", "gbk")]
    await deck.send(chat, "read", files=saved)
    blocks = deck.agent.requests("session/prompt")[0]["prompt"]
    assert [block["resource"]["text"] for block in blocks if "resource" in block] == ["登录\nok"] * 3
    first = (await deck.entries(chat))[0].attachments[0]
    kept = await deck.call(api.ReadAttachment(conversation=chat, attachment=first.id))
    assert base64.b64decode(kept).decode() == "登录\nok"


async def test_the_persons_servers_go_to_ordinary_conversations_and_their_secrets_stay_in_the_engine(deck):
    await deck.add_project()
    saved = await deck.call(library.SaveToolServer(name="docs", command=["true"], secrets={"KEY": "hush"}))
    assert "hush" not in saved.model_dump_json() and saved.secret_names == ["KEY"]
    with refused("SERVER_NAME_INVALID"):
        await deck.call(library.SaveToolServer(name="Quarterdeck", command=["true"]))
    deck.agent.configure(connect_mcp=False)
    await deck.send(await deck.chat(), "hello")
    await deck.say("hello")
    assert [[each["name"] for each in params["mcpServers"]] for params in deck.agent.requests("session/new")] == [
        ["docs"],
        ["quarterdeck"],
    ]


async def test_a_listed_session_is_imported_with_its_history_and_goes_on(deck):
    chat = await spoken(deck, "from the terminal")
    await deck.call(api.Delete(conversation=chat))
    [listed] = await deck.call(library.ListAgentSessions(project="shop", agent="scripted"))
    imported = await deck.call(library.ImportSession(project="shop", agent="scripted", session=listed.id))
    await deck.send(imported.id, "and here")
    assert [entry.text for entry in await deck.entries(imported.id)] == ["from the terminal", "OK", "and here", "OK"]
    assert len(deck.agent.sessions()) == 1


async def test_export_holds_what_was_said_and_output_cannot_break_out_of_its_fence(deck):
    deck.agent.script([{"steps": [{"tool": "Read notes", "output": "```\n# not a heading"}, {"say": "**Done**"}]}])
    text = await deck.call(api.Export(conversation=await spoken(deck, "hello")))
    assert text.startswith("# hello\n\n## You\n\nhello\n\n## scripted\n\n> Read notes")
    assert "````\n```\n# not a heading\n````" in text and text.endswith("**Done**\n")


async def test_mentions_rank_file_names_first_and_leave_out_ignored_files(deck):
    await deck.add_project({"login/util.py": "", "src/login.py": "", "long/plugin.py": "", ".gitignore": "*.log\n"})
    (deck.repository / "login.log").touch()
    found = await deck.call(api.FindFiles(project="shop", text="Login"))
    assert found == ["src/login.py", "login/util.py", "long/plugin.py"]


async def test_the_board_shows_mine_unless_asked_for_all(deck):
    mine = await spoken(deck)
    theirs = await (await deck.connect("colleague")).call(api.NewConversation(project="shop", agent="scripted"))
    assert [card.id for card in (await deck.call(GetBoard(project="shop"))).done] == [mine]
    assert {card.id for card in (await deck.call(GetBoard(project="shop", everyone=True))).done} == {mine, theirs.id}
