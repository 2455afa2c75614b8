"""Plays the demo in a terminal: acts as the person would, and tells what the engine reports."""

import asyncio
from pathlib import Path

from quarterdeck.api.client import Client
from quarterdeck.api.methods.conversations import ReadEntries
from quarterdeck.api.methods.engine import FollowEvents
from quarterdeck.api.methods.projects import WaitForProject
from quarterdeck.api.methods.requests import Answer, Inbox
from quarterdeck.api.methods.tasks import GetDiff, ListTasks, MergeTask, SendFindings
from quarterdeck.demo import sample, stage
from quarterdeck.demo.screen import Screen
from quarterdeck.domain.base import Json
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ConversationChanged, Event
from quarterdeck.domain.projects import Project
from quarterdeck.domain.tasks import Task
from quarterdeck.text.i18n import tr

_PATIENCE_SECONDS = 600
_READING_SECONDS = 1.5
_LOG = ("log", "--oneline", "--first-parent")


async def play(home: Path, screen: Screen) -> Json:
    screen.heading(tr("demo.heading"))
    screen.note(tr("demo.scripted"))
    screen.speech(tr("demo.you"), tr("demo.opening"))
    connecting = asyncio.create_task(Client.connect(home))
    try:
        client = await asyncio.shield(connecting)
    except asyncio.CancelledError:
        await (await connecting).close()  # an engine that is on its way up could not be stopped
        raise
    async with client:
        project = await stage.seed(client, home, paced=screen.is_live)
        return await _TerminalDemo(client, project, screen).run()


class _TerminalDemo:
    def __init__(self, client: Client, project: Project, screen: Screen) -> None:
        self._client = client
        self._project = project
        self._screen = screen
        self._changes: asyncio.Queue[Conversation | None] = asyncio.Queue()
        self._told: set[tuple[str, str]] = set()  # a task and the news of it
        self._position = 0  # in the coordinator's transcript
        self._wakes = 0

    async def run(self) -> Json:
        self._client.on_event = self._on_event
        await self._client.call(FollowEvents())
        await self._watch()
        requests = await self._client.call(Inbox())
        for request in requests:
            await self._pause()
            option = next(option for option in request.options if option.kind == "allow_once")
            await self._client.call(Answer(request=request.id, option=option.id))
            self._screen.speech(tr("demo.you"), tr("demo.allowed", title=request.title))
        await self._watch()
        await self._send_findings()

        self._screen.heading(tr("demo.reviewing"))
        tasks = [await self._merge(task) for task in await self._client.call(ListTasks(project=self._project.id))]
        if not tasks:
            raise KnownError("demo.OFF_SCRIPT", cause=tr("demo.no_tasks"))
        history = await asyncio.to_thread(sample.git, Path(self._project.path), *_LOG)
        self._screen.code(f"$ git {' '.join(_LOG)}", *history.splitlines())
        return {
            "scripted": True,
            "tasks": [task.model_dump(include={"id", "title", "state", "branch", "check"}) for task in tasks],
            "requests": [request.title for request in requests],
            "wakes": self._wakes,
        }

    async def _send_findings(self) -> None:
        for task in await self._client.call(ListTasks(project=self._project.id)):
            if task.findings:
                await self._pause()
                self._screen.speech(tr("demo.you"), tr("demo.findings_sent", task=task.id))
                await self._client.call(SendFindings(project=task.project, task=task.id))
                await self._watch()

    def _on_event(self, seq: int, event: Event) -> None:
        if isinstance(event, ConversationChanged):
            self._changes.put_nowait(event.conversation)

    async def _pause(self) -> None:
        await asyncio.sleep(_READING_SECONDS if self._screen.is_live else 0)

    async def _watch(self) -> None:
        """Tells what happens until nothing can go on without the person."""
        quiet = asyncio.create_task(
            self._client.call(WaitForProject(project=self._project.id, timeout=_PATIENCE_SECONDS))
        )
        quiet.add_done_callback(lambda _: self._changes.put_nowait(None))
        answering = False
        try:
            while changed := await self._changes.get():
                if changed.trouble:
                    raise KnownError("demo.OFF_SCRIPT", cause=changed.trouble.reason)
                if changed.task:
                    self._tell_task(changed.task, changed.asking)
                else:
                    if answering and changed.turn == "idle":
                        await self._tell_answer()
                    answering = changed.turn != "idle"
            await quiet
        finally:
            quiet.cancel()
        while await self._tell_answer():  # a turn that followed another at once, or whose event is still on its way
            pass

    def _tell_task(self, task: Task, asking: str | None) -> None:
        state = "asking" if asking else task.state
        news = f"finished with {len(task.findings)}" if state == "finished" else state
        if (task.id, news) in self._told or (state == "finished" and task.step):
            return
        self._told.add((task.id, news))
        if state == "working":
            self._screen.task("◌", "accent", task.id, tr("demo.working", title=task.title))
        elif asking:
            self._screen.task("◆", "waiting", task.id, tr("demo.asks", title=asking))
        elif state == "finished" and (facts := task.evidence):
            self._screen.task(
                "●", "accent", task.id, tr("demo.finished", count=facts.files, added=facts.added, removed=facts.removed)
            )
            if task.check and task.check.passed:
                self._screen.detail(tr("demo.checked", command=task.check.command))
            for finding in task.findings:
                self._screen.task("▲", "waiting", task.id, str(finding.text))

    async def _tell_answer(self) -> bool:
        """Tells the coordinator's next turn, each of which ends with one answer."""
        assert self._project.coordinator
        page = await self._client.call(ReadEntries(conversation=self._project.coordinator, start=self._position))
        for entry in page.entries:
            self._position = entry.position + 1
            if entry.role == "agent":
                self._screen.speech(tr("demo.coordinator"), entry.text)
                return True
            if entry.role == "wake":
                self._wakes += 1
                self._screen.note(tr("demo.woken", tasks=", ".join(item.task for item in entry.wake if item.task)))
        return False

    async def _merge(self, task: Task) -> Task:
        await self._pause()
        diff = await self._client.call(GetDiff(project=task.project, task=task.id))
        merged = await self._client.call(MergeTask(project=task.project, task=task.id))
        self._screen.task("✓", "good", task.id, tr("demo.merged", title=task.title))
        for file in diff.files:
            self._screen.detail(f"{file.path:<12} +{file.added} −{file.removed}")
        return merged
