"""The sandbox's switch, and the offer to allow what it blocked."""

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.projects import AllowPath, WaitForProject
from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.ui.shell.add_project import AddProjectDialog
from tests.support.engine import engine_in_thread
from tests.support.repositories import make_repository, write_files
from tests.support.sandbox import persons_home  # noqa: F401
from tests.support.scripted_agent import ScriptedAgent
from tests.support.window import click, main_window, until, words


async def test_a_new_project_gets_it_and_a_blocked_file_is_allowed_with_a_click(tmp_path, persons_home):  # noqa: F811
    write_files(persons_home, {"prices.csv": "1\n"})
    agent = ScriptedAgent(tmp_path / "agent", [{"steps": [{"run": "cat ~/prices.csv"}, {"say": "I could not."}]}])
    with engine_in_thread(tmp_path / "home"):
        async with main_window(tmp_path / "home") as window:
            link = window.workspace.local
            dialog = AddProjectDialog(window, window.workspace, link)
            dialog.open()
            dialog.source.setText(str(make_repository(tmp_path / "shop")))
            await until(dialog.sandbox.isChecked)
            await click(dialog, "Add")
            project = await until(lambda: next(iter(link.projects.values()), None))
            assert project.rules.sandbox

            await link.call(AddAgent(name="scripted", command=agent.command()))
            await link.call(AllowPath(project="shop", path=str(tmp_path / "agent"), write=True))
            task = await link.call(
                StartTask(project="shop", spec=TaskSpec(title="Prices", brief="Go.", agent="scripted"))
            )
            await link.call(WaitForProject(project="shop"))
            await window.workspace.open_by_id(link, task.conversation)
            await until(lambda: "The sandbox blocked reading" in words(window))
            await click(window, "Allow reading")
            await until(lambda: link.projects[project.id].rules.sandbox_read == str(persons_home / "prices.csv"))
            await until(lambda: "The sandbox blocked reading" not in words(window))
