"""Adds and removes the places that notifications go to, and sends to them."""

import itertools
import time
from collections.abc import Mapping
from contextlib import suppress

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.notifications import Destination, Notification, Order, Outcome, PushSubscription
from quarterdeck.engine.core.secret_store import SecretStore
from quarterdeck.engine.notifications.saved import NotificationsFile
from quarterdeck.engine.notifications.sending import carry_out, carry_out_one
from quarterdeck.engine.web.service import Web
from quarterdeck.store.columns import new_id
from quarterdeck.text.i18n import LANGUAGES
from quarterdeck.text.pasted import unquoted

_NAME_CHARACTERS = 60


class Destinations:
    """Services and subscribed devices, with their secrets."""

    def __init__(self, file: NotificationsFile, secrets: SecretStore, web: Web) -> None:
        self._file = file
        self._secrets = secrets
        self._web = web

    def all(self) -> list[Destination]:
        """A device drops out the moment that it is revoked."""
        paired = {None, *(device.id for device in self._web.devices.all())}
        return [each for each in self._file.saved.destinations.values() if each.device in paired]

    def reachable(self) -> list[Destination]:
        """Switching the web client off silences its devices too."""
        return [each for each in self.all() if each.device is None or self._web.status().enabled]

    def find(self, wanted: str) -> Destination:
        for each in self.all():
            if wanted.casefold() in (each.id, each.name.casefold()):
                return each
        raise KnownError("notify.DESTINATION_NOT_FOUND")  # what was typed may be an address

    async def add_service(self, address: str, name: str, language: str) -> Destination:
        address = unquoted(address.strip())
        if len(address.split()) != 1:
            raise KnownError("notify.ADDRESS_INVALID")
        return await self._add(Order(kind="service", address=address), name, language)

    async def push_key(self) -> str:
        if not self._file.saved.public_key:
            made = await carry_out_one(Order(kind="push_key"))
            async with self._file.changing() as saved:
                if not saved.public_key:
                    saved.private_key = made.private_key
                    saved.public_key = made.public_key
        return self._file.saved.public_key

    async def subscribe(self, device: str, subscription: PushSubscription, language: str) -> Destination:
        """It replaces the device's earlier subscription."""
        name = next((each.name for each in self._web.devices.all() if each.id == device), None)
        if name is None:
            raise KnownError("web.DEVICE_NOT_FOUND", device=device)
        return await self._add(Order(kind="push", address=subscription.model_dump_json()), name, language, device)

    async def _add(self, check: Order, name: str, language: str, device: str | None = None) -> Destination:
        service = (await carry_out_one(check)).service
        name = " ".join(name.split())[:_NAME_CHARACTERS] or service
        added = Destination(id=new_id(), name=name, service=service, device=device)
        added.language = language if language in LANGUAGES else "en"
        try:
            added.secret_in = await self._secrets.put(added.id, check.address)
        except OSError as error:
            raise KnownError("notify.NOT_SAVED", path=self._secrets.folder, cause=error.strerror) from error
        async with self._file.changing() as saved:
            replaced = [each for each in saved.destinations.values() if device and each.device == device]
            for each in replaced:
                del saved.destinations[each.id]
            added.name = _unused(name, [each.name for each in saved.destinations.values()])
            saved.destinations[added.id] = added
        for each in replaced:
            await self._secrets.remove(each.id, each.secret_in)
        return added

    async def remove(self, destination: Destination) -> None:
        async with self._file.changing() as saved:
            saved.destinations.pop(destination.id, None)
        await self._secrets.remove(destination.id, destination.secret_in)

    async def forget_revoked(self) -> None:
        kept = {each.id for each in self.all()}
        for each in [each for each in self._file.saved.destinations.values() if each.id not in kept]:
            await self.remove(each)

    async def send(self, notifications: Mapping[str, Notification]) -> dict[str, Phrase | None]:
        """Takes a notification for each destination's id. Records and returns the problem of each."""
        addresses = {
            each.id: await self._secrets.get(each.id, each.secret_in) for each in self.all() if each.id in notifications
        }
        # Looked up again, since a locked keyring leaves time to revoke a device.
        orders = {
            each.id: self._order(each, address, notifications[each.id])
            for each in self.all()
            if (address := addresses.get(each.id))
        }
        outcomes = dict.fromkeys(addresses, Outcome(problem=Phrase.of("notify.SECRET_UNREADABLE")))
        outcomes.update(zip(orders, await carry_out(list(orders.values())), strict=True))
        problems = {identifier: outcome.problem for identifier, outcome in outcomes.items()}
        with suppress(KnownError):  # on a full disk they have still been sent
            await self._record(problems)
        return problems

    def _order(self, destination: Destination, address: str, notification: Notification) -> Order:
        if destination.device:
            key = self._file.saved.private_key
            return Order(kind="push", address=address, notification=notification, private_key=key)
        return Order(kind="service", address=address, notification=notification, origin=self._web.status().url)

    async def _record(self, problems: Mapping[str, Phrase | None]) -> None:
        async with self._file.changing() as saved:
            for identifier in problems.keys() & saved.destinations.keys():
                destination = saved.destinations[identifier]
                destination.problem = problems[identifier]
                if destination.problem is None:
                    destination.sent_at = time.time()


def _unused(name: str, taken: list[str]) -> str:
    folded = {each.casefold() for each in taken}
    names = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    return next(each for each in names if each.casefold() not in folded)
