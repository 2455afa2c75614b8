"""The web client and its devices."""

from quarterdeck.api.methods import web as api
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.web import Admission, Device, Pairing, WebStatus
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles


@handles(api.GetWebStatus)
async def status(engine: Engine, caller: Caller, call: api.GetWebStatus) -> WebStatus:
    return engine.web.status()


@handles(api.StartWeb)
async def start(engine: Engine, caller: Caller, call: api.StartWeb) -> WebStatus:
    return await engine.web.switch_on(caller, call.settings)


@handles(api.StopWeb)
async def stop(engine: Engine, caller: Caller, call: api.StopWeb) -> WebStatus:
    return await engine.web.switch_off()


@handles(api.PairDevice)
async def pair(engine: Engine, caller: Caller, call: api.PairDevice) -> Pairing:
    return engine.web.invite()


@handles(api.RevokeDevice)
async def revoke(engine: Engine, caller: Caller, call: api.RevokeDevice) -> Device:
    return await engine.web.devices.revoke(call.device)


@handles(api.AdmitDevice)
async def admit(engine: Engine, caller: Caller, call: api.AdmitDevice) -> Admission:
    return await engine.web.devices.admit(call.code, call.name)


@handles(api.IdentifyDevice)
async def identify(engine: Engine, caller: Caller, call: api.IdentifyDevice) -> Device:
    return await engine.web.devices.identify(call.token)
