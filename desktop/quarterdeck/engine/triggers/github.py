"""Looks on GitHub for new pull requests, review comments and failed checks."""

import asyncio
import math
import time
from collections.abc import Sequence
from pathlib import Path

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.pulls import CiRun, Remark
from quarterdeck.domain.titles import tidy_title
from quarterdeck.domain.triggers import GitHubSource
from quarterdeck.engine.core.lookup import find_repository
from quarterdeck.engine.triggers.listener import Listener
from quarterdeck.engine.triggers.transactions import Incoming, is_known
from quarterdeck.repos.forge import Forge, Pull, RateLimited
from quarterdeck.store.tables.triggers import TriggerRow
from quarterdeck.store.transaction import Tx

POLL_SECONDS = 60.0
_SLOWEST = 5  # times that, after a quiet spell
_PULLS_CHECKED = 10
_SETTLED_SECONDS = 120  # time stamps are coarse, so a pull request that has just changed is read again
_DAY = 24 * 3600


async def listen(listener: Listener) -> None:
    source = listener.row.source
    assert isinstance(source, GitHubSource)
    repository = await listener.store.read(
        lambda tx: find_repository(tx.project(listener.row.project), source.repository)
    )
    poller = _Poller(listener, source, await Forge.of(Path(repository.path), repository.base), repository.base)
    slowness = 1.0
    while True:
        try:
            slowness = 1 if await poller.poll() else min(slowness * 1.5, _SLOWEST)
            listener.failures = 0
            wait = POLL_SECONDS * slowness
        except RateLimited as limit:
            await listener.report(limit)
            wait = max(limit.seconds, POLL_SECONDS)
        except KnownError as error:
            wait = POLL_SECONDS + await listener.failed(error)
        await asyncio.sleep(wait)


class _Poller:
    def __init__(self, listener: Listener, source: GitHubSource, forge: Forge, base: str) -> None:
        self._listener = listener
        self._events = source.events
        self._forge = forge
        self._base = base
        self._read: set[tuple[int, float]] = set()  # pull requests whose remarks are recorded, as of their last change

    async def poll(self) -> bool:
        """Returns whether there was news."""
        # Whole days, so that the same question is asked all day and GitHub can answer "not modified".
        yesterday = (time.time() // _DAY - 1) * _DAY

        def move_on(tx: Tx, row: TriggerRow) -> None:
            row.since = max(row.since, yesterday)

        began = time.time()
        pulls = await self._forge.open_pulls()
        events = await self._look(pulls, math.floor(self._listener.row.since))
        if not events:
            await self._listener.report(None)
        elif await self._listener.record(events) == "full":
            return False
        self._read = {(each.number, each.updated_at) for each in pulls if each.updated_at < began - _SETTLED_SECONDS}
        if self._listener.row.since < yesterday:
            await self._listener.change(move_on)
            self._listener.row.since = yesterday
        return bool(events)

    async def _look(self, pulls: Sequence[Pull], since: float) -> list[Incoming]:
        found = []
        if "pulls" in self._events:
            found += [_opened(pull) for pull in reversed(pulls) if pull.created_at >= since]
        if "comments" in self._events:
            remarks = {each.id: each for each in await self._forge.review_comments(since)}
            for pull in pulls:
                if pull.updated_at >= since and (pull.number, pull.updated_at) not in self._read:
                    remarks |= {each.id: each for each in await self._forge.remarks(pull.number)}
            found += [
                _commented(each) for each in sorted(remarks.values(), key=lambda each: each.at) if each.at >= since
            ]
        found = [event for event in found if await self._is_new(event.key)]
        if "checks" in self._events:
            places = {self._base: self._base} | {pull.head: f"#{pull.number}" for pull in pulls[:_PULLS_CHECKED]}
            for ref, place in places.items():
                for run in await self._failed_checks(ref):
                    if run.at >= since and await self._is_new(run.id):
                        found.append(_failed(run, place, await self._forge.log_of(run)))
        return found

    async def _failed_checks(self, ref: str) -> list[CiRun]:
        try:
            return await self._forge.failed_checks(ref)
        except KnownError as error:
            if "No commit found" in str(error.params.get("cause")):  # a base branch that was never pushed
                return []
            raise

    async def _is_new(self, key: str) -> bool:
        return not await self._listener.store.read(lambda tx: is_known(tx, self._listener.row.id, key))


def _opened(pull: Pull) -> Incoming:
    title = Phrase.of("triggers.pull_opened", author=pull.author, number=pull.number, title=tidy_title(pull.title))
    return Incoming(f"pull/{pull.number}", title, f"{pull.url}\n{pull.body}")


def _commented(remark: Remark) -> Incoming:
    place = ":".join(str(part) for part in (remark.path, remark.line) if part)
    title = Phrase.of("triggers.pull_commented", author=remark.author, number=remark.pull)
    return Incoming(remark.id, title, "\n".join(filter(None, (remark.url, place, remark.verdict, remark.text))))


def _failed(run: CiRun, place: str, log: str) -> Incoming:
    title = Phrase.of("triggers.check_failed", name=tidy_title(run.name), place=place)
    return Incoming(run.id, title, "\n".join(filter(None, (run.url, run.summary, log))))
