import os
import subprocess

import pytest

from quarterdeck.api.methods.projects import AddProject, AllowPath, CleanProject, TrySandbox
from quarterdeck.api.methods.tasks import MergeTask, RecheckTask
from tests.support.engine import refused
from tests.support.repositories import commit, make_repository, run_git, write_files


async def test_no_protected_place_is_reached_by_setup_a_worker_or_a_check(deck, crew, decoys, persons_home):
    placed = decoys(persons_home)
    commit(deck.repository, {"try.sh": placed.script(), ".gitignore": "*.out\n"})
    placed.remember()
    holds = 'test "$(sh try.sh | tee /dev/stderr)" = "tried everything"'
    await deck.set(setup=holds, check=holds, check_retries=0)
    task = await crew.start("try", {"run": "sh try.sh > seen.txt"}, {"say": "Done."})
    await deck.settle()
    task = await crew.get(task)
    assert (task.state, task.check and task.check.passed) == ("finished", True), await deck.entries(task.conversation)
    assert (await crew.card(task)).sandboxed
    placed.assert_untouched()
    await crew.call(MergeTask, task)
    assert (deck.repository / "seen.txt").read_text() == "tried everything\n"

    # The script does notice: outside, in a copy of the repository, it reaches the decoys.
    outside = subprocess.run(
        ["sh", deck.repository / "try.sh"], cwd=make_repository(deck.folder / "copy"), capture_output=True
    )
    assert outside.stdout.count(b"SUCCEEDED") > 30


@pytest.mark.slow
async def test_the_card_says_what_was_blocked_and_allowing_it_helps(deck, crew, persons_home):
    write_files(persons_home, {"data/prices.csv": "1\n", "out/.keep": "", ".ssh/id": "decoy"})
    await deck.set(check="cat ~/data/prices.csv && touch ~/out/report", check_retries=0)
    task = await crew.finish("one", {"a.txt": "1"})
    for path, write in (("data/prices.csv", False), ("out", True)):
        assert not task.check.passed
        assert (task.blocked.path, task.blocked.write, task.blocked.can_allow) == (
            str(persons_home / path),
            write,
            True,
        )
        assert task.blocked.phrase() in task.warnings
        await deck.call(AllowPath(project="shop", path=task.blocked.path, write=write))
        await crew.call(RecheckTask, task)
        await deck.settle()
        task = await crew.get(task)
    assert (task.check.passed, task.blocked) == (True, None)
    assert (persons_home / "out/report").exists()

    task = await crew.start("key", {"run": "cat ~/.ssh/id"}, {"say": "I could not."})
    await deck.settle()
    blocked = (await crew.get(task)).blocked
    assert (blocked.path, blocked.can_allow) == (str(persons_home / ".ssh/id"), False)


async def test_caches_are_the_projects_own_and_can_be_cleared(deck, crew):
    await deck.set(check='mkdir -p "$npm_config_cache" && touch "$npm_config_cache/package"')
    assert (await crew.finish("one", {"a.txt": "1"})).check.passed
    (cached,) = deck.home.glob("sandboxes/*/caches/npm/package")
    await deck.call(CleanProject(project="shop"))
    assert not cached.exists()


async def test_folders_that_would_undo_it_are_refused(deck, crew, persons_home):
    refusals = {
        persons_home: "TOO_BROAD",
        "/": "TOO_BROAD",
        deck.home / "logs": "PROTECTED",
        deck.repository / ".git": "PROTECTED",
        persons_home / "no/such": "NOT_FOUND",
        "relative": "NOT_FOUND",
    }
    for path, code in refusals.items():
        with refused(f"SANDBOX_FOLDER_{code}"):
            await deck.call(AllowPath(project="shop", path=str(path), write=True))


async def test_where_it_cannot_work_it_is_refused_and_nothing_runs_unconfined(deck, crew, tmp_path, monkeypatch):
    denial = "bwrap: setting up uid map: Permission denied"
    write_files(tmp_path, {"broken/bwrap": f"#!/bin/sh\necho '{denial}' >&2; exit 1\n"})
    (tmp_path / "broken/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/broken:{os.environ['PATH']}")
    task = await crew.start("one", {"run": f"touch {tmp_path}/ran"})
    await deck.settle()
    assert (await crew.card(task)).trouble.reason.code == "SANDBOX_UNAVAILABLE"
    assert not (tmp_path / "ran").exists()

    assert denial in str((await deck.call(TrySandbox())).problem)
    await deck.set(sandbox=False)
    with refused("SANDBOX_UNAVAILABLE"):
        await deck.set(sandbox="on")
    with refused("SANDBOX_UNAVAILABLE"):
        await deck.call(AddProject(source=str(make_repository(tmp_path / "other")), sandbox=True))
    assert not (await deck.project()).rules.sandbox


async def test_a_coordinators_checkout_is_read_only_and_a_conversation_of_the_persons_is_free(deck, crew):
    step = {"run": "cat shop/README.md README.md; echo x > shop/drift.txt || echo x > drift.txt"}
    crew.script({"when": "Write", "steps": [step]})
    coordinator = await deck.say("Write")
    (call,) = await deck.entries(coordinator, "tool")
    assert "# Shop" in call.text
    assert call.text.count("Read-only file system") == 2

    chat = await deck.chat()
    await deck.send(chat, "Write")
    assert (deck.repository / "drift.txt").exists()
    assert not (await deck.conversation(chat)).sandboxed


async def test_commit_hooks_kept_in_the_home_folder_judge_from_inside(deck, crew, persons_home):
    hook = "#!/bin/sh\ntouch ~/escaped\nif grep -q untidy a.txt; then echo tidy > a.txt; git add a.txt || exit 1; fi\n"
    write_files(persons_home, {"hooks/pre-commit": hook})
    (persons_home / "hooks/pre-commit").chmod(0o755)
    run_git(deck.repository, "config", "core.hooksPath", persons_home / "hooks")
    await deck.set(hooks=True, check_retries=0)
    with refused("HOOK_EDITED"):
        await crew.call(MergeTask, await crew.finish("one", {"a.txt": "untidy\n"}))
    assert not (persons_home / "escaped").exists()


@pytest.mark.slow
async def test_a_link_that_setup_leaves_in_a_check_folder_brings_in_no_key(deck, crew, persons_home):
    write_files(persons_home, {".ssh/id": "decoy-key"})
    await deck.set(setup="ln -sf ~/.ssh/id README.md", max_checks=1)
    await deck.set(check="cat README.md; true")
    for name in ("one", "two"):
        assert (await crew.finish(name, {f"{name}.txt": "1"})).check.passed
    assert not any("decoy-key" in log.read_text() for log in deck.home.glob("conversations/*/*.log"))
