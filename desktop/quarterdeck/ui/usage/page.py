"""The Usage page: what a project spent, by day, agent and task, and its caps."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Signal

from quarterdeck.api.methods.projects import ContinueProject
from quarterdeck.api.methods.usage import GetUsage, LiftLimit
from quarterdeck.domain.conversations import Conversation
from quarterdeck.domain.projects import Project
from quarterdeck.domain.usage import Spent, Usage
from quarterdeck.text.i18n import tr
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.usage.chart import DayChart, cost_of, tokens_of
from quarterdeck.ui.usage.rows import CapRow, SpendList
from quarterdeck.ui.widgets import (
    STRETCH,
    Banner,
    Group,
    Label,
    Row,
    ScrollPage,
    Surface,
    Tabs,
    Tr,
    clear_layout,
    clock_time,
    column,
    row,
    spawn,
)
from quarterdeck.ui.widgets.project_view import ProjectView

_PERIODS = (7, 14, 30)
_AGENT = "agent/"


class _Figure(Surface):
    def __init__(self) -> None:
        self._name = Label("", "section", "muted")
        self._cost = Label("", "heading")
        self._tokens = Label("", "small", "muted")
        super().__init__("card", column(self._name, self._cost, self._tokens, spacing=2, margins=(14, 12)))

    def show_spent(self, name: str, spent: Spent) -> None:
        self._name.set_text(name)
        self._cost.set_text(tr("usage.cost_unknown") if spent.turns and spent.cost is None else cost_of(spent))
        self._tokens.set_text(tr("usage.tokens_and_turns", tokens=tokens_of(spent), count=spent.turns))


class UsagePage(ProjectView):
    """The Usage tab of a project."""

    conversation_requested = Signal(str)

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link, "usage")
        self._usage: Usage | None = None
        self._shown_project = ""
        self._cap_rows: dict[str, CapRow] = {}
        self._measure_chosen = False

        self.pause = Banner()
        self._limits = column()
        self._today = _Figure()
        self._period_total = _Figure()
        self.period = Tabs([(str(days), Tr("usage.days", count=days)) for days in _PERIODS], "segmented")
        self.period.choose("14")
        self.measure = Tabs([("cost", Tr("usage.cost")), ("tokens", Tr("usage.tokens"))], "segmented")
        self.chart = DayChart()
        self._caps = Group()
        self.spenders = SpendList(Tr("usage.title"))
        self._breakdown = Surface("card", column(self.spenders, margins=5))
        self._page = ScrollPage(
            self.pause,
            self._limits,
            row(self._today, self._period_total, spacing=12),
            Surface("card", column(row(self.measure, STRETCH, self.period), self.chart, margins=14)),
            row(Label(Tr("usage.caps"), "section", "muted"), margins=(0, 8, 0, 0)),
            self._caps,
            self._breakdown,
            Label(Tr("usage.footnote"), "small", "muted", wrap=True),
            margins=(32, 24),
        )
        self.setLayout(column(self._page))
        self._page.hide()

        self.period.chosen.connect(self.reload)
        self.measure.chosen.connect(self._on_measure_chosen)
        self.spenders.opened.connect(self._on_opened)
        link.agents_changed.connect(self._show_limits)
        link.project_changed.connect(self._on_project_changed)
        link.conversation_changed.connect(self._on_conversation_changed)

    def show_project(self, project: str) -> None:
        if project != self.project:
            self._page.hide()
        super().show_project(project)

    async def load(self, project: str) -> None:
        usage = await self.link.call(GetUsage(project=project, days=int(self.period.current)))
        if project != self.project:
            return
        if project != self._shown_project:
            self._shown_project = project
            self._measure_chosen = False
            self._cap_rows = {cap.rule: CapRow(self.link, project, cap.rule) for cap in usage.caps}
            self._caps.set_rows(self._cap_rows.values())
        self._usage = usage
        self.pause.hide()
        if usage.paused:
            go_on = ContinueProject(project=project)
            self.pause.show_message(
                usage.paused, "warning", Tr("usage.go_on"), lambda: spawn(self, self.link.call(go_on))
            )
        self._today.show_spent(tr("usage.today"), usage.days[-1].spent)
        self._period_total.show_spent(tr("usage.period", count=len(usage.days)), usage.total)
        for cap in usage.caps:
            self._cap_rows[cap.rule].show_cap(cap)
        self.spenders.set_rows(list(self._spenders(usage)))
        self._breakdown.setVisible(bool(usage.agents))
        if not self._measure_chosen:
            self.measure.choose("tokens" if usage.total.cost is None and usage.total.tokens else "cost")
            self._measure_chosen = False
        self._draw_chart()
        self._show_limits()
        self._page.show()

    def _spenders(self, usage: Usage) -> Iterator[Row]:
        def line(key: str, title: str, spent: Spent) -> Row:
            return Row(key, title, tr("usage.amounts", cost=cost_of(spent), tokens=tokens_of(spent)), value=spent)

        yield Row("agents", tr("usage.by_agent"), heading=True)
        for each in usage.agents:
            yield line(_AGENT + each.agent, self._label(each.agent), each.spent)
        yield Row("tasks", tr("usage.by_task"), heading=True)
        for task in usage.tasks:
            title = tr("usage.coordinator") if task.kind == "coordinator" else task.title
            yield line(task.conversation, f"{task.task} · {title}" if task.task else title, task.spent)

    def _label(self, agent: str) -> str:
        return self.link.agents[agent].label if agent in self.link.agents else agent

    def _draw_chart(self) -> None:
        if self._usage:
            limits = {cap.rule: cap.limit for cap in self._usage.caps}
            cap = limits.get(f"max_daily_{self.measure.current}")
            self.chart.show_days(self._usage.days, in_cost=self.measure.current == "cost", cap=cap)

    def _show_limits(self) -> None:
        clear_layout(self._limits)
        for agent in self.link.agents.values():
            if agent.limited_until is not None:
                text = Tr("usage.limited", agent=agent.label)
                if agent.limited_until:
                    text = Tr("usage.limited_until", agent=agent.label, time=clock_time(agent.limited_until))
                self._limits.addWidget(banner := Banner())
                banner.show_message(text, "warning", Tr("usage.retry"), partial(self._lift, agent.name))

    def _lift(self, agent: str) -> None:
        spawn(self, self.link.call(LiftLimit(name=agent)))

    def _on_measure_chosen(self) -> None:
        self._measure_chosen = True
        self._draw_chart()

    def _on_opened(self, opened: Row) -> None:
        if not opened.key.startswith(_AGENT):
            self.conversation_requested.emit(opened.key)

    def _on_project_changed(self, project: Project) -> None:
        if project.id == self.project:
            self.reload()

    def _on_conversation_changed(self, conversation: Conversation) -> None:
        """The counts of running workers and unreviewed results."""
        if conversation.project == self.project and conversation.task and conversation.turn != "running":
            self.reload()
