import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from quarterdeck.api.methods.conversations import Send, WaitForTurn
from quarterdeck.api.methods.coordinators import Say
from quarterdeck.api.methods.projects import WaitForProject
from quarterdeck.api.methods.requests import Answer, Inbox
from quarterdeck.api.methods.tasks import ListTasks, MergeTask
from quarterdeck.demo import stage
from quarterdeck.system.platforms import own_command
from quarterdeck.text.i18n import tr, translate


@pytest.fixture
def start_demo(tmp_path):
    """Starts the command with no display and no terminal, and afterwards checks that it left nothing behind."""
    scratch = tmp_path / "临时 files"
    scratch.mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TMPDIR": str(scratch), "SHELL": "/bin/true"}

    def start(*arguments, **more):
        return subprocess.Popen(
            own_command(*arguments),
            env=environment | {"QUARTERDECK_HOME": str(tmp_path / "own")} | more,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    yield start
    assert list(scratch.iterdir()) == []
    assert not (tmp_path / "own").exists()
    everyone = psutil.process_iter(["environ", "cmdline"])
    assert [
        each.info["cmdline"] for each in everyone if (each.info["environ"] or {}).get("TMPDIR") == str(scratch)
    ] == []


@pytest.mark.slow
def test_with_no_display_the_app_says_so_and_plays_the_main_job_in_chinese(start_demo):
    demo = start_demo(LANG="zh_CN.UTF-8")
    output = demo.communicate()[0]
    assert demo.returncode == 0, output

    def chinese(key, **params):
        return translate(f"demo.{key}", params, into="zh_CN")

    story = [
        chinese("no_display"),
        chinese("scripted"),
        f"T2  {chinese('asks', title=chinese('feet_ask'))}",
        chinese("woken", tasks="T2"),
        chinese("feet_report", task="T2").replace("*", ""),
        chinese("findings_sent", task="T1"),
        chinese("dark_report", task="T1").replace("*", "").replace("`", ""),
        f"T1  {chinese('merged', title=chinese('dark_title'))}",
        f"T2  {chinese('merged', title=chinese('feet_title'))}",
    ]
    assert [line for line in story if line not in output] == []
    assert (
        "新增了备份文件：style.css.orig" in output and "style.css.orig" not in output.partition(chinese("reviewing"))[2]
    )
    assert sorted(story, key=output.index) == story


@pytest.mark.slow
def test_ctrl_c_in_the_middle_clears_it_away(start_demo):
    with start_demo("demo") as demo:
        next(line for line in demo.stdout if "T1" in line)
        demo.send_signal(signal.SIGINT)
        assert "Traceback" not in demo.stdout.read()
    assert demo.returncode == 130


async def test_the_person_can_refuse_ask_for_more_and_merge(deck):
    project = await stage.seed(deck.client, deck.home, paced=False)

    async def answer_to(call):
        answer = (await deck.call(WaitForTurn(message=(await deck.call(call)).message))).answer
        await deck.call(WaitForProject(project=project.id))
        return answer

    await deck.call(WaitForProject(project=project.id))
    [request] = await deck.call(Inbox())
    await deck.call(Answer(request=request.id, option="reject"))
    assert await answer_to(Say(project=project.id, text="Rewrite it in Rust")) == tr("demo.coordinator_unscripted")
    assert await answer_to(Send(conversation=request.conversation, text="Yards too")) == tr("demo.worker_unscripted")
    assert await answer_to(Say(project=project.id, text="Add a changelog")) == tr("demo.changelog_started")

    for task in await deck.call(ListTasks(project=project.id)):
        await deck.call(MergeTask(project=project.id, task=task.id))
    site = Path(project.path)
    assert (site / "feet.html").exists() and (site / "CHANGELOG.md").exists()
    assert "prefers-color-scheme" in (site / "style.css").read_text()


async def test_what_a_killed_demo_left_goes_with_the_next_one(tmp_path):
    with subprocess.Popen(["git", "--version"], stdout=subprocess.DEVNULL) as gone:
        pass
    mine, abandoned, in_use = (tmp_path / f"quarterdeck-demo-{pid}-x" for pid in (os.getpid(), gone.pid, os.getppid()))
    for folder in (mine, abandoned, in_use):
        folder.mkdir()
    await stage.clear(mine)
    assert list(tmp_path.iterdir()) == [in_use]
