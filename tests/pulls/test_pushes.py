"""Which commit goes to a task's remote branch, and which template a pull request starts from."""

import pytest

from quarterdeck.present.pulls import pull_description
from quarterdeck.repos.merges import Change
from quarterdeck.repos.pull_templates import pull_template
from quarterdeck.repos.pushes import Destination, prepare_push
from tests.support.engine import refused
from tests.support.repositories import commit, make_repository, run_git


class History:
    def __init__(self, folder):
        self.folder = make_repository(folder)
        self.root = run_git(folder, "rev-parse", "HEAD")

    def on(self, parent, files):
        run_git(self.folder, "checkout", "--quiet", "--detach", parent)
        return commit(self.folder, files)

    async def push(self, start, head, *, base=None, last=None, ours=None):
        to = Destination("main", base or self.root, "task", last)
        known = [last] if ours is None and last else ours or []
        return await prepare_push(self.folder, Change(start, head), to, known, "Say why")

    def parents(self, tip):
        return run_git(self.folder, "log", "-1", "--format=%P", tip).split()

    def files(self, tip):
        return set(run_git(self.folder, "ls-tree", "--name-only", tip).split()) - {"README.md"}


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "clone")


async def test_a_later_push_adds_one_commit_and_a_repeat_adds_none(history):
    first = history.on(history.root, {"a": "1"})
    assert await history.push(history.root, first) == first
    second = history.on(history.root, {"b": "2"})
    pushed = await history.push(history.root, second, last=first)
    assert (history.parents(pushed), history.files(pushed)) == ([first], {"b"})
    assert await history.push(history.root, second, last=pushed) == pushed


async def test_the_base_becomes_a_parent_only_once_it_was_taken_in(history):
    first = history.on(history.root, {"a": "1"})
    base = history.on(history.root, {"theirs": "1"})
    behind = await history.push(history.root, history.on(history.root, {"a": "2"}), base=base, last=first)
    assert (history.parents(behind), history.files(behind)) == ([first], {"a"})
    current = await history.push(base, history.on(base, {"a": "2"}), base=base, last=behind)
    assert (history.parents(current), history.files(current)) == ([behind, base], {"a", "theirs"})


async def test_commits_of_the_base_that_the_remote_lacks_are_not_published(history):
    start = history.on(history.root, {"private": "1"})
    pushed = await history.push(start, history.on(start, {"a": "1"}))
    assert (history.parents(pushed), history.files(pushed)) == ([history.root], {"a"})
    with refused("PUSH_CONFLICT"):
        await history.push(start, history.on(start, {"private": "2"}))


async def test_somebody_elses_commit_on_the_branch_is_never_undone(history):
    first = history.on(history.root, {"a": "1"})
    theirs = history.on(first, {"suggestion": "1"})
    with refused("PUSH_REJECTED"):
        await history.push(history.root, history.on(history.root, {"a": "2"}), last=theirs, ours=[first])
    with_theirs = history.on(history.root, {"a": "2", "suggestion": "1"})
    assert history.parents(await history.push(history.root, with_theirs, last=theirs, ours=[first])) == [theirs]


async def test_a_branch_that_was_updated_on_the_forge_keeps_the_base(history):
    first = history.on(history.root, {"a": "1"})
    base = history.on(history.root, {"theirs": "1"})
    run_git(history.folder, "merge", "--no-edit", first)
    updated = run_git(history.folder, "rev-parse", "HEAD")
    pushed = await history.push(
        history.root, history.on(history.root, {"a": "2"}), base=base, last=updated, ours=[first]
    )
    assert (history.parents(pushed), history.files(pushed)) == ([updated], {"a", "theirs"})


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".github/PULL_REQUEST_TEMPLATE.md": "\ufeff## Why\r\n- [ ] Tests\r\n"}, "## Why\n- [ ] Tests"),
        ({"docs/pull_request_template.txt": "说明".encode("utf-16")}, "说明"),
        ({"pull_request_template.md": "Root", ".github/pull_request_template.md": "Hidden"}, "Hidden"),
        ({".github/PULL_REQUEST_TEMPLATE/only.md": "Only"}, "Only"),
        ({".github/PULL_REQUEST_TEMPLATE/a.md": "A", ".github/PULL_REQUEST_TEMPLATE/b.md": "B"}, ""),
    ],
)
async def test_the_template_is_found_where_github_looks(tmp_path, files, expected):
    assert await pull_template(make_repository(tmp_path / "clone", files), "HEAD") == expected


def test_the_explanation_goes_under_a_heading_that_asks_for_it_or_else_first():
    clean = {"findings": []}
    asks = "## Summary\n<!-- Say why -->\n\n## Checklist"
    assert pull_description("Because.", asks, clean) == "## Summary\n<!-- Say why -->\n\nBecause.\n\n## Checklist"
    assert pull_description("Because.", "## Checklist", clean) == "Because.\n\n## Checklist"
