import pytest

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.diffs import read_diff
from quarterdeck.repos.filters import require_filters
from quarterdeck.repos.readonly import refresh_checkout, undo_changes
from quarterdeck.repos.remotes import push_commit
from quarterdeck.repos.worktrees import create_worktree
from tests.support.repositories import commit, run_git

SET_UP = {"git-crypt": ("crypt", "init"), "lfs": ("lfs", "install", "--local", "--skip-repo")}


def use_filter(repository, name):
    run_git(repository, *SET_UP[name])
    return commit(repository, {".gitattributes": f"*.vault filter={name} diff={name}\n", "a.vault": "plain\nwords\n"})


@pytest.mark.parametrize("name", SET_UP)
async def test_checkouts_and_diffs_show_what_a_filtered_file_holds(repository, tmp_path, name):
    start = use_filter(repository, name)
    folder = tmp_path / "T1"
    await create_worktree(repository, folder, start, branch="task")
    await refresh_checkout(repository, tmp_path / "desk", "main")
    assert (folder / "a.vault").read_text() == (tmp_path / "desk/a.vault").read_text() == "plain\nwords\n"
    assert await undo_changes(repository, tmp_path / "desk", "refs/quarterdeck/drift") == []

    head = commit(folder, {"a.vault": "plain\ndeeds\n", "b.vault": bytes(range(256))})
    assert "deeds" not in run_git(repository, "cat-file", "blob", f"{head}:a.vault")
    text, binary = (await read_diff(repository, start, head)).files
    assert (text.kind, text.added, text.removed) == ("text", 1, 1)
    assert "-words\n+deeds" in text.patch
    assert "\0" not in (binary.patch or "")


@pytest.mark.parametrize(("name", "step"), [("git-crypt", "git-crypt unlock"), ("lfs", "git lfs install")])
async def test_a_filter_that_is_not_set_up_is_named_for_the_files_that_need_it(repository, name, step):
    commit(repository, {".gitattributes": f"*.vault filter={name}\n*.ipynb filter=optional\n"})
    await require_filters(repository, ["a.txt", "notes.ipynb"])
    with pytest.raises(KnownError) as caught:
        await require_filters(repository, ["a.txt", "a.vault"])
    assert "a.vault" in caught.value.in_english()
    assert step in caught.value.in_english()


async def test_lfs_objects_are_pushed_from_a_clone_without_the_hook(repository, tmp_path):
    remote = tmp_path / "remote.git"
    run_git(tmp_path, "init", "--bare", remote)
    run_git(repository, "remote", "add", "origin", remote.as_uri())
    await push_commit(repository, use_filter(repository, "lfs"), "task", "main")
    assert [path.read_text() for path in remote.glob("lfs/objects/*/*/*")] == ["plain\nwords\n"]
