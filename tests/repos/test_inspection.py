import asyncio
import shutil

import pytest

from quarterdeck.domain.errors import KnownError
from quarterdeck.repos.inspection import branch_exists, clone, clone_url, initialise_repository, inspect_repository
from quarterdeck.repos.suggestions import suggest_commands
from tests.support.repositories import commit, run_git, write_files


async def refusal(work):
    with pytest.raises(KnownError) as caught:
        await work
    assert str(caught.value)
    return caught.value.code


async def test_each_unusable_shape_is_named(repository, tmp_path):
    run_git(tmp_path, "init", "--bare", "bare.git")
    run_git(tmp_path, "init", "-b", "master", "fresh")
    write_files(tmp_path, {"plain/file": "", "orphan/.git": "gitdir: /nowhere\n"})
    shapes = {
        "missing": "FOLDER_MISSING",
        "plain/file": "NOT_A_FOLDER",
        "plain": "NOT_A_REPOSITORY",
        "bare.git": "BARE_REPOSITORY",
        "fresh": "NO_COMMITS",
        "orphan": "REPOSITORY_DAMAGED",
    }
    assert {name: await refusal(inspect_repository(tmp_path / name)) for name in shapes} == shapes


async def test_a_subfolder_git_folder_or_linked_worktree_resolves(repository, worktree, monkeypatch):
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    (repository / "src").mkdir()
    for path in (repository / "src", repository / ".git" / "refs"):
        facts = await inspect_repository(path)
        assert (facts.root, facts.branch, facts.remote) == (repository, "main", None)
    facts = await inspect_repository(worktree)
    assert (facts.root, facts.branch) == (worktree, "task")
    assert [await branch_exists(repository, name) for name in ("task", "main~0", "-x", "")] == [True] + [False] * 3


async def test_a_detached_head_falls_back_on_a_branch_or_says_so(repository):
    run_git(repository, "checkout", "--detach")
    commit(repository, {"c.txt": ""})
    assert (await inspect_repository(repository)).branch == "main"
    run_git(repository, "branch", "-D", "main")
    assert await refusal(inspect_repository(repository)) == "DETACHED_HEAD"


async def test_a_remotes_password_is_not_kept(repository):
    run_git(repository, "remote", "add", "upstream", "https://me:secret@example.invalid/a/b.git")
    assert (await inspect_repository(repository)).remote == "https://example.invalid/a/b.git"


async def test_a_plain_folder_is_made_usable_without_a_user_name(tmp_path):
    write_files(tmp_path / "plain", {"a.txt": "a", ".env": "secret", ".gitignore": ".env"})
    await initialise_repository(tmp_path / "plain")
    assert (await inspect_repository(tmp_path / "plain")).root == tmp_path / "plain"
    assert run_git(tmp_path / "plain", "ls-tree", "--name-only", "HEAD").split() == [".gitignore", "a.txt"]


async def test_a_failed_initialisation_leaves_nothing(tmp_path):
    run_git(tmp_path, "init", "plain/inner")  # git cannot add a repository that has no commit
    assert await refusal(initialise_repository(tmp_path / "plain")) == "GIT_FAILED"
    assert not (tmp_path / "plain" / ".git").exists()


async def test_a_clone_reports_progress_and_a_failed_one_leaves_nothing(repository, tmp_path):
    into, shares = tmp_path / "clones" / "one", []
    assert await refusal(clone((tmp_path / "none").as_uri(), into, print)) == "CLONE_FAILED"
    assert list(into.parent.iterdir()) == []
    await clone(repository.as_uri(), into, lambda phase, share: shares.append(share))
    assert (into / "a.txt").exists()
    assert max(filter(None, shares)) >= 0.8
    assert await refusal(clone(repository.as_uri(), into, print)) == "CLONE_TARGET_EXISTS"


async def test_a_cancelled_clone_leaves_nothing(tmp_path):
    callers = asyncio.Queue()
    async with await asyncio.start_server(lambda _, writer: callers.put_nowait(writer), "127.0.0.1") as silent:
        url = f"git://127.0.0.1:{silent.sockets[0].getsockname()[1]}/x"
        cloning = asyncio.create_task(clone(url, tmp_path / "clones" / "x", print))
        caller = await callers.get()
        cloning.cancel()
        await asyncio.wait([cloning])
        caller.close()
    assert list((tmp_path / "clones").iterdir()) == []


async def test_without_git_the_remedy_is_given(repository, monkeypatch, tmp_path):
    assert shutil.which("git")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert await refusal(inspect_repository(repository)) == "GIT_MISSING"


def test_only_addresses_are_cloned():
    assert clone_url("octo/cat.js") == "https://github.com/octo/cat.js.git"
    assert clone_url("git@example.invalid:a/b.git") == "git@example.invalid:a/b.git"
    assert [clone_url(text) for text in ("--upload-pack=x", "ext::sh", "./a", "/a/b", r"C:\a", "word")] == [None] * 6


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, (None, None, None)),
        (
            {"package.json": '\ufeff{"scripts": {"test": "vitest", "dev": "vite"}}', "pnpm-lock.yaml": ""},
            ("pnpm install --frozen-lockfile", "pnpm run test", "pnpm run dev"),
        ),
        ({"package.json": "[", "package-lock.json": ""}, ("npm ci", None, None)),
        ({"pyproject.toml": "pytest", "uv.lock": "", "Makefile": "check: lint\n"}, ("uv sync", "make check", None)),
        ({"go.mod": ""}, (None, "go test ./...", None)),
    ],
)
def test_commands_are_suggested_from_the_files(tmp_path, files, expected):
    write_files(tmp_path, files)
    assert suggest_commands(tmp_path) == expected
