"""Projects and their boards."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.lanes import Board
from quarterdeck.domain.projects import DiskUse, Permissions, Project, SandboxSupport


class AddProject(Command, Returns[Project]):
    """Adds an absolute path, a git URL or `owner/repo`. A clone reports progress."""

    method = "project.add"
    after_crash = "repeat"
    source: str
    name: str | None = None
    permissions: Permissions = "ask"
    initialise: bool = False  # make a plain folder, or a repository with no commit, usable
    sandbox: bool = False


class AddRepository(Command, Returns[Project]):
    """Gives a project one more repository."""

    method = "project.add_repository"
    after_crash = "repeat"
    project: str
    source: str
    initialise: bool = False


class ListProjects(Query, Returns[list[Project]]):
    """All projects."""

    method = "project.list"


class GetProject(Query, Returns[Project]):
    """One project. A path may be any folder inside one of its repositories."""

    method = "project.get"
    project: str


class SetProject(Command, Returns[Project]):
    """Sets `name`, a rule, or a repository's `base`, `setup`, `check` or `run`. Null or "" restores the default."""

    method = "project.set"
    after_crash = "repeat"
    project: str
    key: str
    value: str | bool | int | float | None
    repository: str | None = None


class AllowPath(Command, Returns[Project]):
    """Adds a file or a folder to those that the project's sandbox can read, or write."""

    method = "project.allow"
    after_crash = "repeat"
    project: str
    path: str
    write: bool = False


class TrySandbox(Query, Returns[SandboxSupport]):
    """Starts an empty sandbox, to see whether the engine's machine can."""

    method = "sandbox.try"


class ContinueProject(Command, Returns[Project]):
    """Lifts a pause and the hold that Stop put on wakes."""

    method = "project.continue"
    after_crash = "answer"
    project: str


class UpdateBase(Command, Returns[Project]):
    """Fetches a repository's remote, and brings its base branch up to date. Nothing is pushed."""

    method = "project.update"
    after_crash = "repeat"
    project: str
    repository: str | None = None


class GetDiskUse(Query, Returns[DiskUse]):
    """Measures a project's check folders."""

    method = "project.disk"
    project: str


class CleanProject(Command, Returns[DiskUse]):
    """Removes a project's idle check folders, with their caches and the remembered results of checks."""

    method = "project.clean"
    after_crash = "repeat"
    project: str


class RemoveProject(Command, Returns[None]):
    """Forgets a project and its conversations. Its repositories and branches stay."""

    method = "project.remove"
    after_crash = "repeat"
    project: str


class GetBoard(Query, Returns[Board]):
    """The caller's cards, or everyone's."""

    method = "board"
    project: str
    everyone: bool = False


class WaitForProject(Query, Returns[Board]):
    """Returns when nothing can go on without the person."""

    method = "project.wait"
    project: str
    timeout: float | None = None
