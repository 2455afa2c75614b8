"""A project's rules, repositories and coordinator."""

from collections.abc import Iterator
from functools import partial

from quarterdeck.domain.projects import Project
from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.settings.check_folders import CheckFolderUse
from quarterdeck.ui.settings.parts import subheading
from quarterdeck.ui.settings.permission_rules import PermissionRules
from quarterdeck.ui.settings.rule_rows import ChoiceRule, ModelRule, NotesRule, RuleRow, SwitchRule, TextRule
from quarterdeck.ui.shell.actions import conversation_actions, remove_project
from quarterdeck.ui.shell.add_project import PERMISSIONS, AddProjectDialog
from quarterdeck.ui.shell.pages import LiveView
from quarterdeck.ui.shell.suggestions import SuggestedCommands
from quarterdeck.ui.shell.workspace import Workspace
from quarterdeck.ui.widgets import (
    Button,
    ElidedLabel,
    Group,
    ScrollPage,
    SettingRow,
    Stack,
    Tr,
    column,
    spawn,
)
from quarterdeck.ui.widgets.layout import Item


class ProjectSettings(LiveView):
    """The Settings tab of a project."""

    _sandbox_additions: Group

    def __init__(self, workspace: Workspace, link: EngineLink) -> None:
        super().__init__(workspace)
        self._link = link
        self._project = ""
        self._shape: object = None
        self._stack = Stack()
        self.setLayout(column(self._stack))

    def show_project(self, project: str) -> None:
        self._project = project
        self.refresh()

    def refresh(self) -> None:
        project = self._link.projects.get(self._project)
        if project is None:
            return
        shape = (
            project.id,
            bool(project.coordinator),
            [each.name for each in project.repositories],
            self._workers(project),
        )
        if shape != self._shape:
            self._shape, earlier = shape, self._stack.current
            self._stack.show_widget(ScrollPage(*self._items(project), spacing=8, margins=(32, 12, 32, 32)))
            if earlier:
                earlier.deleteLater()
        self._sandbox_additions.setVisible(project.rules.sandbox)
        for rule in self._stack.current.findChildren(RuleRow) if self._stack.current else ():
            rule.show_value(rule.value_in(project))

    def _workers(self, project: Project) -> list[tuple[str, str]]:
        agents = self._link.agents.values()
        return [
            (each.name, each.label)
            for each in agents
            if each.status != "missing" or each.name in (project.rules.worker_agent, project.rules.review)
        ]

    def _items(self, project: Project) -> Iterator[Item]:
        link = self._link
        id = project.id
        text = partial(TextRule, link, id)
        choice = partial(ChoiceRule, link, id)
        switch = partial(SwitchRule, link, id)
        number = partial(TextRule, link, id, number=True)
        unlimited = Tr("rules.no_limit")
        replace = Button(Tr("rules.replace_button"), on_click=self._offer_replacement)
        replace.setEnabled(project.coordinator is not None)
        yield subheading(Tr("board.coordinator"))
        yield Group(
            text("coordinator_name", Tr("board.coordinator")),
            NotesRule(link, id, "instructions"),
            SettingRow(Tr("rules.replace"), Tr("rules.replace_hint"), replace),
        )
        yield subheading(Tr("rules.workers"))
        yield Group(
            choice("worker_agent", [("", Tr("rules.same_agent")), *self._workers(project)]),
            ModelRule(link, id),
            choice("permissions", [(level, Tr(f"projects_ui.{level}")) for level in PERMISSIONS]),
            number("max_workers"),
            number("stall_minutes"),
            switch("resume_after_limit"),
        )
        yield subheading(Tr("sandbox.heading"))
        yield Group(switch("sandbox"))
        additions = ("sandbox_read", "sandbox_write", "sandbox_variables")
        self._sandbox_additions = Group(*(NotesRule(link, id, key, is_list=True) for key in additions))
        yield self._sandbox_additions
        allowed = PermissionRules(link, id)
        yield subheading(Tr("rules.allowed"), Button(Tr("rules.add_rule"), "link", on_click=allowed.offer_new))
        yield allowed
        yield from self._repositories(project)
        yield subheading(Tr("rules.merging"))
        yield Group(
            choice(
                "merge_method", [(method, Tr(f"rules.method_{method}")) for method in ("merge", "squash", "rebase")]
            ),
            number("max_checks"),
            *(number("check_minutes"), number("check_retries"), switch("hooks")),
            choice("review", [("", Tr("reviews.nobody")), *self._workers(project)]),
            *(switch("auto_merge"), switch("auto_push")),
        )
        yield CheckFolderUse(link, id)
        yield subheading(Tr("rules.budget"))
        yield Group(
            *(number("max_wakes"), number("max_trigger_wakes"), number("max_unreviewed", unlimited)),
            *(number("max_daily_tokens", unlimited), number("max_daily_cost", unlimited)),
        )
        yield subheading(Tr("rules.memory"))
        yield Group(
            choice("memory_writes", [(way, Tr(f"rules.memory_{way}")) for way in ("propose", "direct")]),
            text("memory_remote", Tr("rules.not_set")),
        )
        yield 12
        remove = Button(
            Tr("settings.remove"), "danger", on_click=lambda: spawn(self, remove_project(self, link, project))
        )
        yield Group(SettingRow(Tr("projects_ui.remove"), Tr("projects_ui.remove_body"), remove))

    def _repositories(self, project: Project) -> Iterator[Item]:
        for each in project.repositories:
            yield subheading(
                Tr("rules.repository", name=each.name), ElidedLabel(each.path, "small", "muted", middle=True)
            )
            row = partial(TextRule, self._link, project.id, repository=each.name)
            yield Group(
                row("base", Tr("rules.not_set")),
                row("folder", Tr("rules.whole_repository")),
                *(row(key, Tr("rules.not_set")) for key in ("setup", "check", "run")),
                row("test_report", Tr("rules.found_by_itself")),
            )
            suggested = SuggestedCommands(self._link)
            suggested.show_project(project.id, each.name)
            yield suggested
        dialog = partial(AddProjectDialog, self, self.workspace, self._link, into=project.id)
        yield Button(Tr("projects_ui.add_repository"), "ghost", icon="plus", on_click=lambda: dialog().open())

    def _offer_replacement(self) -> None:
        async def offer() -> None:
            coordinator = await self._link.conversation(self._link.projects[self._project].coordinator or "")
            conversation_actions(self, self.workspace, self._link).replace_coordinator(coordinator)

        spawn(self, offer())
