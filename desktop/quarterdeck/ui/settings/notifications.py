"""Settings for the notifications that the engine sends, and for keeping its machine awake."""

from PySide6.QtWidgets import QLineEdit, QWidget

from quarterdeck.api.methods.notifications import (
    AddDestination,
    GetNotifications,
    KeepAwake,
    RemoveDestination,
    SendTestNotification,
)
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.notifications import LIST_NAME, Destination
from quarterdeck.text.i18n import language
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.settings.parts import EngineList, heading, subheading
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import (
    Banner,
    Button,
    Dialog,
    EmptyState,
    Field,
    Group,
    IconButton,
    IconLabel,
    Label,
    LineEdit,
    ScrollPage,
    SettingRow,
    StatusMark,
    Switch,
    Text,
    Tr,
    confirm,
    spawn,
    toast,
)
from quarterdeck.ui.widgets.times import clock_time


class DestinationList(EngineList):
    """The destinations. Each reading also refreshes the controls that stand beside the list."""

    def __init__(self, link: EngineLink) -> None:
        self.no_links = Label(Tr("notify.no_links"), "small", "muted", wrap=True)
        self.keep_awake = Switch(Tr("notify.keep_awake"))
        self.awake_problem = Banner()
        super().__init__(link, LIST_NAME)
        self.no_links.hide()
        self.keep_awake.clicked.connect(lambda wanted: spawn(self, self._set_keep_awake(wanted)))

    async def rows(self) -> list[QWidget]:
        status = await self.link.call(GetNotifications())
        self.no_links.setVisible(bool(status.destinations) and not status.has_links)
        self.keep_awake.setChecked(status.keep_awake)
        if status.awake_problem:
            self.awake_problem.show_message(status.awake_problem, "warning")
        else:
            self.awake_problem.hide()
        rows = [self._row(each) for each in status.destinations]
        return rows or [EmptyState("bell", Tr("notify.empty"), Tr("notify.empty_body"))]

    def _row(self, destination: Destination) -> QWidget:
        state: Text = Tr("notify.unused")
        if destination.sent_at:
            state = Tr("notify.sent_at", time=clock_time(destination.sent_at))
        words = Tr("notify.state", service=destination.service, state=destination.problem or state)
        test = Button(Tr("notify.test"), on_click=lambda: spawn(self, self._test(destination), busy=test))
        label = Tr("settings.remove_named", name=destination.name)
        remove = IconButton("trash", label, on_click=lambda: spawn(self, self._remove(destination)))
        lead = StatusMark("failed") if destination.problem else IconLabel("bell")
        return SettingRow(destination.name, words, test, remove, lead=lead)

    def add(self) -> None:
        async def save() -> None:
            added = await self.link.call(AddDestination(address=address.text(), name=name.text(), language=language()))
            spawn(self, self._test(added))

        address = LineEdit("ntfys://ntfy.sh/my-secret-topic", mono=True)
        address.setEchoMode(QLineEdit.EchoMode.PasswordEchoOnEdit)
        name = LineEdit(Tr("notify.name_example"))
        fields = Field(Tr("notify.address"), address, Tr("notify.address_hint")), Field(Tr("notify.name"), name)
        Dialog(self, Tr("notify.add"), *fields, action=Tr("notify.add_and_test"), submit=save, width=520).open()
        address.setFocus()

    async def _test(self, destination: Destination) -> None:
        tried = await self.link.call(SendTestNotification(destination=destination.id))
        if not any(each.problem for each in tried):  # a failure shows in its row
            toast(self, Tr("notify.tested", name=destination.name))

    async def _remove(self, destination: Destination) -> None:
        title = Tr("settings.remove_named", name=destination.name)
        if await confirm(self, title, Tr("notify.remove_body"), Tr("notify.remove"), danger=True):
            await self.link.call(RemoveDestination(destination=destination.id))

    async def _set_keep_awake(self, wanted: bool) -> None:
        try:
            await self.link.call(KeepAwake(enabled=wanted))
        except KnownError as error:
            self.keep_awake.setChecked(not wanted)
            self.awake_problem.show_error(error)


def notifications_section(workspace: Workspace, link: EngineLink) -> QWidget:
    destinations = DestinationList(link)
    add = Button(Tr("notify.add"), icon="plus", on_click=destinations.add)
    return ScrollPage(
        heading(Tr("notify.title"), Tr("notify.body"), add),
        8,
        destinations,
        destinations.no_links,
        subheading(Tr("notify.power")),
        Group(SettingRow(Tr("notify.keep_awake"), Tr("notify.keep_awake_hint"), destinations.keep_awake)),
        destinations.awake_problem,
        spacing=8,
        margins=(32, 24),
    )
