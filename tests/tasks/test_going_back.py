"""Reading a task's files and turns, going back in them, and making a task of a fork."""

from pathlib import Path

import pytest

from quarterdeck.api.methods.conversations import Fork, Stop
from quarterdeck.api.methods.task_files import (
    DiscardFile,
    ListTaskFiles,
    MakeTask,
    ReadConversationFile,
    ReadTaskFile,
    ReadTryOutput,
    RewindTask,
    SendTryInput,
    UndoGoingBack,
)
from quarterdeck.api.methods.tasks import GetDiff, MergeTask, TryTask
from quarterdeck.present.terminal_output import Style, coloured_runs
from tests.support.engine import refused, until
from tests.support.repositories import run_git
from tests.support.tasks import rule, writes

LONG = "".join(f"line {number}\n" for number in range(1, 41))


async def follow_up(crew, task, text, *steps):
    crew.script(rule(text, *steps, {"say": "Done."}))
    await crew.deck.send(task.conversation, text)
    await crew.deck.settle()


async def changed(crew, task, **scope):
    await crew.deck.settle()
    return [file.path for file in (await crew.call(GetDiff, task, **scope)).files]


@pytest.mark.slow
async def test_any_file_and_any_turn_can_be_read_and_bad_ones_are_refused(deck, crew):
    await deck.add_project({"long.txt": LONG, "docs/a b.md": "Unchanged\n"})
    task = await crew.finish("Edit", {"long.txt": LONG.replace("line 20", "twenty")})
    await follow_up(crew, task, "More", {"run": r"printf '\0\1\2' > logo.png; yes | head -c 5000000 > big.txt"})
    (Path(task.worktree) / "mine.txt").write_text("uncommitted\n")

    assert await changed(crew, task, turn=1) == ["long.txt"]
    assert await changed(crew, task, turn=2) == ["big.txt", "logo.png"]
    for context, lines in ((0, 0), (10, 20), (10**17, 39)):
        (file,) = (await crew.call(GetDiff, task, context=context, paths=["long.txt"])).files
        assert file.patch.count("\n line") == lines
    assert (await crew.call(ReadTaskFile, task, path="./docs/a b.md")).text == "Unchanged\n"
    assert (await crew.call(ReadTaskFile, task, path="mine.txt")).text == "uncommitted\n"
    assert {"docs/a b.md", "mine.txt"} <= set(await crew.call(ListTaskFiles, task))
    bad = {
        "../shop/long.txt": "PATH_NOT_RELATIVE",
        ".git": "NO_SUCH_FILE",
        "docs": "IS_A_FOLDER",
        "logo.png": "BINARY_FILE",
        "big.txt": "FILE_TOO_LARGE",
    }
    for path, code in bad.items():
        with refused(code):
            await crew.call(ReadTaskFile, task, path=path)
    for method in (GetDiff, RewindTask):
        with refused("NO_SUCH_TURN"):
            await crew.call(method, task, turn=3)


async def test_a_rewind_and_a_discard_are_undone_in_turn_and_the_worker_is_told(deck, crew):
    await deck.add_project({"old.txt": LONG})
    task = await crew.finish("Build", {"a.txt": "one\n"})
    second = "echo two > a.txt; mv old.txt new.txt; echo out > .gitignore; echo built > out"
    await follow_up(crew, task, "Second", {"run": second})
    folder = Path(task.worktree)
    (folder / "mine.txt").write_text("mine\n")

    with refused("FILE_NOT_CHANGED"):
        await crew.call(DiscardFile, task, path="*.txt")
    await crew.call(DiscardFile, task, path="new.txt")
    assert await changed(crew, task) == [".gitignore", "a.txt", "mine.txt"]
    await crew.call(RewindTask, task, turn=1)
    assert await changed(crew, task) == ["a.txt"]
    rewound = await crew.get(task)
    assert (rewound.evidence.commit, rewound.evidence.stale, rewound.findings) == (task.evidence.commit, False, [])
    assert (folder / "out").exists()

    (folder / "later.txt").write_text("later\n")
    await crew.call(UndoGoingBack, task)
    assert await changed(crew, task) == [".gitignore", "a.txt", "later.txt", "mine.txt"]
    await crew.call(UndoGoingBack, task)
    assert await changed(crew, task) == [".gitignore", "a.txt", "later.txt", "mine.txt", "new.txt"]
    with refused("NOTHING_TO_UNDO"):
        await crew.call(UndoGoingBack, task)

    await crew.call(RewindTask, task, turn=1)
    crew.script(rule("rewound your worktree to the end of turn 1", *writes({"told.txt": ""})))
    await deck.send(task.conversation, "Go on")
    assert await changed(crew, task, turn=3) == ["told.txt"]
    await crew.call(MergeTask, task)
    history = run_git((await deck.project()).path, "log", "--format=", "--name-only").split()
    assert not {"new.txt", "mine.txt"} & set(history)


@pytest.mark.slow
async def test_a_running_task_is_stopped_first_and_its_successor_follows_the_rewind(deck, crew):
    await deck.add_project()
    first = await crew.finish("First", {"a.txt": "one\n"})
    await follow_up(crew, first, "Again", *writes({"a.txt": "two\n"}))
    second = await crew.finish("Second", {"b.txt": ""}, after=[first.id])
    crew.script(rule("Slowly", *writes({"half.txt": ""}), {"gate": "never"}))
    await deck.send(first.conversation, "Slowly", wait=False)
    await crew.at_gate("never")
    with refused("STOP_FIRST"):
        await crew.call(RewindTask, first, turn=1)

    await deck.call(Stop(conversation=first.conversation))
    await crew.call(RewindTask, first, turn=1)
    assert await changed(crew, first) == ["a.txt"]
    assert (await crew.call(ReadTaskFile, second, path="a.txt")).text == "one\n"
    assert await changed(crew, second) == ["b.txt"]
    await crew.call(MergeTask, first)
    await follow_up(crew, first, "After", *writes({"c.txt": ""}))
    with refused("TURN_LANDED"):
        await crew.call(RewindTask, first, turn=2)


async def test_a_fork_becomes_a_task_without_the_edits_that_it_was_given(deck, crew, tmp_path):
    await deck.add_project({"long.txt": LONG})
    root = Path((await deck.project()).path)
    (root / "notes.txt").write_text("private\n")
    (tmp_path / "decoy.txt").write_text("outside\n")
    (root / "link.txt").symlink_to(tmp_path / "decoy.txt")
    chat = await deck.chat()
    assert (await deck.call(ReadConversationFile(conversation=chat, path="notes.txt"))).text == "private\n"
    with refused("NOT_IN_FOLDER"):
        await deck.call(ReadConversationFile(conversation=chat, path="link.txt"))
    with refused("NOT_IN_A_WORKTREE"):
        await deck.call(MakeTask(conversation=chat))
    fork = await deck.call(Fork(conversation=chat, worktree=True))
    crew.script(rule("Work", {"run": "echo work > work.txt; git add -A; git commit -qm Work; echo more >> long.txt"}))
    await deck.send(fork.id, "Work")

    task = await deck.call(MakeTask(conversation=fork.id))
    assert (task.conversation, task.branch) == (fork.id, fork.branch)
    assert await changed(crew, task) == ["long.txt", "work.txt"]
    await follow_up(crew, task, "One more", *writes({"last.txt": ""}))
    assert await changed(crew, task) == ["last.txt", "long.txt", "work.txt"]
    await crew.call(MergeTask, task)
    assert (root / "work.txt").exists()
    assert "notes.txt" not in run_git(root, "log", "--format=", "--name-only", "-m")


async def test_try_it_runs_on_a_terminal_and_takes_a_line(deck, crew):
    await deck.add_project()
    ask = "[ -t 1 ] && printf 'http://localhost:1234 Name? '; read name; "
    greet = r"""printf '\033[32mHi %s\033[0m\n' "$name"; read"""
    await deck.set(run=ask + greet)
    task = await crew.finish("Greet", {"a.txt": ""})
    with refused("NOT_READING_INPUT"):
        await crew.call(SendTryInput, task, text="early")
    await crew.call(TryTask, task)
    await crew.call(SendTryInput, task, text="Ada")

    async def greeted():
        return ("Hi Ada", Style("success")) in coloured_runs((await crew.call(ReadTryOutput, task)).text)

    await until(greeted)
    await crew.call(TryTask, task, running=False)
    assert not (await crew.call(ReadTryOutput, task)).running
