"""Starts and follows tasks on a `deck`, as a client would."""

from quarterdeck.api.methods.tasks import GetTask, StartTask
from quarterdeck.domain.tasks import TaskSpec
from tests.support.engine import until


def writes(files):
    return [{"write": path, "text": text} for path, text in files.items()]


def rule(when, *steps, **conditions):
    """A worker's rule."""
    return {"when": when, "coordinator": False, "steps": list(steps), **conditions}


def tool_rule(when, name, /, **arguments):
    """The coordinator calls a tool once, and says what it answered."""
    steps = [{"mcp": name, "arguments": arguments}, {"say": "${result}"}]
    return {"when": when, "coordinator": True, "times": 1, "steps": steps}


class Crew:
    def __init__(self, deck):
        self.deck = deck
        self.rules = []

    def script(self, *rules):
        """Later rules take precedence."""
        self.rules = [*rules, *self.rules]
        self.deck.agent.script(self.rules)

    async def start(self, title, *steps, **spec):
        """A task whose worker takes these steps when it gets its brief."""
        brief = f"Please do <{title}>."
        self.rules.append(rule(brief, *steps))
        self.script()
        spec = TaskSpec(**{"title": title, "brief": brief, "agent": "scripted"} | spec)
        return await self.deck.call(StartTask(project="shop", spec=spec))

    async def finish(self, title, files, **spec):
        task = await self.start(title, *writes(files), {"say": "Done."}, **spec)
        await self.deck.settle()
        return await self.get(task)

    async def call(self, method, task, **fields):
        return await self.deck.call(method(project="shop", task=getattr(task, "id", task), **fields))

    async def get(self, task):
        return await self.call(GetTask, task)

    async def card(self, task):
        return await self.deck.conversation((await self.get(task)).conversation)

    async def until(self, task, holds):
        async def look():
            found = await self.get(task)
            return found if holds(found) else None

        return await until(look)

    async def at_gate(self, name):
        await until(lambda: name in self.deck.agent.results("gate"))

    async def use_tool(self, name, /, **arguments):
        word = f"use-{len(self.rules)}."
        self.script(tool_rule(word, name, **arguments))
        coordinator = await self.deck.say(word)
        entries = await self.deck.entries(coordinator)
        asked = next(entry.position for entry in entries if entry.text == word)
        return next(entry.text for entry in entries[asked:] if entry.role == "agent")

    async def told(self, task):
        """What the worker was sent."""
        return [entry.text for entry in await self.deck.entries(task.conversation) if entry.role in ("brief", "user")]

    async def wakes(self):
        return await self.deck.entries((await self.deck.project()).coordinator, "wake")
