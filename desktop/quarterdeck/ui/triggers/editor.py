"""The dialog that adds or changes a trigger."""

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.triggers import SaveTrigger
from quarterdeck.domain.projects import Project
from quarterdeck.domain.triggers import GitHubSource, ScheduleSource, SlackSource, Trigger, WebhookSource
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.triggers.schedule_form import ScheduleForm
from quarterdeck.ui.triggers.source_forms import GitHubForm, SlackForm, WebhookForm
from quarterdeck.ui.widgets import STRETCH, Dialog, Field, LineEdit, Stack, Tabs, TextEdit, Tr, row

Form = ScheduleForm | GitHubForm | WebhookForm | SlackForm


class TriggerEditor(Dialog):
    """Shows the form for the trigger's kind of source, and saves the trigger."""

    def __init__(self, parent: QWidget, link: EngineLink, project: Project, trigger: Trigger | None = None) -> None:
        self._link = link
        self._project = project
        self._trigger = trigger
        self._forms: dict[str, Form] = {}
        self._stack = Stack()
        kinds = [(kind, Tr(f"triggers_ui.kind_{kind}")) for kind in ("schedule", "github", "webhook", "slack")]
        self.kinds = Tabs(kinds, "segmented")
        self.name = LineEdit(text=trigger.name if trigger else "")
        self.instruction = TextEdit(text=trigger.instruction if trigger else "")
        self.instruction.setFixedHeight(76)
        super().__init__(
            parent,
            Tr("triggers_ui.edit_title") if trigger else Tr("triggers_ui.add"),
            *([] if trigger else [row(self.kinds, STRETCH)]),
            Field(Tr("triggers_ui.name"), self.name),
            Field(Tr("triggers_ui.instruction"), self.instruction),
            self._stack,
            action=Tr("widgets.save"),
            submit=self._save,
            width=520,
        )
        self.instruction.submitted.connect(self.submit)
        self.kinds.chosen.connect(self._show_kind)
        self._show_kind(trigger.source.kind if trigger else "schedule")
        self.name.setFocus()

    def _show_kind(self, kind: str) -> None:
        self.form = self._forms[kind] = self._forms.get(kind) or self._new_form(kind)
        self._stack.show_widget(self.form)
        self.instruction.set_placeholder(Tr(f"triggers_ui.example_{kind}"))
        self.instruction.setAccessibleName(str(Tr("triggers_ui.instruction")))
        self.banner.hide()
        self.fit()

    def _new_form(self, kind: str) -> Form:
        source = self._trigger.source if self._trigger else None
        if kind == "schedule":
            return ScheduleForm(self._link, source if isinstance(source, ScheduleSource) else None)
        if kind == "github":
            return GitHubForm(self._project, source if isinstance(source, GitHubSource) else None)
        if kind == "webhook":
            return WebhookForm(source if isinstance(source, WebhookSource) else None)
        return SlackForm(source if isinstance(source, SlackSource) else None)

    async def _save(self) -> None:
        await self._link.call(
            SaveTrigger(
                project=self._project.id,
                trigger=self._trigger.id if self._trigger else None,
                name=self.name.text(),
                instruction=self.instruction.toPlainText(),
                source=self.form.source(),
                secrets=self.form.secrets(),
            )
        )
