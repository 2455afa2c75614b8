"""What a task's actions are called. Which of them it allows is for the engine to say, in `Task.actions`."""

from quarterdeck.present.evidence import Record
from quarterdeck.text.i18n import Tr


def action_label(name: str, task: Record) -> Tr:
    if name == "try" and task["preview_url"]:
        return Tr("actions.stop_trying")
    if name == "accept" and "merge" in task["actions"]:
        return Tr("actions.accept_unmerged")
    return Tr(f"actions.{name.replace('-', '_')}")


def main_action(task: Record) -> str | None:
    """The action for a task's one button: its next, or else a way to stop it or put it away."""
    if task["next_action"]:
        return str(task["next_action"])
    return next((name for name in ("unapprove", "cancel", "archive") if name in task["actions"]), None)
