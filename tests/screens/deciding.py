"""The dialogs that ask for a decision, the choice of a model, and the sandbox's settings."""

import time

from PySide6.QtWidgets import QApplication, QScrollArea

from quarterdeck.api.methods.projects import SetProject
from quarterdeck.text.i18n import tr
from quarterdeck.ui import going_back
from quarterdeck.ui.frame.away import AWAY_SECONDS
from quarterdeck.ui.model_picker import ModelPicker
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.task_actions import TASK_ACTIONS
from quarterdeck.ui.task_target import Target
from quarterdeck.ui.widgets import Dialog, Label, spawn
from tests.screens import scene
from tests.support.window import click, find, until


async def _dialog(window):
    return await until(lambda: find(window, Dialog))


async def task_dialogs(window):
    link = window.workspace.local
    finished = scene.task(link, "Add coupon codes to checkout")
    running = scene.task(link, "Index the catalogue for search")
    window.workspace.open_conversation(link, finished)
    for name in ("rewind", "discard", "pr-open"):
        TASK_ACTIONS[name].start(Target(window, link, finished.task, print))
        yield name, (dialog := await _dialog(window))
        dialog.reject()
    window.workspace.open_conversation(link, running)
    yield "running-task", window
    spawn(window, going_back.discard(Target(window, link, running.task, print), "shop/fixtures.py"))
    yield "stop-and-go-back", (dialog := await _dialog(window))
    dialog.reject()


async def return_summary(window):
    window.away.note_presence(False)
    preferences().remember("left_at", time.time() - 2 * AWAY_SECONDS)
    window.away.note_presence(True)
    await until(window.away.isVisible)
    yield "away", window
    await click(window.away, tr("away.show"))
    yield "away-details", (dialog := await _dialog(window))
    dialog.reject()
    window.away.hide()


async def project_settings(window, project):
    link = window.workspace.local
    window.workspace.open_project(link, project.id, "settings")
    await click(window, tr("rules.replace_button"))
    yield "replace-coordinator", (dialog := await _dialog(window))
    dialog.reject()
    picker = find(window, ModelPicker)
    picker.showPopup()
    yield "worker-models", (menu := await until(QApplication.activePopupWidget))
    menu.close()
    await link.call(SetProject(project=project.id, key="sandbox", value=True))
    await until(lambda: link.projects[project.id].rules.sandbox)
    page = next(each for each in window.findChildren(QScrollArea) if each.isAncestorOf(picker))
    for heading in ("rules.workers", "sandbox.heading", "rules.merging", "rules.budget"):
        page.verticalScrollBar().setValue(find(page, Label, tr(heading)).y())
        yield f"project-settings-{heading.replace('.', '-')}", window
    await link.call(SetProject(project=project.id, key="sandbox", value=False))
