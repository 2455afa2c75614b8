"""What a landing holds, what it says, and what the repository's hooks make of it."""

import pytest

from quarterdeck.api.methods.tasks import GetDiff, MergeTask, RevertTask
from quarterdeck.engine.merging import reverting
from tests.support.engine import refused
from tests.support.repositories import commit, run_git
from tests.support.tasks import rule, writes

CONVENTIONAL = (
    """grep -q '^feat: ' "$1" || { echo "Begin with feat:"; exit 1; }; printf '\\nChange-Id: I1\\n' >>"$1" """
)


def install_hook(deck, name, script):
    hook = deck.repository / ".githooks" / name
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)
    run_git(deck.repository, "config", "--unset", "core.hooksPath", check=False)
    commit(deck.repository, {}, "Add a hook")
    run_git(deck.repository, "config", "core.hooksPath", ".githooks")


def drafts(message):
    return {"say": f"Done.\n\n```commit\n{message}\n```"}


def last_message(deck):
    return run_git(deck.repository, "log", "-1", "--format=%B").strip()


async def test_a_commit_that_the_person_dropped_does_not_return_and_their_message_wins(deck, crew):
    await deck.add_project()
    commit(deck.repository, {"conf.py": "host = 1\n", "dump.sql": "customers\n"})
    task = await crew.start("Work", *writes({"a.txt": "1"}), drafts("Add a"))
    await deck.settle()
    run_git(deck.repository, "rm", "dump.sql")
    run_git(deck.repository, "commit", "--amend", "-m", "Without the dump")
    before = run_git(deck.repository, "rev-parse", "main")
    assert (await crew.get(task)).commit_message == "Add a"
    assert [file.path for file in (await crew.call(GetDiff, task)).files] == ["a.txt"]
    with refused("MESSAGE_EMPTY"):
        await crew.call(MergeTask, task, message=" \n")
    await crew.call(MergeTask, task, message="Mine\r\n\r\nBecause.\r\n")
    assert run_git(deck.repository, "diff", "--name-only", before, "main") == "a.txt"
    assert "customers" not in run_git(deck.repository, "log", "--patch", "main")
    assert last_message(deck) == "Mine\n\nBecause."


async def test_the_persons_pre_commit_hook_judges_the_staged_change_and_its_edits_never_land_unseen(deck, crew):
    await deck.add_project(hooks=True)
    script = """git diff --cached | grep -q '^+debug' && { echo "No debug lines"; exit 1; }
    sed -i.old 's/untidy/tidy/' a.txt; git add a.txt"""
    install_hook(deck, "pre-commit", script)
    task = await crew.finish("Work", {"a.txt": "debug\n", ".githooks/pre-commit": "#!/bin/sh\n"})
    crew.script(
        rule("No debug lines", *writes({"a.txt": "untidy\n"}), times=1),
        rule("makes these edits", *writes({"a.txt": "tidy\n"})),
    )
    for code in ("HOOK_REFUSED", "HOOK_EDITED"):
        with refused(code):
            await crew.call(MergeTask, task)
        await deck.settle()
        assert not (deck.repository / "a.txt").exists()
    assert "-untidy\n+tidy" in (await crew.told(task))[-1]
    await crew.call(MergeTask, task)
    assert (deck.repository / "a.txt").read_text() == "tidy\n"
    assert run_git(deck.repository, "status", "--porcelain") == ""


@pytest.mark.slow
async def test_a_refused_message_goes_back_to_whoever_wrote_it(deck, crew):
    await deck.add_project(hooks=True)
    install_hook(deck, "commit-msg", CONVENTIONAL)
    own_commit = "git add -A && git -c user.name=W -c user.email=w@example.com commit --no-verify -m wip"
    first = await crew.start(
        "First", *writes({"a.txt": "a"}), {"run": own_commit}, *writes({"b.txt": ""}), drafts("Bad")
    )
    second = await crew.finish("Second", {"c.txt": ""})
    crew.script(rule("Begin with feat:", drafts("feat: add a")))
    with refused("HOOK_REFUSED"):
        await crew.call(MergeTask, first)
    await deck.settle()
    await crew.call(MergeTask, first)
    assert run_git(deck.repository, "log", "-2", "--topo-order", "--format=%s").splitlines() == ["feat: add a"] * 2
    assert "wip" not in run_git(deck.repository, "log", "--format=%s")
    assert last_message(deck) == "feat: add a\n\nChange-Id: I1"

    with refused("MESSAGE_REFUSED") as caught:
        await crew.call(MergeTask, second, message="Mine")
    assert (caught.value.params["output"], len(await crew.told(second))) == ("Begin with feat:", 1)
    await deck.set(hooks=False)
    await crew.call(MergeTask, second)
    assert last_message(deck) == "Mine"


async def test_a_revert_that_the_engine_did_not_live_to_record_is_finished_by_the_next(deck, crew, monkeypatch):
    await deck.add_project()
    task = await crew.finish("Work", {"a.txt": "a"})
    await crew.call(MergeTask, task)

    async def die(*_):
        raise reverting.KnownError("repos.GIT_MISSING")

    with monkeypatch.context() as patch, refused("GIT_MISSING"):
        patch.setattr(reverting, "_record", die)
        await crew.call(RevertTask, task)
    await deck.restart()
    await deck.settle()
    assert ((await crew.card(task)).reason.code, (deck.repository / "a.txt").exists()) == ("reverted", False)
