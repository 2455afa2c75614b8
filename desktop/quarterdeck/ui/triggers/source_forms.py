"""The fields for GitHub, a webhook and Slack."""

import re
from secrets import token_urlsafe
from typing import get_args

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLineEdit

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.projects import Project
from quarterdeck.domain.triggers import (
    WEBHOOK_HOST,
    ForgeEvent,
    GitHubSource,
    SlackSource,
    TriggerSecrets,
    WebhookSource,
)
from quarterdeck.ui.widgets import CheckBox, Field, IconButton, LineEdit, Select, Surface, Tr, column, row

_EVERY_NETWORK = "0.0.0.0"


def _secret_field(example: str, saved: bool) -> LineEdit:
    field = LineEdit(Tr("triggers_ui.secret_kept") if saved else example)
    field.setEchoMode(QLineEdit.EchoMode.Password)
    return field


def _words(field: LineEdit) -> list[str]:
    return re.findall(r"[^\s,，、;；]+", field.text())


class GitHubForm(Surface):
    """The fields of a trigger that follows GitHub."""

    def __init__(self, project: Project, source: GitHubSource | None) -> None:
        source = source or GitHubSource()
        self.events = {
            event: CheckBox(Tr(f"triggers.about_{event}"), event in source.events) for event in get_args(ForgeEvent)
        }
        names = [each.name for each in project.repositories]
        self.repository = Select(Tr("triggers_ui.repository"), zip(names, names, strict=True), source.repository or "")
        boxes = Surface("plain", column(*self.events.values(), spacing=6))
        fields = column(Field(Tr("triggers_ui.events"), boxes, Tr("triggers_ui.github_hint")), spacing=12)
        if len(names) > 1:
            fields.addWidget(Field(Tr("triggers_ui.repository"), self.repository))
        super().__init__("plain", fields)

    def source(self) -> GitHubSource:
        events = [event for event, box in self.events.items() if box.isChecked()]
        return GitHubSource(events=events, repository=self.repository.current or None)

    def secrets(self) -> TriggerSecrets | None:
        return None


class WebhookForm(Surface):
    """The fields of a trigger that a webhook calls."""

    def __init__(self, source: WebhookSource | None) -> None:
        self.secret = _secret_field("", saved=source is not None)
        if source is None:
            self.secret.setText(token_urlsafe(32))
        source = source or WebhookSource()
        hosts: dict[str, Tr | str] = {
            WEBHOOK_HOST: Tr("triggers_ui.this_machine"),
            _EVERY_NETWORK: Tr("triggers_ui.every_network"),
        }
        hosts.setdefault(source.host, source.host)
        self.host = Select(Tr("triggers_ui.listen_on"), hosts.items(), source.host)
        self.port = LineEdit(Tr("triggers_ui.port"), str(source.port))
        self.port.setFixedWidth(84)
        self._copy = IconButton("copy", Tr("triggers_ui.copy_secret"), on_click=self._copy_secret)
        renew = IconButton(
            "refresh-cw", Tr("triggers_ui.new_secret"), on_click=lambda: self.secret.setText(token_urlsafe(32))
        )
        address = Surface("plain", row(self.host, self.port, grow=self.host))
        secret = Surface("plain", row(self.secret, self._copy, renew, spacing=4))
        fields = (
            Field(Tr("triggers_ui.listen_on"), address, Tr("triggers_ui.address_hint")),
            Field(Tr("triggers_ui.secret"), secret, Tr("triggers_ui.secret_hint")),
        )
        super().__init__("plain", column(*fields, spacing=12))
        self.secret.setAccessibleName(str(Tr("triggers_ui.secret")))
        self.secret.textChanged.connect(self._on_secret_changed)
        self._on_secret_changed()

    def source(self) -> WebhookSource:
        port = self.port.text().strip()
        if not (port.isdecimal() and len(port) <= 5):
            raise KnownError("triggers.NOT_A_PORT", port=port)
        return WebhookSource(host=self.host.current, port=int(port))

    def secrets(self) -> TriggerSecrets | None:
        return TriggerSecrets(webhook=self.secret.text())

    def _copy_secret(self) -> None:
        QGuiApplication.clipboard().setText(self.secret.text())
        self._copy.set_icon("check", Tr("triggers_ui.copied"))

    def _on_secret_changed(self) -> None:
        self._copy.setEnabled(bool(self.secret.text()))
        self._copy.set_icon("copy", Tr("triggers_ui.copy_secret"))


class SlackForm(Surface):
    """The fields of a trigger that follows Slack."""

    def __init__(self, source: SlackSource | None) -> None:
        self.app_token = _secret_field("xapp-…", saved=source is not None)
        self.bot_token = _secret_field("xoxb-…", saved=source is not None)
        source = source or SlackSource()
        self.users = LineEdit("U012AB3CD", ", ".join(source.users))
        self.channels = LineEdit("C012AB3CD", ", ".join(source.channels))
        tokens = Field(Tr("triggers_ui.app_token"), self.app_token), Field(Tr("triggers_ui.bot_token"), self.bot_token)
        fields = (
            row(*tokens, spacing=12),
            Field(Tr("triggers_ui.users"), self.users, Tr("triggers_ui.users_hint")),
            Field(Tr("triggers_ui.channels"), self.channels, Tr("triggers_ui.channels_hint")),
        )
        super().__init__("plain", column(*fields, spacing=12))

    def source(self) -> SlackSource:
        return SlackSource(users=_words(self.users), channels=_words(self.channels))

    def secrets(self) -> TriggerSecrets | None:
        return TriggerSecrets(app_token=self.app_token.text(), bot_token=self.bot_token.text())
