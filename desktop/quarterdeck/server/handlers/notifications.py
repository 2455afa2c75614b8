"""Notifications from the engine's side."""

from quarterdeck.api.methods import notifications as api
from quarterdeck.domain.callers import Caller
from quarterdeck.domain.notifications import Destination, NotificationStatus
from quarterdeck.engine.engine import Engine
from quarterdeck.server.registry import handles


@handles(api.GetNotifications)
async def status(engine: Engine, caller: Caller, call: api.GetNotifications) -> NotificationStatus:
    return engine.notifications.status()


@handles(api.AddDestination)
async def add(engine: Engine, caller: Caller, call: api.AddDestination) -> Destination:
    return await engine.notifications.add_service(call.address, call.name, call.language)


@handles(api.RemoveDestination)
async def remove(engine: Engine, caller: Caller, call: api.RemoveDestination) -> Destination:
    return await engine.notifications.remove(call.destination)


@handles(api.SendTestNotification)
async def test(engine: Engine, caller: Caller, call: api.SendTestNotification) -> list[Destination]:
    return await engine.notifications.test(call.destination)


@handles(api.KeepAwake)
async def keep_awake(engine: Engine, caller: Caller, call: api.KeepAwake) -> NotificationStatus:
    return await engine.notifications.keep_awake(call.enabled)


@handles(api.GetPushKey)
async def push_key(engine: Engine, caller: Caller, call: api.GetPushKey) -> str:
    return await engine.notifications.destinations.push_key()


@handles(api.SubscribeDevice)
async def subscribe(engine: Engine, caller: Caller, call: api.SubscribeDevice) -> Destination:
    return await engine.notifications.subscribe(call.device, call.subscription, call.language)
