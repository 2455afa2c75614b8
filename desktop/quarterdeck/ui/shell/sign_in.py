"""Waits while an agent signs in by itself, and shows the address and code that it gives."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QProgressBar, QWidget

from quarterdeck.api.methods.agents import SignIn
from quarterdeck.api.wire import new_request_id
from quarterdeck.domain.agents import Agent, SignInMethod
from quarterdeck.domain.events import Progress
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.widgets import Button, Dialog, Label, Text, Tr, spawn


class SignInDialog(Dialog):
    """Stays open while an agent's sign-in runs."""

    def __init__(self, parent: QWidget, link: EngineLink, agent: Agent, method: SignInMethod) -> None:
        self._link = link
        self._request = new_request_id()
        self._address = QUrl()
        self._directions = Label(Tr("agents_ui.signing_in"), tone="muted", wrap=True, selectable=True)
        self._bar = QProgressBar(maximum=0)
        super().__init__(parent, Tr("agents_ui.sign_in_title", agent=agent.label), self._directions, self._bar)
        self._browse = Button(
            Tr("chat.open_in_browser"), "primary", on_click=lambda: QDesktopServices.openUrl(self._address)
        )
        self.buttons.addWidget(self._browse)
        self._browse.hide()
        self.cancel_button.set_text(Tr("widgets.cancel"))
        link.signalled.connect(self._on_signal)
        self.rejected.connect(lambda: spawn(link, link.cancel(self._request)))
        spawn(self, self._sign_in(SignIn(name=agent.name, sign_in_method=method.id, request_id=self._request)))

    async def _sign_in(self, command: SignIn) -> None:
        try:
            await self._link.watch(f"progress/{command.request_id}")
            agent = await self._link.call(command)
        finally:
            self._link.unwatch(f"progress/{command.request_id}")
        if agent.problem:
            raise agent.problem.to_error()
        self.accept()

    def _on_signal(self, signal: object) -> None:
        if isinstance(signal, Progress) and signal.request == self._request:
            self._directions.set_text(signal.step)
            self._address = QUrl(str(signal.step.params.get("url", "")))
            self._browse.setVisible(self._address.scheme() in ("http", "https"))
            self.fit()

    def show_error(self, error: Text) -> None:
        for waiting in (self._directions, self._bar, self._browse):
            waiting.hide()
        self.cancel_button.set_text(Tr("widgets.close"))
        super().show_error(error)
