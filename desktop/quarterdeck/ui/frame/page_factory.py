"""Builds a page on its first visit. Its code is imported only then, to keep the start quick."""

from quarterdeck.ui.link import EngineLink
from quarterdeck.ui.shell.pages import Page
from quarterdeck.ui.shell.workspace import PageName, Workspace


def build_page(name: PageName, workspace: Workspace, link: EngineLink) -> Page:
    match name:
        case "home":
            from quarterdeck.ui.frame.home import HomePage

            return HomePage(workspace, link)
        case "project":
            from quarterdeck.ui.frame.project_page import ProjectPage

            return ProjectPage(workspace, link)
        case "inbox":
            from quarterdeck.ui.frame.inbox import InboxPage

            return InboxPage(workspace)
        case "search":
            from quarterdeck.ui.frame.search import SearchPage

            return SearchPage(workspace)
        case "settings":
            from quarterdeck.ui.settings.page import SettingsPage

            return SettingsPage(workspace, link)
        case "developer":
            from quarterdeck.ui.shell.developer import DeveloperPage

            return DeveloperPage(workspace, link)
