import sys
import urllib.request
from pathlib import Path

from quarterdeck.api.methods.projects import RemoveProject
from quarterdeck.api.methods.tasks import (
    ArchiveTask,
    AskForReview,
    GetDiff,
    GetTaskDetails,
    MarkViewed,
    MergeTask,
    SendReview,
    TryTask,
)
from quarterdeck.domain.diffs import LineComment
from tests.support.engine import refused
from tests.support.repositories import commit, run_git, write_files
from tests.support.tasks import rule, writes


async def test_comments_go_as_one_message_and_only_what_changed_since_needs_reading_again(deck, crew):
    await deck.add_project()
    task = await crew.finish("Work", {"a.txt": "one\n", "b.txt": "two\n"})
    for path in ("a.txt", "b.txt"):
        await crew.call(MarkViewed, task, path=path)
    commit(deck.repository, {"theirs.txt": ""})
    crew.script(
        rule(
            "Spell it out",
            {"run": "git -c user.name=W -c user.email=w@example.com merge main"},
            *writes({"a.txt": "uno\n"}),
        )
    )
    comments = [
        LineComment(path="b.txt", line=1, text="Fine"),
        LineComment(path="a.txt", line=1, quote="one", text="Spell it out"),
    ]
    await crew.call(SendReview, task, comments=comments, text="Nearly.")
    await deck.settle()
    assert (await crew.told(task))[1:] == ["Nearly.\n\n`a.txt:1`\n> one\n\nSpell it out\n\n`b.txt:1`\n\nFine"]
    assert {file.path: file.viewed for file in (await crew.call(GetDiff, task)).files} == {
        "a.txt": False,
        "b.txt": True,
    }
    (since,) = (await crew.call(GetDiff, task, since_review=True)).files
    assert "-one\n+uno" in since.patch


async def test_a_moved_base_marks_evidence_stale_and_nothing_else(deck, crew):
    await deck.add_project()
    await deck.say("Hello")
    task = await crew.finish("Work", {"a.txt": ""})
    assert not task.evidence.stale
    commit(deck.repository, {"b.txt": ""})
    assert (await crew.get(task)).evidence.stale
    await deck.settle()
    assert ((await crew.card(task)).lane, len(await crew.wakes())) == ("unread", 1)


async def test_another_agent_reviews_the_commit_and_its_findings_appear_beside_the_work(deck, crew):
    await deck.add_project()
    await deck.add_agent(
        "critic", [rule("Review the work of task T1", {"client_read": "a.txt"}, {"say": "Typo: ${result}"})]
    )
    task = await crew.finish("Work", {"a.txt": "teh"})
    review = await crew.call(AskForReview, task)
    await deck.settle()
    assert ((await crew.card(review)).agent, (await crew.get(review)).evidence.files) == ("critic", 0)
    assert (await deck.entries(task.conversation, "notice"))[-1].details == "Typo: teh"


async def test_try_it_serves_the_candidate_on_the_tasks_port(deck, crew):
    await deck.add_project()
    task = await crew.finish("Work", {"page.txt": "new page"})
    with refused("NO_RUN_COMMAND"):
        await crew.call(TryTask, task)
    await deck.set(run="echo no server here; exit 4")
    with refused("RUN_ENDED"):
        await crew.call(TryTask, task)
    await deck.set(run=f"{sys.executable} -S -m http.server --bind 127.0.0.1 $PORT")
    url = (await crew.call(TryTask, task)).preview_url
    assert f"localhost:{(await crew.call(GetTaskDetails, task)).ports[0]}" in url
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url.rstrip('/')}/page.txt") as page:
        assert page.read() == b"new page"
    assert (await crew.call(TryTask, task, running=False)).preview_url is None


async def test_archiving_saves_first_keeps_the_folder_in_any_doubt_and_can_be_undone(deck, crew):
    await deck.add_project({".gitignore": "*.local\n"})
    task = await crew.finish("Work", {"a.txt": "committed"})
    folder = Path(task.worktree)
    write_files(folder, {"a.txt": "edited", "new.txt": "untracked", "notes.local": "ignored"})

    refs = deck.repository / ".git/refs/quarterdeck/tasks"
    elsewhere = refs.rename(deck.folder / "refs")
    refs.touch()  # a file where the ref's folder should go
    with refused("GIT_FAILED"):
        await crew.call(ArchiveTask, task, discard_ignored=True)
    refs.unlink()
    elsewhere.rename(refs)
    with refused("IGNORED_FILES_AT_RISK") as caught:
        await crew.call(ArchiveTask, task)
    assert caught.value.params["files"] == "notes.local"
    assert run_git(deck.repository, "show", caught.value.params["ref"] + ":new.txt") == "untracked"
    assert (await crew.call(GetTaskDetails, task)).disk_bytes > 0
    assert (folder / "notes.local").exists()

    assert (await crew.call(ArchiveTask, task, discard_ignored=True)).worktree is None
    assert (folder.exists(), (await crew.card(task)).on_board) == (False, False)
    assert (await crew.call(ArchiveTask, task, archived=False)).state == "finished"
    assert run_git(folder, "status", "--porcelain").splitlines() == [" M a.txt", "?? new.txt"]

    write_files(folder, {"notes.local": "again"})
    await crew.call(MergeTask, task)
    await deck.settle()
    assert (deck.repository / "a.txt").read_text() == "edited"
    assert ([each.code for each in (await crew.get(task)).warnings], folder.exists()) == (["kept_ignored"], True)


async def test_removing_a_project_saves_its_work(deck, crew):
    await deck.add_project()
    task = await crew.finish("Work", {"a.txt": ""})
    write_files(task.worktree, {"half.txt": "half"})
    await deck.call(RemoveProject(project="shop"))
    assert run_git(deck.repository, "log", "--all", "--format=%s", "--", "half.txt") == "Saved from T1: Work"
    assert len(run_git(deck.repository, "worktree", "list").splitlines()) == 1
