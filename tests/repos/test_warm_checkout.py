import subprocess
from dataclasses import replace

import pytest

from quarterdeck.repos.layout import git_folder
from quarterdeck.repos.setup_inputs import setup_inputs
from quarterdeck.repos.warm_checkout import Setup, WarmCheckout
from tests.support.repositories import commit, write_files

SETUP = Setup("mkdir -p node_modules && echo made > build.log", "", "", None)


class Folder(WarmCheckout):
    set_ups = 0

    async def at(self, commit, setup=SETUP):
        async def run_setup():
            self.set_ups += 1
            subprocess.run(setup.command, shell=True, cwd=self.path, check=True)

        return await self.move_to(commit, setup, run_setup)


@pytest.fixture
def folder(repository, tmp_path):
    return Folder(repository, tmp_path / "checks" / "check-1")


async def test_between_trees_only_caches_and_what_setup_made_are_kept(repository, folder):
    assert not await folder.at(commit(repository, {"a.txt": "first"}))
    kept = ["node_modules/left-pad/index.js", ".mypy_cache/a.json", "target/CACHEDIR.TAG"]
    removed = ["build/app.js", "new.txt", "build/node_modules/x.js", "__pycache__/a.pyc"]
    write_files(folder.path, dict.fromkeys([*kept, *removed, "b.txt"], "from a check"))
    assert await folder.edited_files() == ["b.txt"]

    assert await folder.at(commit(repository, {"a.txt": "second"}))
    assert [path for path in [*kept, *removed, "build.log"] if (folder.path / path).exists()] == [*kept, "build.log"]
    assert [(folder.path / name).read_text() for name in ("a.txt", "b.txt")] == ["second", "two\n"]
    assert folder.set_ups == 1


async def test_setup_runs_again_when_an_input_or_its_output_changes(repository, folder):
    await folder.at(commit(repository, {}))
    write_files(folder.path, {"node_modules/dropped/index.js": ""})
    head = commit(repository, {"web/package-lock.json": "{}"})
    await folder.at(head)
    assert folder.set_ups == 2
    assert not (folder.path / "node_modules/dropped").exists()

    write_files(folder.path, {"build.log": "overwritten by a check"})
    await folder.at(head)
    assert (folder.path / "build.log").read_text() == "made\n"
    await folder.at(head, replace(SETUP, included="another .env"))
    assert folder.set_ups == 4


@pytest.mark.parametrize("damage", ["lock", "link", "record"])
async def test_a_damaged_folder_is_made_anew(repository, folder, damage):
    await folder.at(commit(repository, {}))
    places = {
        "lock": await git_folder(folder.path) / "index.lock",
        "link": folder.path / ".git",
        "record": folder.path.with_suffix(".json"),
    }
    places[damage].write_text("{")
    assert not await folder.at(commit(repository, {"a.txt": "next"}))
    assert (folder.path / "a.txt").read_text() == "next"


@pytest.mark.parametrize(
    ("command", "path", "is_input"),
    [
        ("npm ci", "src/app.js", False),
        ("npm ci", "tools/patch.js", True),
        ("npm ci && npm run build", "src/app.js", True),
        ("sh bin/setup.sh", "bin/setup.sh", True),
        ("sh bin/setup.sh", "db/schema.sql", True),
        ("cd src && npm ci", "src/app.js", False),
        ("make deps", "deps.list", True),
        ("make deps", "src/app.js", False),
        ("pip install .", "src/app.py", True),
        ("uv sync", "src/app.py", False),
        ("uv sync", "uv.lock", True),
    ],
)
def test_the_inputs_of_setup(tmp_path, command, path, is_input):
    files = {
        "package.json": '{"scripts": {"postinstall": "node tools/patch.js", "test": "node src/app.js"}}',
        "bin/setup.sh": "sqlite3 app.db < db/schema.sql",
        "Makefile": "test:\n\tnode src/app.js\ndeps:\n\txargs fetch < deps.list\n",
        "src/app.js": "",
    }
    write_files(tmp_path, files)
    assert setup_inputs(tmp_path, "", command).touched_by([path]) == is_input
