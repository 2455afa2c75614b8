"""Calls GitHub's REST API through `gh api`, which holds the person's sign-in so that we never see a token."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.launcher import Policy, launch
from quarterdeck.system.processes import end_tree

_CALL_SECONDS = 60
_MAX_PAGES = 30
_PAGE_SIZE = 100
_WITH_ESCAPES = "--allow-escape-sequences"
_REMEMBERED_REPLIES = 200
_VERSION = "X-GitHub-Api-Version: 2022-11-28"  # the next one has no `merge_commit_sha`
_GH_NEEDS_SIGN_IN = 4  # see `gh help exit-codes`
_NEXT_PAGE = re.compile(r'<([^>]*)>;\s*rel="next"')
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_LOUD = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")  # these would change what gh prints


class RateLimited(KnownError):
    """The forge wants no call for `seconds`."""

    def __init__(self, seconds: float) -> None:
        super().__init__("pulls.RATE_LIMITED", count=max(1, round(seconds / 60)))
        self.seconds = seconds


@dataclass(frozen=True)
class Reply:
    """One HTTP answer, as `gh api` printed it."""

    status: int
    headers: dict[str, str]
    body: str


async def run_program(command: Sequence[str], *, stdin: str = "") -> tuple[int, str, str]:
    """The exit status, output and errors of a program that uses the network and has nobody to prompt."""
    policy = Policy("tool", env=_QUIET, inherits=lambda name: name not in _LOUD)
    pipe = asyncio.subprocess.PIPE
    process, identity = await launch(command, policy, stdin=pipe, stdout=pipe, stderr=pipe)
    try:
        async with asyncio.timeout(_CALL_SECONDS):
            output, errors = await process.communicate(stdin.encode())
    except BaseException as error:
        await end_tree(identity)
        await process.communicate()
        if isinstance(error, TimeoutError):
            raise KnownError("pulls.FORGE_TIMED_OUT", program=command[0], seconds=_CALL_SECONDS) from None
        raise
    return await process.wait(), output.decode(errors="replace"), errors.decode(errors="replace").strip()


class Calls:
    """The calls under one repository's address. Repeats are conditional, and those cost no rate limit."""

    def __init__(self, host: str, repository: str) -> None:
        self._host = host
        self._repository = repository
        self._replies: dict[str, Reply] = {}
        self._quiet_until = 0.0

    async def get(self, path: str) -> Any:
        return self._json(await self._conditional(path))

    async def post(self, path: str, body: Mapping[str, object]) -> Any:
        return self._json(await self._call(path, "--method", "POST", "--input", "-", stdin=json.dumps(body)))

    async def text(self, path: str) -> str:
        """May hold terminal escapes, which the caller removes."""
        try:
            return (await self._call(path)).body
        except KnownError as error:
            # A recent gh prints a coloured log only with this option, which an older one does not know.
            if _WITH_ESCAPES not in str(error.params.get("cause")):
                raise
            return (await self._call(path, _WITH_ESCAPES)).body

    async def each(self, path: str, *, inside: str | None = None, **query: str) -> AsyncIterator[Any]:
        """A list's items, a page at a time. `inside` names the list where the reply wraps it in an object."""
        parameters = urlencode({**query, "per_page": _PAGE_SIZE})
        for _ in range(_MAX_PAGES):
            reply = await self._conditional(f"{path}?{parameters}")
            page = self._json(reply)
            items = page[inside] if inside else page
            following = _NEXT_PAGE.search(reply.headers.get("link", ""))
            if following is None and len(items) == _PAGE_SIZE:
                self._replies.pop(f"{path}?{parameters}", None)  # it may gain a next page and keep its ETag
            for item in items:
                yield item
            if following is None:
                return
            parameters = urlsplit(following[1]).query  # only the query, so that no reply can send us to another host

    async def _conditional(self, path: str) -> Reply:
        known = self._replies.get(path)
        reply = await self._call(path, *(["--header", f"If-None-Match: {known.headers['etag']}"] if known else []))
        if known and reply.status == 304:
            reply = known
        self._replies.pop(path, None)
        if "etag" in reply.headers:
            self._replies[path] = reply
            if len(self._replies) > _REMEMBERED_REPLIES:
                del self._replies[next(iter(self._replies))]
        return reply

    async def _call(self, path: str, *options: str, stdin: str = "") -> Reply:
        if (left := self._quiet_until - time.time()) > 0:
            raise RateLimited(left)
        address = f"repos/{self._repository}/{path}"
        command = ["gh", "api", "--hostname", self._host, "--include", "--header", _VERSION, *options, address]
        try:
            status, output, errors = await run_program(command, stdin=stdin)
        except FileNotFoundError:
            raise KnownError("pulls.GH_MISSING") from None
        if status == _GH_NEEDS_SIGN_IN:
            raise KnownError("pulls.GH_SIGNED_OUT", host=self._host)
        reply = _parse_reply(output)
        if reply is None or (status and reply.status < 300):
            raise KnownError("pulls.FORGE_UNREACHABLE", host=self._host, cause=errors[-300:])
        pause = _pause_asked(reply)
        self._quiet_until = time.time() + pause
        if reply.status < 400:
            return reply
        raise RateLimited(pause) if pause else self._refusal(reply)

    def _refusal(self, reply: Reply) -> KnownError:
        if reply.status == 401:
            return KnownError("pulls.GH_SIGNED_OUT", host=self._host)
        if reply.status == 404:
            return KnownError("pulls.FORGE_NOT_FOUND", host=self._host, repository=self._repository)
        key = "pulls.FORGE_UNREACHABLE" if reply.status >= 500 else "pulls.FORGE_REFUSED"
        return KnownError(key, host=self._host, cause=_explanation(reply))

    def _json(self, reply: Reply) -> Any:
        try:
            return json.loads(reply.body)
        except (ValueError, RecursionError):
            raise KnownError("pulls.FORGE_UNREADABLE", host=self._host) from None


def _parse_reply(output: str) -> Reply | None:
    head, _, body = output.partition("\r\n\r\n")
    status = re.match(r"HTTP/\S+ (\d{3})", head)
    if status is None:
        return None
    fields = (line.partition(":") for line in head.splitlines()[1:])
    return Reply(int(status[1]), {name.lower(): value.strip() for name, _, value in fields}, body)


def _pause_asked(reply: Reply) -> float:
    """In the order that GitHub's guide to rate limits gives."""
    with suppress(KeyError, ValueError):
        return max(1, int(reply.headers["retry-after"]))
    if reply.headers.get("x-ratelimit-remaining") == "0":
        with suppress(KeyError, ValueError):
            return min(3600, max(1, int(reply.headers["x-ratelimit-reset"]) - time.time()))
    limited = reply.status == 429 or (reply.status == 403 and "rate limit" in reply.body.lower())
    return 60 if limited else 0


def _explanation(reply: Reply) -> str:
    try:
        body = json.loads(reply.body)
        details = [
            each if isinstance(each, str) else each.get("message") or f"{each.get('field')} {each.get('code')}"
            for each in body.get("errors", [])
        ]
        return "; ".join([body["message"], *details])[:500]
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"HTTP {reply.status}"
