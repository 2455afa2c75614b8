"""Agents with their state, and for each the step that would make it ready."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtWidgets import QApplication, QWidget

from quarterdeck.api.methods.agents import InstallAgent, ProbeAgent
from quarterdeck.api.methods.usage import LiftLimit
from quarterdeck.api.wire import new_request_id
from quarterdeck.domain.agents import Agent, SignInMethod
from quarterdeck.system.command_lines import join_command
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.sign_in import SignInDialog
from quarterdeck.ui.widgets import (
    Button,
    Dialog,
    Group,
    IconButton,
    Label,
    Mark,
    Menu,
    SettingRow,
    StatusMark,
    Surface,
    Text,
    Tr,
    TrValue,
    clock_time,
    row,
    spawn,
)

_OFFERED = 3
_MARKS: dict[str, Mark] = {
    "ready": "done",
    "probing": "working",
    "installing": "working",
    "signed_out": "needs_you",
    "stale": "needs_you",
    "failed": "failed",
}


def being_looked_for(agent: Agent) -> bool:
    """The engine has yet to find out whether this one of the catalogue is installed at all."""
    return agent.from_catalogue and agent.status == "unprobed"


def worth_listing(agents: Iterable[Agent], *, offer_more: bool) -> list[Agent]:
    """The installed ones and the person's own; with `offer_more`, also a few to install."""
    known = [agent for agent in agents if not being_looked_for(agent)]
    absent = [agent for agent in known if agent.from_catalogue and agent.status == "missing"]
    offered = [agent for agent in absent if offer_more and agent.install_command][:_OFFERED]
    return [agent for agent in known if agent not in absent] + offered


def command_well(command: Iterable[str]) -> Surface:
    line = join_command(command)
    words = Label(line, "mono", wrap=True, selectable=True)
    copy = IconButton("copy", Tr("agents_ui.copy"), on_click=lambda: QApplication.clipboard().setText(line))
    return Surface("well", row(words, copy, margins=(12, 6, 6, 6), grow=words))


class AgentList(Group):
    """With `coordinating`, each row says whether that agent may coordinate, and why not."""

    def __init__(
        self, link: EngineLink, *, coordinating: bool = False, extra: Callable[[Agent], QWidget] | None = None
    ) -> None:
        super().__init__()
        self._link = link
        self._coordinating = coordinating
        self._extra = extra
        self._shown: list[Agent] = []
        self._installs: dict[str, str] = {}  # the request of each that was started here

    def show_agents(self, agents: Iterable[Agent]) -> None:
        ordered = sorted(agents, key=lambda agent: (agent.status == "missing", not agent.can_coordinate))
        if ordered != self._shown:
            self._shown = ordered
            self.set_rows(map(self._row, ordered))
        self.setVisible(bool(ordered))

    def _row(self, agent: Agent) -> SettingRow:
        controls: list[QWidget] = [*filter(None, [self._remedy(agent), self._extra(agent) if self._extra else None])]
        barred = self._coordinating and agent.status == "ready" and not agent.can_coordinate
        if agent.limited_until is not None:
            mark = StatusMark("needs_you")
        elif barred:
            mark = StatusMark("idle")
        else:
            mark = StatusMark(_MARKS.get(agent.status, "idle"))
        return SettingRow(agent.label, self._state(agent), *controls, lead=mark)

    def _state(self, agent: Agent) -> Text:
        if agent.limited_until is not None:
            until = clock_time(agent.limited_until)
            return Tr("agents_ui.limited_until", time=until) if agent.limited_until else Tr("agents_ui.limited")
        if agent.status == "ready":
            if agent.can_coordinate:
                return Tr("agents_ui.can_coordinate")
            return Tr("agents_ui.cannot_coordinate") if self._coordinating else Tr("agents_ui.worker_only")
        if agent.from_catalogue and agent.status == "missing" and not agent.install_command:
            return Tr("agents_ui.install_by_hand", program=agent.command[0])
        if agent.problem and (agent.status in ("failed", "signed_out") or not agent.install_command):
            return agent.problem
        return TrValue("agents_ui.", agent.status)

    def _remedy(self, agent: Agent) -> Button | None:
        if agent.limited_until is not None:
            lift = LiftLimit(name=agent.name)
            return Button(Tr("agents_ui.lift_limit"), on_click=lambda: spawn(self, self._link.call(lift)))
        if agent.status == "installing" and (request := self._installs.get(agent.name)):
            return Button(Tr("widgets.cancel"), on_click=lambda: self._cancel_install(agent, request))
        if agent.status in ("ready", "probing", "installing"):
            return None
        if agent.status == "missing" and agent.install_command:
            return Button(Tr("agents_ui.install"), on_click=lambda: self._offer_install(agent))
        if agent.status == "signed_out" and agent.handshake and (methods := agent.handshake.sign_in):
            button = Button(Tr("agents_ui.sign_in"))
            button.clicked.connect(lambda: self._offer_methods(agent, methods, button))
            return button
        text = Tr("agents_ui.check") if agent.status == "unprobed" else Tr("agents_ui.check_again")
        return Button(text, on_click=lambda: self.probe(agent))

    def probe(self, agent: Agent) -> None:
        spawn(self, self._link.call(ProbeAgent(name=agent.name)))

    def _offer_install(self, agent: Agent) -> None:
        words = Label(Tr("agents_ui.install_body"), tone="muted", wrap=True)
        title = Tr("agents_ui.install_title", agent=agent.label)
        dialog = Dialog(self, title, words, command_well(agent.install_command or []), action=Tr("agents_ui.install"))
        dialog.accepted.connect(lambda: self._install(agent))
        dialog.open()

    def _install(self, agent: Agent) -> None:
        request = self._installs[agent.name] = new_request_id()
        spawn(self, self._link.call(InstallAgent(name=agent.name, request_id=request)), key=agent.name)

    def _cancel_install(self, agent: Agent, request: str) -> None:
        spawn(self, self._link.cancel(request), key=agent.name)

    def _offer_methods(self, agent: Agent, methods: list[SignInMethod], button: Button) -> None:
        menu = Menu(self)
        for method in methods:
            menu.add(method.name, partial(self._sign_in, agent, method))
        menu.addSeparator()
        menu.add(Tr("agents_ui.check_again"), lambda: self.probe(agent))
        menu.popup_under(button)

    def _sign_in(self, agent: Agent, method: SignInMethod) -> None:
        if method.command is None:
            SignInDialog(self, self._link, agent, method).open()
            return
        words = Label(Tr("agents_ui.sign_in_body"), tone="muted", wrap=True)
        title = Tr("agents_ui.sign_in_title", agent=agent.label)
        dialog = Dialog(self, title, words, command_well(method.command), action=Tr("agents_ui.check_again"))
        dialog.accepted.connect(lambda: self.probe(agent))
        dialog.open()
