"""Adding, changing and forgetting projects."""

import asyncio
import posixpath
import re
from pathlib import Path, PureWindowsPath

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import Progress
from quarterdeck.domain.projects import Permissions, Project, Repository, Rules, SandboxSupport
from quarterdeck.domain.secrets import has_password
from quarterdeck.domain.tasks import BLOCKED
from quarterdeck.domain.titles import required_title
from quarterdeck.engine.core.agents import find_agent
from quarterdeck.engine.core.budget import continue_project, rules_changed
from quarterdeck.engine.core.core import Service
from quarterdeck.engine.core.lookup import find_project, find_repository, usual_agent
from quarterdeck.engine.core.sandboxes import sandbox_folder
from quarterdeck.engine.core.turns.messages import release
from quarterdeck.engine.projects.rules import REPOSITORY_KEYS, Value, with_rule
from quarterdeck.engine.projects.sandbox_rules import FOLDER_KEYS, checked_folders, require_sandbox
from quarterdeck.repos.folders import delete_folder
from quarterdeck.repos.git import git
from quarterdeck.repos.inspection import branch_exists, clone, clone_url, initialise_repository, inspect_repository
from quarterdeck.store.entries import files_folder
from quarterdeck.store.tables.conversations import ConversationRow
from quarterdeck.store.tables.projects import ProjectRow
from quarterdeck.store.tables.tasks import TaskRow
from quarterdeck.store.transaction import Tx
from quarterdeck.text.pasted import pasted_path, unquoted

_OWN_FOLDERS = ("worktrees", "checks", "projects", "memory", "sandboxes")  # in the data folder


class Projects(Service):
    """Adds, changes and removes projects and their repositories."""

    async def all(self) -> list[Project]:
        return await self.store.read(all_projects)

    async def get(self, project: str) -> Project:
        return await self.store.read(lambda tx: find_project(tx, project).view())

    async def add(
        self,
        caller: Caller,
        source: str,
        *,
        name: str | None,
        permissions: Permissions,
        initialise: bool,
        sandbox: bool = False,
    ) -> Project:
        def check_name(tx: Tx) -> None:
            if name is not None:
                _free_name(tx, name)

        await self.store.read(check_name)  # before a clone that may take minutes
        if sandbox:
            await require_sandbox()
        repository = await self._repository(caller, source, initialise)

        def add(tx: Tx) -> Project:
            _check_unclaimed(tx, repository)
            taken = [row.name for row in tx.all(ProjectRow)]
            chosen = _numbered(repository.name, taken) if name is None else _free_name(tx, name)
            rules = Rules(permissions=permissions, sandbox=sandbox)
            return tx.insert(ProjectRow(name=chosen, repositories=[repository], rules=rules, created_at=tx.now)).view()

        return await self.store.write(add)

    async def add_repository(self, caller: Caller, project: str, source: str, *, initialise: bool) -> Project:
        await self.get(project)
        repository = await self._repository(caller, source, initialise)

        def add(tx: Tx) -> Project:
            _check_unclaimed(tx, repository)
            row = find_project(tx, project)
            name = _numbered(repository.name, [each.name for each in row.repositories])
            row.repositories = [*row.repositories, repository.model_copy(update={"name": name})]
            return row.view()

        return await self.store.write(add)

    async def set(self, project: str, key: str, value: Value, repository: str | None = None) -> Project:
        key = key.strip().lower().replace("-", "_")
        if isinstance(value, str) and not value.strip():
            value = None
        if key == "memory_remote" and has_password(str(value)):  # rules go to every client, and into the event log
            raise KnownError("projects.PASSWORD_IN_ADDRESS")
        if isinstance(value, str) and "\0" in value:
            raise KnownError("common.NOT_TEXT", name=key)
        if key == "path":
            return await self._relocate(project, repository, str(value or ""))
        if key in ("base", "folder"):
            chosen = await self.store.read(lambda tx: find_repository(find_project(tx, project), repository))
            read = _base_branch if key == "base" else _working_folder
            value = await read(Path(chosen.path), value)

        if key in FOLDER_KEYS:
            owner = await self.store.read(lambda tx: find_project(tx, project))
            value = await checked_folders(self.core.home, owner, key, None if value is None else str(value))
        if key == "sandbox" and with_rule(Rules(), key, value).sandbox:
            await require_sandbox()
        if key in ("worker_model", "worker_effort") and value is not None:
            await self._check_worker_model(project, key, value)
        before = (await self.get(project)).rules.confinement

        def change(tx: Tx) -> Project:
            row = find_project(tx, project)
            if key == "name":
                row.name = _free_name(tx, str(value or ""), keeper=row)
            elif key in REPOSITORY_KEYS:
                old = find_repository(row, repository)
                new = old.model_copy(update={key: None if value is None else str(value)})
                _check_test_report(new)
                if new.folder != old.folder:
                    _check_unclaimed(tx, new)
                row.repositories = [new if each is old else each for each in row.repositories]
            else:
                is_agent = key in ("worker_agent", "review") and value is not None
                row.rules = with_rule(row.rules, key, find_agent(tx, str(value)).name if is_agent else value)
                rules_changed(tx, row)
                if row.rules.confinement != before:
                    for task in tx.all(TaskRow, TaskRow.project == row.id):
                        task.warn(BLOCKED, None)
            return row.view()

        changed = await self.store.write(change)
        if changed.rules.sandbox and not before:
            await self.core.sessions.close_idle(changed.id, sandboxed=False)
        return changed

    async def _check_worker_model(self, project: str, key: str, value: Value) -> None:
        """Until the project has an agent nothing can be known, and a wrong name stops each task instead."""
        row = await self.store.read(lambda tx: find_project(tx, project))
        rules = with_rule(row.rules, key, value)
        if agent := await self.store.read(lambda tx: usual_agent(tx, row)):
            effort = rules.worker_effort if key == "worker_effort" else None
            await self.core.models.check(agent, row.id, rules.worker_model, effort)

    async def allow(self, project: str, path: str, *, write: bool) -> Project:
        key = "sandbox_write" if write else "sandbox_read"
        known = getattr((await self.get(project)).rules, key) or ""
        return await self.set(project, key, f"{known}\n{path}")

    async def sandbox_support(self) -> SandboxSupport:
        try:
            await require_sandbox()
        except KnownError as error:
            return SandboxSupport(works=False, problem=Phrase.from_error(error))
        return SandboxSupport(works=True)

    async def go_on(self, caller: Caller, project: str) -> Project:
        def go_on(tx: Tx) -> Project:
            row = find_project(tx, project)
            continue_project(tx, row, caller)
            if row.coordinator:
                release(tx, tx.conversation(row.coordinator))
            return row.view()

        return await self.store.write(go_on)

    async def remove(self, project: str) -> None:
        def conversations(tx: Tx) -> list[ConversationRow]:
            return tx.all(ConversationRow, ConversationRow.project == row.id)

        def check_idle(tx: Tx) -> None:
            if any(each.turn != "idle" for each in conversations(tx)):
                raise KnownError("projects.PROJECT_BUSY", project=row.name)

        def forget(tx: Tx) -> list[ConversationRow]:
            check_idle(tx)
            gone = conversations(tx)
            tx.delete(tx.project(row.id))
            return gone

        row = await self.store.read(lambda tx: find_project(tx, project))
        await self.store.read(check_idle)
        for hook in self.core.hooks.removing_project:
            await hook(row)
        for conversation in await self.store.write(forget):
            await self.core.sessions.close(conversation.id)
            await delete_folder(files_folder(self.core.home, conversation.id))
        await delete_folder(sandbox_folder(self.core.home, row.id))

    async def _relocate(self, project: str, name: str | None, source: str) -> Project:
        """Follows a repository that the person has moved or renamed."""

        def change(tx: Tx) -> Project:
            row = find_project(tx, project)
            _check_unclaimed(tx, new)
            row.repositories = [new if each.name == old.name else each for each in row.repositories]
            for chat in tx.all(ConversationRow, ConversationRow.project == row.id, ConversationRow.kind == "chat"):
                if chat.folder and Path(chat.folder).is_relative_to(old.path):
                    chat.folder = str(root / Path(chat.folder).relative_to(old.path))
            return row.view()

        old = await self.store.read(lambda tx: find_repository(find_project(tx, project), name))
        path = pasted_path(source)
        if not path.is_absolute():
            raise KnownError("projects.PATH_INVALID", path=source)
        # Tasks' branches and saved work are in the repository itself, so another clone could not stand in for it.
        if await asyncio.to_thread(Path(old.path, ".git").exists):
            raise KnownError("projects.NOT_MOVED", path=old.path)
        root = await asyncio.to_thread((await inspect_repository(path)).root.resolve)
        new = old.model_copy(update={"path": str(root)})
        await git(root, "worktree", "repair", ok=None)  # fails over a folder that is gone, having mended the others
        return await self.store.write(change)

    async def _repository(self, caller: Caller, source: str, initialise: bool) -> Repository:
        source = unquoted(source)
        if not source or "\0" in source:
            raise KnownError("projects.PATH_INVALID", path=source)
        path = pasted_path(source)
        if not path.is_absolute():
            if clone_url(source) is None:
                raise KnownError("projects.PATH_INVALID", path=source)
            if has_password(source):  # git would show it in its arguments, and keep it where every worker reads
                raise KnownError("projects.PASSWORD_IN_ADDRESS")
            path = await self._clone(caller, source)
        place, home = await asyncio.to_thread(lambda: (path.resolve(), self.core.home.resolve()))
        if any(place.is_relative_to(home / own) for own in _OWN_FOLDERS):
            raise KnownError("projects.OWN_FOLDER", path=path)
        try:
            facts = await inspect_repository(path)
        except KnownError as error:
            if not (initialise and error.code in ("NOT_A_REPOSITORY", "NO_COMMITS")):
                raise
            if home.is_relative_to(place):  # its first commit would hold the database, keys and all
                raise KnownError("repos.FOLDER_TOO_BROAD", path=path) from error
            await initialise_repository(path)
            facts = await inspect_repository(path)
        root = await asyncio.to_thread(facts.root.resolve)
        folder = _folder_within(root, await asyncio.to_thread(path.resolve))
        name = (root / folder).name or "root"
        return Repository(name=name, path=str(root), base=facts.branch or "", remote=facts.remote, folder=folder)

    async def _clone(self, caller: Caller, source: str) -> Path:
        def report(_phase: str, fraction: float | None) -> None:
            step = Phrase.of("projects.cloning", name=name)
            self.store.bus.signal(Progress(request=caller.request_id or "", step=step, fraction=fraction))

        name = re.split(r"[/:\\]", source.rstrip("/").removesuffix(".git"))[-1].strip(". ") or "repository"
        clones = self.core.home / "clones"
        taken = await asyncio.to_thread(lambda: [path.name for path in clones.glob("*")])
        folder = clones / _numbered(name, taken)
        await clone(source, folder, report)
        return folder


def all_projects(tx: Tx) -> list[Project]:
    return [row.view() for row in tx.all(ProjectRow, order=ProjectRow.created_at)]


async def _base_branch(root: Path, value: Value) -> str | None:
    if value is None:
        return (await inspect_repository(root)).branch
    if not await branch_exists(root, str(value)):
        raise KnownError("projects.BRANCH_NOT_FOUND", branch=value, path=root)
    return str(value)


def _folder_within(root: Path, place: Path) -> str:
    parts = place.relative_to(root).parts if place.is_relative_to(root) else ()
    return "" if ".git" in parts else "/".join(parts)


async def _working_folder(root: Path, value: Value) -> str:
    """From a path that is absolute, or relative to the top of the repository."""
    place = await asyncio.to_thread((root / pasted_path(str(value or "."))).resolve)
    if not place.is_relative_to(root) or not await asyncio.to_thread(place.is_dir):
        raise KnownError("repositories.FOLDER_NOT_INSIDE", folder=value, path=root)
    return _folder_within(root, place)


def _check_test_report(repository: Repository) -> None:
    """Checks run side by side, each in its own checkout, so a report anywhere else could be another's."""
    report = repository.test_report or ""
    from_top = posixpath.normpath(posixpath.join(repository.folder, report.replace("\\", "/")))
    if PureWindowsPath(report).anchor or from_top.split("/")[0] in ("..", "~"):
        raise KnownError("repositories.TEST_REPORT_OUTSIDE", path=report)


def _numbered(name: str, taken: list[str]) -> str:
    folded = {each.casefold() for each in taken}
    names = (f"{name}-{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(each for each in names if each.casefold() not in folded)


def _free_name(tx: Tx, name: str, keeper: ProjectRow | None = None) -> str:
    name = required_title(name)
    if any(row is not keeper and row.name.casefold() == name.casefold() for row in tx.all(ProjectRow)):
        raise KnownError("projects.NAME_TAKEN", name=name)
    return name


def _check_unclaimed(tx: Tx, repository: Repository) -> None:
    for row in tx.all(ProjectRow):
        if any(each.working_folder() == repository.working_folder() for each in row.repositories):
            raise KnownError("projects.PROJECT_EXISTS", path=repository.working_folder(), project=row.name)
