"""The way in for handlers. While nothing is set up, it follows no card."""

import asyncio

from sqlmodel import col

from quarterdeck.domain import web as web_client
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ConversationChanged, ConversationRemoved, ListChanged
from quarterdeck.domain.notifications import Destination, Notification, NotificationStatus, PushSubscription
from quarterdeck.engine.core.core import Core, Service
from quarterdeck.engine.core.secret_store import SecretStore
from quarterdeck.engine.notifications.batches import Batches
from quarterdeck.engine.notifications.destinations import Destinations
from quarterdeck.engine.notifications.saved import NotificationsFile
from quarterdeck.engine.notifications.wakefulness import Wakefulness
from quarterdeck.engine.web.service import Web
from quarterdeck.store.announcements import RequestOpened
from quarterdeck.store.bus import Unsubscribe
from quarterdeck.store.cards import views
from quarterdeck.store.tables.conversations import CardRow
from quarterdeck.system.awake import stay_awake
from quarterdeck.text.i18n import translate

_TRIAL_SECONDS = 0.5  # a system that refuses says so sooner


class Notifications(Service):
    """Notifications that need no window, and the setting that keeps the machine awake."""

    def __init__(self, core: Core, web: Web) -> None:
        super().__init__(core)
        self._web = web
        self._file = NotificationsFile(core.store)
        self.destinations = Destinations(self._file, SecretStore(core.home, "notifications"), web)
        self._batches = Batches(core, self.destinations)
        self._wakefulness = Wakefulness(core, self._file.announce)
        self._listening: list[Unsubscribe] = []

    async def start(self) -> None:
        await self._file.load()
        await self._follow_settings()

    async def has_work(self) -> bool:
        return self._batches.is_busy

    def status(self) -> NotificationStatus:
        keep_awake = self._file.saved.keep_awake
        return NotificationStatus(
            destinations=self.destinations.all(),
            has_links=self._web.status().running,
            keep_awake=keep_awake,
            is_awake=keep_awake and self._wakefulness.is_holding,
            awake_problem=self._wakefulness.problem if keep_awake else None,
        )

    async def add_service(self, address: str, name: str, language: str) -> Destination:
        added = await self.destinations.add_service(address, name, language)
        await self._follow_settings()
        return added

    async def subscribe(self, device: str, subscription: PushSubscription, language: str) -> Destination:
        added = await self.destinations.subscribe(device, subscription, language)
        await self._follow_settings()
        return added

    async def remove(self, wanted: str) -> Destination:
        destination = self.destinations.find(wanted)
        await self.destinations.remove(destination)
        await self._follow_settings()
        return destination

    async def test(self, wanted: str | None) -> list[Destination]:
        """Sends at once, to one destination or to all. Each comes back with its problem, if it had one."""
        chosen = [self.destinations.find(wanted)] if wanted else self.destinations.all()
        if not chosen:
            raise KnownError("notify.NO_DESTINATIONS")
        notifications = {
            each.id: Notification(title="Quarterdeck", body=translate("notify.test_body", {}, into=each.language))
            for each in chosen
        }
        problems = await self.destinations.send(notifications)
        tried = [each for each in self.destinations.all() if each.id in problems]
        return [each.model_copy(update={"problem": problems[each.id]}) for each in tried]

    async def keep_awake(self, wanted: bool) -> NotificationStatus:
        """It is tried first, so that the person does not leave for the night on a setting that cannot work."""
        if wanted:
            await stay_awake(lambda: asyncio.sleep(_TRIAL_SECONDS))
        async with self._file.changing() as saved:
            saved.keep_awake = wanted
        await self._follow_settings()
        return self.status()

    async def _follow_settings(self) -> None:
        saved = self._file.saved
        cards = []
        is_needed = saved.keep_awake or saved.destinations
        if is_needed:
            # Asked as a write, so that the answer and the events that follow it are in order.
            cards = await self.store.write(lambda tx: views(tx, col(CardRow.lane) != "done"))
        for unsubscribe in self._listening:
            unsubscribe()
        self._listening = self._listen() if is_needed else []
        self._batches.start_from(cards)
        self._wakefulness.start_from(cards, wanted=self._file.saved.keep_awake)

    def _listen(self) -> list[Unsubscribe]:
        bus = self.store.bus
        return [
            bus.on(ConversationChanged, lambda event: self._batches.card_changed(event.conversation)),
            bus.on(RequestOpened, lambda opened: self._batches.add(opened.conversation)),
            bus.on(ConversationChanged, lambda event: self._wakefulness.card_changed(event.conversation)),
            bus.on(ConversationRemoved, lambda event: self._wakefulness.card_removed(event.conversation)),
            bus.on(ListChanged, self._on_list_changed),
        ]

    def _on_list_changed(self, event: ListChanged) -> None:
        if event.name == web_client.LIST_NAME:
            self.core.jobs.pump(self, self.destinations.forget_revoked)
