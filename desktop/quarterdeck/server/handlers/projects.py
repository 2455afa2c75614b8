"""Projects and boards."""

from quarterdeck.api.methods import projects as api
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.lanes import Board
from quarterdeck.domain.projects import DiskUse, Project, SandboxSupport
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles


@handles(api.AddProject)
async def add(engine: Engine, caller: Caller, call: api.AddProject) -> Project:
    return await engine.projects.add(
        caller,
        call.source,
        name=call.name,
        permissions=call.permissions,
        initialise=call.initialise,
        sandbox=call.sandbox,
    )


@handles(api.AddRepository)
async def add_repository(engine: Engine, caller: Caller, call: api.AddRepository) -> Project:
    return await engine.projects.add_repository(caller, call.project, call.source, initialise=call.initialise)


@handles(api.ListProjects)
async def list_all(engine: Engine, caller: Caller, call: api.ListProjects) -> list[Project]:
    return await engine.projects.all()


@handles(api.GetProject)
async def get(engine: Engine, caller: Caller, call: api.GetProject) -> Project:
    await engine.tasks.notice_moves(call.project)
    return await engine.projects.get(call.project)


@handles(api.SetProject)
async def change(engine: Engine, caller: Caller, call: api.SetProject) -> Project:
    return await engine.projects.set(call.project, call.key, call.value, call.repository)


@handles(api.AllowPath)
async def allow(engine: Engine, caller: Caller, call: api.AllowPath) -> Project:
    return await engine.projects.allow(call.project, call.path, write=call.write)


@handles(api.TrySandbox)
async def try_sandbox(engine: Engine, caller: Caller, call: api.TrySandbox) -> SandboxSupport:
    return await engine.projects.sandbox_support()


@handles(api.ContinueProject)
async def go_on(engine: Engine, caller: Caller, call: api.ContinueProject) -> Project:
    return await engine.projects.go_on(caller, call.project)


@handles(api.UpdateBase)
async def update_base(engine: Engine, caller: Caller, call: api.UpdateBase) -> Project:
    return await engine.following.update(caller, call.project, call.repository)


@handles(api.GetDiskUse)
async def disk_use(engine: Engine, caller: Caller, call: api.GetDiskUse) -> DiskUse:
    return await engine.disk.measure(call.project)


@handles(api.CleanProject)
async def clean(engine: Engine, caller: Caller, call: api.CleanProject) -> DiskUse:
    return await engine.disk.clean(call.project)


@handles(api.RemoveProject)
async def remove(engine: Engine, caller: Caller, call: api.RemoveProject) -> None:
    await engine.projects.remove(call.project)


@handles(api.GetBoard)
async def board(engine: Engine, caller: Caller, call: api.GetBoard) -> Board:
    await engine.tasks.notice_moves(call.project)
    return await engine.boards.board(call.project, None if call.everyone else caller.account)


@handles(api.WaitForProject)
async def wait(engine: Engine, caller: Caller, call: api.WaitForProject) -> Board:
    await engine.boards.wait(call.project, call.timeout)
    return await engine.boards.board(call.project, caller.account)
