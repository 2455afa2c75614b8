from pathlib import Path

import pytest

from quarterdeck.api.methods.conversations import Stop
from quarterdeck.api.methods.requests import Answer, Inbox
from quarterdeck.api.methods.tasks import CancelTask, GetDiff, GetTaskDetails, MergeTask, ReadLog, ResumeTask
from quarterdeck.system.processes import identify, is_running
from tests.support.engine import refused
from tests.support.repositories import commit, make_repository, run_git, write_files
from tests.support.tasks import rule, tool_rule, writes


async def test_only_edits_inside_the_worktree_and_the_projects_commands_go_unasked(deck, crew):
    await deck.add_project(check="make test")
    await crew.start(
        "Work",
        {"ask": "Edit", "kind": "edit", "path": "a.txt"},
        {"ask": "Check", "command": "make test"},
        {"ask": "Check in a shell", "command": "/bin/bash -lc 'make test'"},
        {"run": f"ln -s '{deck.repository}' out"},
        {"client_write": "out/README.md", "text": "escaped"},
        {"ask": "Edit outside", "kind": "edit", "path": "out/README.md"},
        {"ask": "Check and more", "command": "make test && make deploy"},
    )
    for title in ("Edit outside", "Check and more"):
        await deck.settle()
        (request,) = await deck.call(Inbox())
        assert request.title == title
        await deck.call(Answer(request=request.id, option="reject"))
    assert deck.agent.results("ask")[:3] == ["allow"] * 3
    assert (deck.repository / "README.md").read_text() == "# Shop\n"


async def test_edits_in_the_persons_checkout_or_in_a_submodule_are_shown_up(deck, crew):
    await deck.add_project()
    run_git(deck.repository, "submodule", "add", make_repository(deck.folder / "lib"), "lib")
    commit(deck.repository, {})
    write_files(deck.repository, {"mine.txt": "from before"})
    task = await crew.finish("Stray", {str(deck.repository / "README.md"): "stray", "lib/README.md": "inner"})
    assert (task.state, task.evidence.files) == ("finished", 0)
    assert [str(warning).rpartition(": ")[2] for warning in task.warnings] == ["README.md", "lib"]


async def test_cancel_ends_the_process_tree_and_keeps_the_work(deck, crew):
    await deck.add_project()
    await deck.say("Hello")
    task = await crew.start(
        "Long", *writes({"half.txt": "half"}), {"run": "sleep 600 >/dev/null 2>&1 & echo $!"}, {"gate": "never"}
    )
    await crew.at_gate("never")
    child = identify(int(deck.agent.results("run")[0]))
    assert [file.path for file in (await crew.call(GetDiff, task)).files] == ["half.txt"]
    task = await crew.call(CancelTask, task)
    assert (task.state, is_running(child)) == ("cancelled", False)
    assert run_git(deck.repository, "show", f"{task.branch}:half.txt") == "half"
    assert not (await deck.settle()).needs_you
    assert "The person cancelled" in (await crew.wakes())[0].text
    assert "CLOSED_BY_PERSON" in await crew.use_tool("message_task", task=task.id, text="Go on")
    with refused("NOT_FINISHED"):
        await crew.call(MergeTask, task)
    await crew.call(ResumeTask, task)
    await deck.settle()
    assert (await crew.call(MergeTask, task)).state == "merged"


async def test_a_stopped_worker_needs_the_person_and_a_task_cancelled_in_the_queue_keeps_its_brief(deck, crew):
    await deck.add_project(max_workers=1)
    running = await crew.start("Long", {"gate": "never"})
    queued = await crew.start("Later", *writes({"later.txt": ""}))
    await crew.at_gate("never")
    await crew.call(CancelTask, queued)
    await deck.call(Stop(conversation=running.conversation))
    assert [(card.task.id, card.task.state) for card in (await deck.settle()).needs_you] == [("T1", "interrupted")]
    await crew.call(ResumeTask, queued)
    await deck.settle()
    assert (await crew.get(queued)).evidence.files == 1


async def test_a_question_reaches_the_coordinator_once_and_the_person_if_it_goes_unanswered(deck, crew):
    await deck.add_project()
    await deck.say("Hello")
    crew.script(
        tool_rule("Which colour?", "message_task", task="T1", text="Blue it is"),
        rule("Blue it is", {"mcp": "ask_coordinator", "arguments": {"text": "Which size?"}}),
        rule("Large", {"say": "Large and blue."}),
    )
    ask = {"mcp": "ask_coordinator", "arguments": {"text": "Which colour?"}}
    task = await crew.start("Research", ask, {"mcp": "start_tasks", "arguments": {"tasks": []}})
    await deck.settle()
    (request,) = await deck.call(Inbox())
    assert (request.title, request.conversation) == ("Which size?", task.conversation)
    assert any(result.startswith("error") for result in deck.agent.results("mcp"))
    await deck.call(Answer(request=request.id, text="Large"))
    await deck.settle()
    assert [item.kind for wake in await crew.wakes() for item in wake.wake] == ["question", "question", "result"]
    assert await crew.use_tool("close_task", task="T1") == "T1 is accepted."


@pytest.mark.slow
async def test_running_tasks_that_touch_one_file_are_warned_of_once(deck, crew):
    await deck.add_project(setup="mkdir .venv && touch .venv/python made-by-setup")
    await deck.say("Hello")
    for name in ("one", "two"):
        await crew.start(name, *writes({"README.md": name}), {"gate": name})
        await crew.at_gate(name)
    await crew.start("three", *writes({"other.txt": ""}))
    await crew.until("T1", lambda task: task.warnings)
    assert [str(each) for each in (await crew.get("T2")).warnings] == ["T1 also changes README.md"]
    await crew.call(CancelTask, "T1")
    deck.agent.open_gate("two")
    await deck.settle()
    assert (await crew.get("T2")).warnings == []
    assert [item.kind for wake in await crew.wakes() for item in wake.wake].count("overlap") == 1
    assert "HAS_CHANGES" in await crew.use_tool("close_task", task="T2")


async def test_a_shared_changelog_wakes_nobody(deck, crew):
    await deck.add_project()
    await deck.say("Hello")
    for name in ("one", "two"):
        await crew.start(name, *writes({"CHANGES.rst": name}), {"gate": name})
        await crew.at_gate(name)
    await crew.start("three")
    await crew.until("T1", lambda task: task.warnings)
    for name in ("one", "two"):
        deck.agent.open_gate(name)
    await deck.settle()
    assert {item.kind for wake in await crew.wakes() for item in wake.wake} == {"result"}


async def test_a_failed_set_up_blocks_the_task_and_shows_its_output(deck, crew):
    await deck.add_project({".gitignore": ".env\n", ".worktreeinclude": ".env\n"}, setup="echo no such package; exit 1")
    write_files(deck.repository, {".env": "KEY=not-a-real-key\n"})
    task = await crew.finish("Work", {"a.txt": ""})
    assert (task.state, (await crew.card(task)).reason.code) == ("blocked", "SETUP_FAILED")
    assert (await deck.entries(task.conversation, "error"))[0].details == "no such package"
    assert not deck.agent.prompts()

    await deck.set(setup="echo $QUARTERDECK_PORTS > ports", check="cat .env ports && touch report.xml")
    await crew.call(ResumeTask, task)
    await deck.settle()
    ports = (await crew.call(GetTaskDetails, task)).ports
    own_ports = f"{ports[0]}-{ports[-1]}"
    assert Path((await crew.get(task)).worktree, "ports").read_text().strip() == own_ports
    key, folder_ports = (await crew.call(ReadLog, task)).split()
    assert key == "KEY=***"
    assert folder_ports != own_ports
    await deck.send(task.conversation, "Anything else?")
    await deck.settle()
    await crew.call(MergeTask, task)
    assert run_git(deck.repository, "diff", "--name-only", "main^", "main") == "a.txt"
    await deck.settle()
    assert not Path(task.worktree).exists()


async def test_a_check_that_hangs_is_ended_at_its_limit(deck, crew):
    await deck.add_project(check="sleep 600", check_minutes=0.002, check_retries=0)
    task = await crew.finish("Work", {"a.txt": ""})
    card = await crew.card(task)
    assert (task.check.timed_out, card.lane, card.reason.code) == (True, "needs_you", "CHECK_TIMED_OUT")


@pytest.mark.slow
async def test_a_message_need_not_wait_for_a_check_and_late_work_is_checked_too(deck, crew):
    await deck.add_project(check="test ! -e first.txt -o -e second.txt || sleep 600")
    task = await crew.start("Work", *writes({"first.txt": ""}))
    await crew.until(task, lambda task: task.step == "checking")
    late = {"late": [{"gate": "late"}, *writes({"third.txt": ""}), {"say": "The build is done."}]}
    crew.script(rule("One more", *writes({"second.txt": ""}), late))
    await deck.send(task.conversation, "One more thing")
    await deck.settle()
    assert (await crew.get(task)).evidence.files == 2
    deck.agent.open_gate("late")
    assert (await crew.until(task, lambda task: task.evidence.files == 3)).check.passed
