"""The real `gh` and `git` against a stand-in for GitHub."""

import time

import pytest

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.pulls import checks_of, review_of
from quarterdeck.repos.forge import Forge, RateLimited
from quarterdeck.repos.forge_remotes import Remote, parse_remote
from tests.support.forge import HOST
from tests.support.repositories import commit, make_repository, run_git

ORIGIN = Remote(HOST, "acme", "shop")


@pytest.fixture
def clone(tmp_path, github):
    github.adopt(make_repository(tmp_path / "clone"))
    return tmp_path / "clone"


@pytest.fixture
def forge(github):
    return Forge(ORIGIN)


async def refusal(call):
    with pytest.raises(KnownError) as caught:
        await call
    return caught.value


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/shop",
        "https://user:secret@GitHub.com/acme/shop.git/",
        "git@github.com:acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop.git",
    ],
)
def test_every_form_of_address_names_the_same_repository(url):
    assert parse_remote(url) == Remote("github.com", "acme", "shop")


@pytest.mark.parametrize("url", ["/srv/acme/shop.git", "file:///acme/shop", "-o:acme/shop", "https://a.b/acme/.."])
def test_other_addresses_name_no_forge(url):
    assert parse_remote(url) is None


async def test_no_remote_and_a_remote_on_disk_are_told_apart(clone, github):
    assert (await Forge.of(clone, "main")).remote == ORIGIN
    run_git(clone, "remote", "set-url", "origin", github.bare)
    assert (await refusal(Forge.of(clone, "main"))).code == "NOT_A_FORGE"
    run_git(clone, "remote", "remove", "origin")
    assert (await refusal(Forge.of(clone, "main"))).code == "NO_REMOTE"


async def test_a_title_that_looks_like_options_or_a_file_stays_text(clone, github, forge):
    head = commit(clone, {})
    run_git(clone, "push", "origin", "HEAD:refs/heads/topic")
    pull = await forge.open_pull(branch="topic", base="main", title="--web $(id) {owner} 修复", body="@notes.md")
    assert (pull.title, pull.body, pull.head) == ("--web $(id) {owner} 修复", "@notes.md", head)
    assert pull.merge_commit is None
    assert await forge.find_pull("topic") == pull
    again = await refusal(forge.open_pull(branch="topic", base="main", title="Again", body=""))
    assert "already exists" in str(again)


async def test_lists_are_read_to_their_last_page_and_repeats_are_conditional(github, forge):
    github.page_size = 2
    for number in range(3):
        github.add_pull(f"Change {number}", f"topic-{number}")
    first = await forge.open_pulls()
    assert [pull.number for pull in first] == [3, 2, 1]
    assert await forge.open_pulls() == first
    assert [status for *_, status in github.requests] == [200, 200, 304, 304]


async def test_a_full_page_that_gains_a_successor_is_not_mistaken_for_the_last(github, forge):
    github.page_size = 100
    github.add_pull("Change")
    for number in range(100):
        github.add_line_comment(1, f"Note {number}")
    assert len(await forge.review_comments(since=0)) == 100
    github.add_line_comment(1, "One more")
    assert (await forge.review_comments(since=0))[-1].text == "One more"
    assert await forge.review_comments(since=time.time() + 60) == []


async def test_each_reviewers_latest_verdict_counts(github, forge):
    github.add_pull("Change")
    github.add_review(1, "CHANGES_REQUESTED", "Not yet")
    github.add_review(1, "PENDING", "A draft")
    github.add_line_comment(1, "Rename this", "app.py", 7, author=None)
    remarks = await forge.remarks(1)
    assert [(each.author, each.text, each.line) for each in remarks] == [
        ("mona", "Not yet", None),
        ("ghost", "Rename this", 7),
    ]
    assert review_of(remarks) == "changes_requested"
    github.add_review(1, "APPROVED")
    assert review_of(await forge.remarks(1)) == "approved"


async def test_check_runs_and_statuses_are_read_with_the_log_of_a_failure(github, forge):
    log = (
        "2026-01-01T10:00:00.1Z \x1b[31mFAILED test_cart\x1b[0m\n2026-01-01T10:00:01.1Z ##[error]Exit 1\nCleaning up\n"
    )
    github.add_run("release/1", "tests", "failure", log=log)
    github.add_run("release/1", "slow", "timed_out")
    github.add_run("release/1", "docs", "skipped")
    github.add_status("release/1", "deploy", "pending")
    tests, slow, *others = await forge.checks("release/1")
    assert (checks_of([tests, *others]), checks_of(others), checks_of(others[:1])) == ("failed", "pending", "passed")
    assert await forge.log_of(tests) == "FAILED test_cart\n##[error]Exit 1"
    assert await forge.log_of(slow) == ""


@pytest.mark.parametrize(
    ("status", "message", "headers", "seconds"),
    [(429, "Too many requests", {"retry_after": 900}, 900), (403, "You have exceeded a secondary rate limit.", {}, 60)],
)
async def test_a_secondary_rate_limit_says_how_long_to_wait(github, forge, status, message, headers, seconds):
    github.fail(status, message, **headers)
    assert (await refusal(forge.open_pulls())).seconds == seconds


async def test_no_call_is_made_until_the_rate_limit_resets(github, forge):
    github.exhaust_rate_limit(1800)
    for _ in range(2):
        assert isinstance(await refusal(forge.open_pulls()), RateLimited)
    assert len(github.requests) == 1


async def test_each_failure_has_its_own_explanation(github, forge):
    github.fail(502, "Bad gateway")
    github.fail(403, "Resource not accessible by personal access token")
    github.failures += [(200, "<html>Sign in to the network</html>", {}), (200, {"number": 1}, {})]
    codes = [(await refusal(forge.pull(1))).code for _ in range(5)]
    assert codes == ["FORGE_UNREACHABLE", "FORGE_REFUSED", "FORGE_UNREADABLE", "FORGE_UNREADABLE", "FORGE_NOT_FOUND"]


async def test_a_revoked_token_no_sign_in_and_no_gh_each_name_the_remedy(forge, monkeypatch, tmp_path):
    monkeypatch.setenv("GH_TOKEN", "revoked")
    assert f"gh auth login --hostname {HOST}" in str(await refusal(forge.pull(1)))
    monkeypatch.delenv("GH_TOKEN")
    assert (await refusal(forge.pull(1))).code == "GH_SIGNED_OUT"
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (await refusal(forge.pull(1))).code == "GH_MISSING"


async def test_every_call_names_the_version_of_the_api(github, forge):
    github.add_pull("Change")
    await forge.pull(1)
    await forge.open_pulls()
    assert github.versions == {"2022-11-28"}


async def states(forge):
    return [(run.name, run.state) for run in await forge.checks("abc")]


async def test_a_workflow_that_ran_again_counts_once_and_hides_no_other(github, forge):
    github.add_workflow_run("abc", 1, {"test": "failure", "report": "failure"})
    github.add_workflow_run("abc", 2, {"test": "failure"})
    github.add_workflow_run("abc", 1, {"test": "success"})
    assert await states(forge) == [("test", "failed"), ("test", "passed")]
    github.add_workflow_run("abc", 2, {"test": None})
    assert await states(forge) == [("test", "passed"), ("test", "pending")]


async def test_a_run_for_another_event_replaces_only_one_that_was_cancelled(github, forge):
    github.add_workflow_run("abc", 1, {"test": "failure"}, event="push")
    github.add_workflow_run("abc", 2, {"lint": "cancelled"}, event="push")
    github.add_workflow_run("abc", 1, {"test": "success"})
    github.add_workflow_run("abc", 2, {"lint": "success"})
    assert await states(forge) == [("test", "failed"), ("test", "passed"), ("lint", "passed")]


async def test_where_workflows_cannot_be_read_the_latest_run_of_each_name_counts(github, forge):
    github.forbidden = {"runs"}
    github.add_workflow_run("abc", 1, {"test": "failure", "lint": "failure"})
    github.add_workflow_run("abc", 1, {"test": "success"})
    assert await states(forge) == [("lint", "failed"), ("test", "passed")]
