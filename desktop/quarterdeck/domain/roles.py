"""Named presets for a conversation or a task."""

from quarterdeck.domain.base import Model


class Role(Model):
    name: str
    description: str = ""
    agent: str | None = None
    model: str | None = None  # its id, or the name that the agent shows
    effort: str | None = None
    mode: str | None = None
    prompt_prefix: str = ""  # goes before the first message only
    built_in: bool = False
