import pytest

from quarterdeck.api.methods import projects as api
from quarterdeck.api.methods.conversations import ListConversations
from tests.support.engine import refused, until
from tests.support.repositories import make_repository, run_git


async def test_a_project_is_found_by_name_or_by_any_path_inside_it(deck):
    project = await deck.add_project({"src/app.py": ""})
    for named in ("SHOP", "shop/", f"'{deck.repository}/'", str(deck.repository / "src"), project.id):
        assert (await deck.call(api.GetProject(project=named))).id == project.id
    with refused("PROJECT_NOT_FOUND"):
        await deck.call(api.GetProject(project="elsewhere"))
    with refused("PROJECT_EXISTS"):
        await deck.call(api.AddProject(source=f"{deck.repository}/src/.."))


async def test_a_plain_folder_is_refused_until_the_person_takes_the_remedy(deck, tmp_path):
    folder = tmp_path / "我的 notes"
    folder.mkdir()
    (folder / "a.txt").write_text("a")
    with refused("NOT_A_REPOSITORY"):
        await deck.call(api.AddProject(source=str(folder)))
    assert await deck.call(api.ListProjects()) == [] and not (folder / ".git").exists()
    assert (await deck.call(api.AddProject(source=str(folder), initialise=True))).name == "我的 notes"


async def test_a_url_is_cloned_into_the_data_folder_and_a_taken_name_is_numbered(deck):
    await deck.add_project()
    clone = await deck.call(api.AddProject(source=deck.repository.as_uri()))
    assert (clone.name, clone.path) == ("shop-2", str(deck.home / "clones" / "shop"))
    assert (deck.home / "clones/shop/README.md").exists()


async def test_the_coordinator_reads_every_repository_of_its_project(deck, tmp_path):
    await deck.add_project()
    make_repository(tmp_path / "site", {"index.html": "<p>"})
    await deck.call(api.AddRepository(project="shop", source=str(tmp_path / "site")))
    deck.agent.script([{"steps": [{"client_read": "shop/README.md"}, {"client_read": "site/index.html"}]}])
    deck.agent.configure(protocol=1)
    await deck.say("read both")
    assert deck.agent.results("client_read") == ["# Shop\n", "<p>"]


async def test_a_bad_setting_is_refused_with_its_cause_and_changes_nothing(deck):
    before = await deck.add_project()
    for key, value, code in [
        ("max_workers", "0", "SETTING_NOT_A_COUNT"),
        ("max_wakes", "-1", "SETTING_NOT_A_COUNT"),
        ("max_daily_tokens", "lots", "SETTING_NOT_A_COUNT"),
        ("max_daily_cost", "nan", "SETTING_NOT_A_NUMBER"),
        ("permissions", "always", "SETTING_NOT_A_CHOICE"),
        ("auto_merge", "perhaps", "SETTING_NOT_A_CHOICE"),
        ("base", "--all", "BRANCH_NOT_FOUND"),
        ("colour", "red", "SETTING_UNKNOWN"),
    ]:
        with refused(code):
            await deck.set(**{key: value})
    assert await deck.project() == before


@pytest.mark.parametrize(("key", "typed", "meant"), [("permissions", " Trust ", "trust"), ("auto_merge", "YES", True)])
async def test_a_setting_reads_as_typed_and_an_empty_one_restores_the_default(deck, key, typed, meant):
    default = (await deck.add_project()).rules
    await deck.set(**{key: typed})
    assert getattr((await deck.project()).rules, key) == meant
    await deck.set(**{key: ""})
    assert (await deck.project()).rules == default


async def test_wait_gives_up_at_its_timeout_and_a_busy_project_is_not_removed(deck):
    deck.agent.script([{"steps": [{"gate": "go"}]}])
    await deck.add_project()
    await deck.say("work", wait=False)
    await until(lambda: deck.agent.results("gate"))
    with refused("TIMEOUT"):
        await deck.call(api.WaitForProject(project="shop", timeout=0.01))
    with refused("PROJECT_BUSY"):
        await deck.call(api.RemoveProject(project="shop"))

    deck.agent.open_gate("go")
    await deck.settle()
    await deck.call(api.RemoveProject(project="shop"))
    assert await deck.call(ListConversations()) == []
    assert len(run_git(deck.repository, "worktree", "list").splitlines()) == 1
