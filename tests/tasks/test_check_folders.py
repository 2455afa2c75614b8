import asyncio
import errno
import os
import sys
import urllib.request
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from quarterdeck.api.methods.projects import CleanProject, GetDiskUse, RemoveProject
from quarterdeck.api.methods.tasks import MergeTask, RecheckTask, TryTask
from quarterdeck.engine.check_folders.service import CheckFolders
from quarterdeck.engine.check_folders.slots import Slots
from quarterdeck.engine.tasks.context import load_context
from tests.support.engine import refused, until
from tests.support.repositories import commit, run_git, write_files
from tests.support.tasks import rule, writes


@pytest.fixture
def runs(tmp_path):
    """A file to which commands add a word each time they run."""
    (tmp_path / "runs").touch()
    return tmp_path / "runs"


def page(url):
    with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return answer.read()
    return None


async def checker(deck, task):
    folders: CheckFolders = deck.engine.tasks._parts.folders
    context = await load_context(deck.engine.store, task.conversation)
    return lambda commit, **options: folders.check(context, commit, **options)


async def test_a_merge_goes_before_waiting_checks_and_a_waiter_may_give_up():
    slots = Slots()
    order = []

    async def run(priority):
        async with slots.take(priority):
            order.append(priority)

    async with slots.take("task"):
        waiting = [asyncio.create_task(run(each)) for each in ("background", "task", "task", "merge")]
        await asyncio.sleep(0)
        waiting.pop(1).cancel()
        assert not order
    await asyncio.gather(*waiting)
    assert order == ["merge", "task", "background"]


async def test_any_commit_is_checked_once_with_the_included_files(deck, crew, runs):
    await deck.add_project({".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    task = await crew.finish("Work", {"a.txt": "a"})
    write_files(deck.repository, {".env": "first"})
    await deck.set(check=f'echo "$QUARTERDECK_TASK $(cat .env) $PORT $QUARTERDECK_PORTS" >> {runs}')
    check = await checker(deck, task)

    await asyncio.gather(check("main"), check("main"))
    assert (await check(commit(deck.repository, {}, "The same tree"))).remembered
    name, included, port, ports = runs.read_text().split()
    assert (name, included, ports) == ("T1", "first", f"{int(port) - 5}-{int(port) + 4}")

    assert not (await check("main", force=True)).remembered
    write_files(deck.repository, {".env": "second"})
    await check("main")
    assert runs.read_text().split()[-3] == "second"


async def test_a_spoilt_cache_fails_nobody_and_a_stale_build_passes_nobody(deck, crew):
    await deck.add_project({"check.sh": "mkdir .mypy_cache dist; touch .mypy_cache/spoilt dist/app.js"})
    task = await crew.finish("Work", {"a.txt": "a"})
    await deck.set(check="sh check.sh")
    check = await checker(deck, task)
    first = run_git(deck.repository, "rev-parse", "main")
    assert (await check(first)).passed
    result = await check(commit(deck.repository, {"check.sh": "test ! -e .mypy_cache/spoilt"}))
    assert result.passed
    assert not result.flaked
    assert (await check(first, force=True)).passed
    assert not (await check(commit(deck.repository, {"check.sh": "test -e dist/app.js"}))).passed


@pytest.mark.slow
async def test_try_it_follows_the_candidate_and_cleaning_spares_only_its_folder(deck, crew):
    await deck.add_project({".gitignore": "*.local\n"})
    task = await crew.finish("Work", {"page.txt": "first", "notes.local": "ignored"})
    await deck.set(setup="exit 3", run=f"{sys.executable} -S -m http.server --bind 127.0.0.1 $PORT", check="true")
    with refused("SETUP_FAILED"):
        await crew.call(TryTask, task)
    await deck.set(setup="echo made > made.txt")
    url = (await crew.call(TryTask, task)).preview_url.rstrip("/")
    assert [page(f"{url}/{name}") for name in ("page.txt", "made.txt", "notes.local")] == [b"first", b"made\n", None]

    crew.script(rule("Again", *writes({"page.txt": "second"})))
    await deck.send(task.conversation, "Again")
    await until(lambda: page(f"{url}/page.txt") == b"second")
    await deck.settle()
    await (await checker(deck, task))("main")
    before = await deck.call(GetDiskUse(project="shop"))
    after = await deck.call(CleanProject(project="shop"))
    assert (before.folders, after.folders, after.in_use) == (2, 1, 1)
    assert after.freed_bytes == before.bytes - after.bytes > 0
    assert page(f"{url}/page.txt") == b"second"

    Path(task.worktree, "notes.local").unlink()
    await deck.call(RemoveProject(project="shop"))
    assert not list((deck.home / "checks").iterdir())
    assert "checks" not in run_git(deck.repository, "worktree", "list").replace(str(deck.home.parent), "")


async def test_an_ignored_file_cannot_pass_a_check_and_what_a_check_writes_is_not_work(deck, crew):
    files = {".gitignore": "lib/\n", "app.sh": "true\n", "notes.txt": "a\n"}
    await deck.add_project(files, check="echo formatted > notes.txt; sh app.sh", auto_merge=True, check_retries=0)
    task = await crew.finish("Work", {"lib/util.sh": "X=2\n", "app.sh": ". ./lib/util.sh\n"})
    assert not task.check.passed
    assert "tasks.check_wrote" in [warning.key for warning in task.warnings]
    assert Path(task.worktree, "notes.txt").read_text() == "a\n"
    assert (deck.repository / "app.sh").read_text() == "true\n"


@pytest.mark.slow
async def test_tasks_share_max_checks_folders_and_only_recheck_runs_a_tree_again(deck, crew, runs, tmp_path):
    check = f"mkdir {tmp_path}/alone && echo check >> {runs} && sleep 0.1 && rmdir {tmp_path}/alone"
    await deck.add_project(setup=f"echo setup >> {runs}", check=check, max_checks=1)
    tasks = [await crew.start(f"Work {name}", *writes({f"{name}.txt": name})) for name in "abc"]
    await deck.settle()
    await deck.send(tasks[0].conversation, "Only a question")
    await deck.settle()
    assert all([(await crew.get(task)).check.passed for task in tasks])
    assert Counter(runs.read_text().split()) == {"setup": 3 + 1, "check": 1 + 3 + 1}  # base, tasks, together

    await crew.call(RecheckTask, tasks[0])
    await deck.settle()
    assert Counter(runs.read_text().split()) == {"setup": 3 + 1, "check": 6}


async def test_files_that_cannot_be_deleted_stop_no_check_and_no_merge(deck, crew, monkeypatch):
    """Stands in for another user's files, which only root can make."""
    unlink = os.unlink

    def refusing(path, **options):
        if os.path.basename(path) == "foreign.o":
            raise PermissionError(errno.EACCES, "Permission denied", path)
        unlink(path, **options)

    await deck.add_project({".gitignore": "build/\n"}, check="mkdir build && touch build/foreign.o")
    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", refusing)
        task = await crew.finish("Work", {"a.txt": "a"})
        commit(deck.repository, {"b.txt": "the base moves"})
        await crew.call(MergeTask, task)
        assert (deck.repository / "a.txt").exists()
        await deck.settle()
        assert len((await deck.call(CleanProject(project="shop"))).undeletable) == 3
    use = await deck.call(CleanProject(project="shop"))
    assert (use.undeletable, use.folders, use.bytes) == ([], 0, 0)
