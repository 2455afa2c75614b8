"""Pull requests, review comments and CI of one repository on GitHub.

Keep a `Forge` between polls: it repeats its calls conditionally and stays quiet through a rate limit. Every failure
is a `KnownError`; a `RateLimited` says how long to wait.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.pulls import CiRun, Remark
from quarterdeck.repos.forge_calls import Calls, RateLimited
from quarterdeck.repos.forge_remotes import Remote, find_remote
from quarterdeck.repos.forge_runs import current_runs, suite_of
from quarterdeck.text.escapes import without_escapes

__all__ = ["Forge", "Pull", "RateLimited"]

_HARMLESS = ("success", "neutral", "skipped")
_LOG_CHARACTERS = 4000
_LOG_TIME = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)


@dataclass(frozen=True)
class Pull:
    """A pull request as the forge reports it."""

    number: int
    url: str
    title: str
    body: str
    author: str
    state: Literal["open", "draft", "merged", "closed"]
    head: str  # a commit
    created_at: float
    merge_commit: str | None
    updated_at: float = 0


class Forge:
    """The calls that we make about one repository on GitHub."""

    def __init__(self, remote: Remote) -> None:
        self.remote = remote
        self._calls = Calls(remote.host, remote.slug)

    @classmethod
    async def of(cls, repository: Path, base: str) -> Self:
        return cls(await find_remote(repository, base))

    async def open_pull(self, *, branch: str, base: str, title: str, body: str, draft: bool = False) -> Pull:
        fields = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
        with self._reading():
            return _pull(await self._calls.post("pulls", fields))

    async def find_pull(self, branch: str) -> Pull | None:
        """The branch's open pull request."""
        head = f"{self.remote.owner}:{branch}"
        with self._reading():
            found = [_pull(each) async for each in self._calls.each("pulls", head=head, state="open")]
        return found[0] if found else None

    async def pull(self, number: int) -> Pull:
        with self._reading():
            return _pull(await self._calls.get(f"pulls/{number}"))

    async def open_pulls(self) -> list[Pull]:
        """Newest first."""
        with self._reading():
            return [_pull(each) async for each in self._calls.each("pulls", state="open")]

    async def remarks(self, number: int) -> list[Remark]:
        """A pull request's reviews, line comments and discussion, oldest first."""
        lists = {
            "review": f"pulls/{number}/reviews",
            "line": f"pulls/{number}/comments",
            "comment": f"issues/{number}/comments",
        }
        with self._reading():
            found = [
                _remark(kind, number, each)
                for kind, path in lists.items()
                async for each in self._calls.each(path)
                if each.get("state") != "PENDING"
            ]
        return sorted((each for each in found if each.text or each.verdict), key=lambda remark: remark.at)

    async def review_comments(self, since: float) -> list[Remark]:
        """Line comments on any pull request that were made or edited from `since` on, oldest first."""
        stamp = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        comments = self._calls.each("pulls/comments", since=stamp, sort="created", direction="asc")
        with self._reading():
            return [_remark("line", int(each["pull_request_url"].rpartition("/")[2]), each) async for each in comments]

    async def checks(self, ref: str) -> list[CiRun]:
        """The latest check runs and commit statuses of a commit or a branch."""
        commit = f"commits/{quote(ref)}"
        with self._reading():
            listed = [each async for each in self._calls.each(f"{commit}/check-runs", inside="check_runs")]
            runs = [_run(each) for each in current_runs(listed, await self._workflow_runs(listed))]
            return runs + [_status(each) async for each in self._calls.each(f"{commit}/status", inside="statuses")]

    async def _workflow_runs(self, check_runs: list[Any]) -> list[Any]:
        """Asked for only where one run may have replaced another. A token may lack the right to read them."""
        if len({suite_of(each) for each in check_runs if _is_from_actions(each)}) < 2:
            return []
        commit = check_runs[0].get("head_sha", "")
        listing = self._calls.each("actions/runs", inside="workflow_runs", head_sha=commit)
        try:
            return [each async for each in listing]
        except KnownError as error:
            if error.code in ("FORGE_NOT_FOUND", "FORGE_REFUSED"):
                return []
            raise

    async def failed_checks(self, ref: str) -> list[CiRun]:
        return [run for run in await self.checks(ref) if run.state == "failed"]

    async def log_of(self, run: CiRun) -> str:
        """What led up to the last error of an Actions job; empty for other CI, or once the log has expired."""
        if run.job is None:
            return ""
        try:
            log = _LOG_TIME.sub("", without_escapes(await self._calls.text(f"actions/jobs/{run.job}/logs")))
        except KnownError as error:
            if error.code in ("FORGE_NOT_FOUND", "FORGE_REFUSED"):
                return ""
            raise
        with suppress(ValueError):  # what follows the error is the runner's own clean-up
            log = log[: log.index("\n", log.rindex("##[error]"))]
        return log[-_LOG_CHARACTERS:]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise KnownError("pulls.FORGE_UNREADABLE", host=self.remote.host) from error


def _time(stamp: str | None) -> float:
    return datetime.fromisoformat(stamp).timestamp() if stamp else 0


def _author(item: Any) -> str:
    return str((item.get("user") or {}).get("login", "ghost"))  # GitHub's name for a deleted account


def _pull(item: Any) -> Pull:
    merged = bool(item.get("merged_at"))
    return Pull(
        number=int(item["number"]),
        url=item["html_url"],
        title=item["title"],
        body=item.get("body") or "",
        author=_author(item),
        state=_pull_state(item, merged=bool(merged)),
        head=item["head"]["sha"],
        created_at=_time(item["created_at"]),
        merge_commit=item.get("merge_commit_sha") if merged else None,  # before that it is a trial merge
        updated_at=_time(item.get("updated_at")),
    )


def _remark(kind: str, number: int, item: Any) -> Remark:
    verdict = item.get("state", "").lower()
    return Remark(
        id=f"{kind}/{item['id']}",
        pull=number,
        author=_author(item),
        text=item.get("body") or "",
        url=item["html_url"],
        at=_time(item.get("submitted_at") or item.get("created_at")),
        path=item.get("path"),
        line=item.get("line") or item.get("original_line"),
        verdict=verdict if verdict in ("approved", "changes_requested", "dismissed") else None,
    )


def _run(item: Any) -> CiRun:
    output = item.get("output") or {}
    return CiRun(
        id=f"run/{item['id']}",
        name=item["name"],
        state=_check_run_state(item),
        url=item.get("html_url") or "",
        summary="\n".join(filter(None, (output.get("title"), output.get("summary"))))[:_LOG_CHARACTERS],
        at=_time(item.get("completed_at")),
        job=item["id"] if _is_from_actions(item) else None,
    )


def _is_from_actions(check_run: Any) -> bool:
    return bool((check_run.get("app") or {}).get("slug") == "github-actions")


def _status(item: Any) -> CiRun:
    return CiRun(
        id=f"status/{item['id']}",
        name=item["context"],
        state=_status_state(item),
        url=item.get("target_url") or "",
        summary=item.get("description") or "",
        at=_time(item.get("updated_at")),
    )


def _pull_state(item: Any, *, merged: bool) -> Literal["open", "draft", "merged", "closed"]:
    if merged:
        return "merged"
    if item["state"] == "closed":
        return "closed"
    return "draft" if item["draft"] else "open"


def _check_run_state(item: Any) -> Literal["pending", "passed", "failed"]:
    if item["status"] != "completed":
        return "pending"
    return "passed" if item["conclusion"] in _HARMLESS else "failed"


def _status_state(item: Any) -> Literal["pending", "passed", "failed"]:
    if item["state"] == "pending":
        return "pending"
    return "passed" if item["state"] == "success" else "failed"
