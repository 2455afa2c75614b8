"""Settings for the web client: its switch, its address, and the devices that are paired with it."""

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from quarterdeck.api.methods.web import GetWebStatus, PairDevice, RevokeDevice, StartWeb, StopWeb
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.web import LIST_NAME, USUAL_PORT, Device, Pairing, WebSettings, WebStatus
from quarterdeck.present.qr_code import qr_png
from quarterdeck.text.i18n import tr
from quarterdeck.text.pasted import unquoted
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.settings.parts import heading, subheading
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import (
    STRETCH,
    Banner,
    Button,
    Dialog,
    EmptyState,
    Field,
    Group,
    Label,
    LineEdit,
    ScrollPage,
    SettingRow,
    Surface,
    Switch,
    Text,
    Tr,
    column,
    date_and_time,
    row,
    spawn,
    toast,
)

_QR_SCALE = 5  # pixels a module


class PairingCard(Surface):
    """The QR code and the code to type. It goes when the code expires."""

    def __init__(self) -> None:
        self.picture = QLabel()
        self.picture.setAccessibleName(tr("web.qr_code"))
        self.code = Label("", "title", selectable=True)
        self._how = Label("", "control", wrap=True, selectable=True)
        words = column(STRETCH, self._how, self.code, Label(Tr("web.code_hint"), "small", "muted"), STRETCH, spacing=8)
        super().__init__("card", row(self.picture, words, spacing=20, margins=16, grow=words))
        self._expiry = QTimer(self, singleShot=True, timerType=Qt.TimerType.VeryCoarseTimer)
        self._expiry.timeout.connect(self.hide)
        self.hide()

    def show_pairing(self, pairing: Pairing, url: str) -> None:
        ratio = round(self.devicePixelRatioF())
        picture = QPixmap()
        picture.loadFromData(qr_png(pairing.url, _QR_SCALE * ratio))
        picture.setDevicePixelRatio(ratio)
        self.picture.setPixmap(picture)
        self.code.set_text(pairing.code)
        self._how.set_text(Tr("web.scan", url=url))
        self._expiry.start(round(max(pairing.expires_at - time.time(), 1) * 1000))
        self.show()


class WebSection(ScrollPage):
    """The section of Settings for phones and browsers."""

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        self._link = link
        self._status = WebStatus()
        self._banner = Banner()
        self.switch = Switch(Tr("web.switch"))
        self.switch.clicked.connect(self._on_switch)
        self._switch_row = SettingRow(Tr("web.switch"), Tr("web.switch_hint"), self.switch)
        change = Button(Tr("web.change"), on_click=self._edit_address)
        self._address_row = SettingRow(Tr("web.address"), Tr("web.address_local"), change)
        self.pairing = PairingCard()
        self._pair = Button(Tr("web.pair_device"), icon="plus", on_click=lambda: spawn(self, self._invite()))
        self._devices = Group()
        super().__init__(
            heading(Tr("web.title"), Tr("web.body")),
            8,
            self._banner,
            Group(self._switch_row, self._address_row),
            subheading(Tr("web.devices"), self._pair),
            self.pairing,
            self._devices,
            spacing=8,
            margins=(32, 24),
        )
        link.list_changed.connect(self._on_list_changed)
        link.synced.connect(self._reload)
        self._show(self._status)
        self._reload()

    def _on_list_changed(self, event: ListChanged) -> None:
        if event.name == LIST_NAME:
            self._reload()

    def _reload(self) -> None:
        async def load() -> None:
            self._show(await self._link.call(GetWebStatus()))

        if self._link.online and "web" not in self._link.capabilities:
            self._banner.show_error(Tr("web.engine_too_old"))
        elif self._link.online:
            spawn(self, load(), key="load")

    def _show(self, status: WebStatus) -> None:
        if status.url != self._status.url or len(status.devices) > len(self._status.devices):
            self.pairing.hide()  # its code has ended, or has been used
        self._status = status
        self.switch.setChecked(status.enabled)
        self._pair.setEnabled(status.running)
        self._switch_row.hint.set_text(Tr("review.running_at", url=status.url) if status.url else Tr("web.switch_hint"))
        is_local = not status.settings.url and not status.settings.certificate
        self._address_row.hint.set_text(Tr("web.address_local") if is_local else status.settings.origin)
        rows = [self._device_row(device) for device in status.devices]
        self._devices.set_rows(rows or [EmptyState("globe", Tr("web.no_devices_title"), Tr("web.no_devices_body"))])
        if status.problem:
            self._banner.show_error(status.problem)
        else:
            self._banner.hide()

    def _device_row(self, device: Device) -> QWidget:
        async def revoke() -> None:
            await self._link.call(RevokeDevice(device=device.id))
            toast(self, Tr("web.revoked", name=device.name))

        seen: Text = Tr("web.seen", paired=date_and_time(device.paired_at), seen=date_and_time(device.seen_at))
        return SettingRow(device.name, seen, Button(Tr("web.revoke"), on_click=lambda: spawn(self, revoke())))

    def _on_switch(self, wanted: bool) -> None:
        async def change() -> None:
            try:
                self._show(await self._link.call(StartWeb() if wanted else StopWeb()))
            except KnownError:
                self.switch.setChecked(not wanted)
                raise
            if wanted and not self._status.devices:
                await self._invite()

        spawn(self, change(), busy=self.switch)

    async def _invite(self) -> None:
        self.pairing.show_pairing(await self._link.call(PairDevice()), self._status.url or "")

    def _edit_address(self) -> None:
        async def start() -> None:
            number = port.text().strip()
            if number and not (number.isdecimal() and len(number) < 6):
                raise KnownError("web.PORT_INVALID", port=number)
            wanted = WebSettings(
                host=host.text().strip() or WebSettings().host,
                port=int(number) if number else None,
                url=url.text().strip() or None,
                certificate=unquoted(certificate.text()) or None,
                key=unquoted(key.text()) or None,
            )
            self._show(await self._link.call(StartWeb(settings=wanted)))

        settings = self._status.settings
        url = LineEdit("https://desk.example.ts.net", settings.url or "")
        host = LineEdit(WebSettings().host, settings.host)
        port = LineEdit(str(USUAL_PORT), str(settings.port or ""))
        certificate = LineEdit("cert.pem", settings.certificate or "", mono=True)
        key = LineEdit("key.pem", settings.key or "", mono=True)
        Dialog(
            self,
            Tr("web.address"),
            Field(Tr("web.url"), url, Tr("web.url_hint", port=settings.port or USUAL_PORT)),
            row(Field(Tr("web.host"), host), Field(Tr("web.port"), port), spacing=12),
            Field(Tr("web.certificate"), certificate, Tr("web.certificate_hint")),
            Field(Tr("web.key"), key),
            action=Tr("web.save_and_start"),
            submit=start,
            width=520,
        ).open()
        url.setFocus()
