"""Starts a task without going through the coordinator."""

from PySide6.QtWidgets import QWidget

from quarterdeck.api.methods.tasks import StartTask
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.model_picker import ModelPicker, usual_agent
from quarterdeck.ui.widgets import Dialog, Field, LineEdit, Select, TextEdit, Tr, row


class NewTaskDialog(Dialog):
    def __init__(self, parent: QWidget, link: EngineLink, project: str) -> None:
        self._link = link
        self._project = link.projects[project]
        self._title = LineEdit()
        self._brief = TextEdit()
        ready = [(agent.name, agent.label) for agent in link.agents.values() if agent.status == "ready"]
        has_usual = self._project.rules.worker_agent or self._project.coordinator
        self._agent = Select("", [("", Tr("board.usual_agent")), *ready] if has_usual or not ready else ready)
        self._repository = Select("", [(each.name, each.name) for each in self._project.repositories])
        self._model = ModelPicker(link, Tr("models.usual") if self._project.rules.worker_model else None)
        super().__init__(
            parent,
            Tr("board.new_task"),
            Field(Tr("board.task_title"), self._title),
            Field(Tr("board.task_brief"), self._brief, Tr("board.task_brief_hint")),
            row(Field(Tr("board.task_agent"), self._agent), Field(Tr("models.model"), self._model)),
            repository := Field(Tr("board.task_repository"), self._repository),
            action=Tr("board.start_task"),
            submit=self._start,
            width=520,
        )
        repository.setVisible(self._repository.count() > 1)
        self._brief.submitted.connect(self.submit)
        self._agent.chosen.connect(self._on_agent_changed)
        self._on_agent_changed()
        self._title.setFocus()

    def _on_agent_changed(self) -> None:
        self._model.set_agent(self._agent.current or usual_agent(self._link, self._project))

    async def _start(self) -> None:
        spec = TaskSpec(
            title=self._title.text(),
            brief=self._brief.toPlainText(),
            agent=self._agent.current or None,
            repository=self._repository.current,
            model=self._model.model_id,
            effort=self._model.effort_id,
        )
        await self._link.call(StartTask(project=self._project.id, spec=spec))
