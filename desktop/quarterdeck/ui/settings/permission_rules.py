"""What "Always allow in this project" has allowed, to see and to revoke."""

from typing import get_args

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.requests import AddPermissionRule, ListPermissionRules, RevokePermissionRule
from quarterdeck.domain.requests import PermissionRule, RuleKind
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.settings.parts import EngineList
from quarterdeck.ui.widgets import (
    Button,
    Dialog,
    Field,
    Label,
    LineEdit,
    SettingRow,
    Surface,
    Tabs,
    Tr,
    TrValue,
    column,
    spawn,
    toast_undo,
)

_KINDS: tuple[RuleKind, ...] = get_args(RuleKind)


class PermissionRules(EngineList):
    """Lists a project's saved permission rules."""

    def __init__(self, link: EngineLink, project: str) -> None:
        self._project = project
        super().__init__(link, "permission_rules")

    async def rows(self) -> list[QWidget]:
        rules = await self.link.call(ListPermissionRules(project=self._project))
        none = Surface("plain", column(Label(Tr("rules.none_allowed"), "small", "muted", wrap=True), margins=14))
        return [self._row(rule) for rule in rules] or [none]

    def _row(self, rule: PermissionRule) -> QWidget:
        revoke = Button(Tr("rules.revoke"), "ghost", on_click=lambda: spawn(self, self._revoke(rule)))
        return SettingRow(TrValue("requests.rule_", rule.kind, pattern=rule.pattern), "", revoke)

    async def _revoke(self, rule: PermissionRule) -> None:
        await self.link.call(RevokePermissionRule(rule=rule.id))
        again = AddPermissionRule(project=rule.project, kind=rule.kind, pattern=rule.pattern)
        toast_undo(self, Tr("rules.revoked"), lambda: spawn(self.link, self.link.call(again)))

    def offer_new(self) -> None:
        async def add() -> None:
            await self.link.call(
                AddPermissionRule(project=self._project, kind=_KINDS[kind.currentIndex()], pattern=pattern.text())
            )

        kind = Tabs([(each, Tr(f"rules.kind_{each}")) for each in _KINDS], "segmented")
        pattern = LineEdit(mono=True)
        fields = kind, Field(Tr("rules.pattern"), pattern)
        Dialog(self, Tr("rules.add_rule"), *fields, action=Tr("projects_ui.add"), submit=add).open()
        pattern.setFocus()
