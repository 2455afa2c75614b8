"""Projects, their repositories and their rules."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from quarterdeck.domain.base import Model, Phrase

Permissions = Literal["ask", "auto", "trust"]


class Repository(Model):
    name: str
    path: str
    base: str
    remote: str | None = None
    setup: str | None = None
    check: str | None = None
    run: str | None = None
    folder: str = ""  # the project's part of a monorepo, such as `apps/web`; empty for the whole repository
    test_report: str | None = None  # the JUnit XML that `check` writes, from `folder`, for a runner that we do not know

    def working_folder(self, checkout: Path | None = None) -> Path:
        """Where agents and commands start in `checkout`, which is the person's own unless given."""
        return (checkout or Path(self.path)) / self.folder


class Rules(Model):
    """Everything that `project set` takes, besides `name` and the settings of one `Repository`."""

    worker_agent: str | None = None  # None: the coordinator's agent
    worker_model: str | None = Field(default=None, max_length=200)  # of that agent; None: its default
    worker_effort: str | None = Field(default=None, max_length=200)
    permissions: Permissions = "ask"
    sandbox: bool = False  # the coordinator, the workers and the project's commands are confined
    sandbox_read: str | None = Field(default=None, max_length=20_000)  # more files and folders, one a line
    sandbox_write: str | None = Field(default=None, max_length=20_000)
    sandbox_variables: str | None = Field(default=None, max_length=20_000)  # keys that are passed in, one name a line
    coordinator_name: str | None = Field(default=None, max_length=200)
    instructions: str | None = Field(default=None, max_length=20_000)

    max_workers: int = Field(default=4, ge=1)
    max_wakes: int = Field(default=20, ge=0)  # since the person last spoke or acted
    max_trigger_wakes: int = Field(default=50, ge=0)  # a day
    max_unreviewed: int | None = Field(default=None, ge=0)
    max_daily_tokens: int | None = Field(default=None, ge=0)
    max_daily_cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    stall_minutes: float = Field(default=15, gt=0, allow_inf_nan=False)
    resume_after_limit: bool = False

    check_minutes: float = Field(default=20, gt=0, allow_inf_nan=False)
    max_checks: int = Field(default=2, ge=1)  # at once
    check_retries: int = Field(default=2, ge=0)
    merge_method: Literal["merge", "squash", "rebase"] = "merge"
    hooks: bool = False  # the repository's commit hooks judge what lands
    review: str | None = None  # the agent that reviews each finished task
    auto_merge: bool = False
    auto_push: bool = False  # new commits of a task whose pull request is open

    memory_writes: Literal["propose", "direct"] = "propose"  # a worker's
    memory_remote: str | None = None

    @property
    def confinement(self) -> tuple[str | None, ...]:
        """Empty with the sandbox off. When it changes, so may what an agent or a check can do."""
        return (self.sandbox_read, self.sandbox_write, self.sandbox_variables) if self.sandbox else ()


def listed(lines: str | None) -> list[str]:
    """The entries of a setting that has one a line."""
    return [line.strip() for line in (lines or "").splitlines() if line.strip()]


class SandboxSupport(Model):
    """Whether the engine's machine can confine programs."""

    works: bool
    problem: Phrase | None = None  # the cause and the next step


class Notice(Model):
    """Something about a repository that the person should know. It goes when it is no longer true."""

    repository: str
    kind: str  # `behind`, `missing` or `no_base`
    text: Phrase


class Project(Model):
    id: str
    name: str
    path: str  # of the first repository
    repositories: list[Repository]
    rules: Rules
    coordinator: str | None = None  # a conversation's id
    paused: Phrase | None = None
    created_at: float = 0
    notices: list[Notice] = []


class DiskUse(Model):
    """What a project's check folders take, with those of Try it and the caches in them."""

    bytes: int
    folders: int
    in_use: int  # of those folders
    freed_bytes: int = 0  # by the cleaning that this answers
    undeletable: list[str] = []  # folders with another user's files, as a command run in Docker leaves them
