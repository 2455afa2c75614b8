"""The person's rules, which answer permission requests for them."""

import json
import os
from pathlib import Path
from urllib.parse import urlsplit

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.events import ListChanged
from quarterdeck.domain.permissions import PATTERN_CHARACTERS, Action, command_action, is_pattern
from quarterdeck.domain.requests import PermissionRule, RuleKind
from quarterdeck.domain.updates import PermissionAsk
from quarterdeck.store.tables.usage import PermissionRuleRow
from quarterdeck.store.transaction import Tx


def action_of(ask: PermissionAsk, folder: str | None) -> Action | None:
    """Told from what the call would do, never from its title, which the model chooses. Resolves links on disk."""
    try:
        if ask.command is not None:
            return command_action(ask.command)
        if ask.kind == "fetch":
            return _site(json.loads(ask.details)["url"])
        if ask.kind in ("edit", "read") and ask.paths and folder:
            files = tuple(_file(Path(os.path.realpath(folder)), path) for path in ask.paths)
            return Action("edit" if ask.kind == "edit" else "read", files)
    except (ValueError, LookupError, TypeError, OSError):
        pass  # what we cannot make out, no rule covers
    return None


def rules_of(tx: Tx, project: str | None) -> list[PermissionRule]:
    within = [PermissionRuleRow.project == project] if project else []
    return [row.view() for row in tx.all(PermissionRuleRow, *within, order=PermissionRuleRow.created_at)]


def add_rule(tx: Tx, project: str, kind: RuleKind, pattern: str) -> PermissionRule:
    pattern = pattern.strip()
    if not is_pattern(kind, pattern):
        raise KnownError("requests.RULE_INVALID", pattern=pattern[:80], limit=PATTERN_CHARACTERS)
    if same := next((rule for rule in rules_of(tx, project) if (rule.kind, rule.pattern) == (kind, pattern)), None):
        return same
    tx.emit(ListChanged(name="permission_rules", project=project))
    return tx.insert(PermissionRuleRow(project=project, kind=kind, pattern=pattern, created_at=tx.now)).view()


def revoke_rule(tx: Tx, rule: str) -> PermissionRule:
    row = tx.get(PermissionRuleRow, rule.strip())
    if row is None:
        raise KnownError("requests.RULE_NOT_FOUND", rule=rule)
    tx.delete(row)
    tx.emit(ListChanged(name="permission_rules", project=row.project))
    return row.view()


def _file(folder: Path, path: str) -> str:
    """Relative inside the conversation's folder, so that one rule serves every worktree."""
    file = Path(os.path.realpath(folder / path))
    return file.relative_to(folder).as_posix() if file.is_relative_to(folder) else str(file)


def _site(url: str) -> Action | None:
    parts = urlsplit(str(url))
    is_plain = parts.scheme in ("http", "https") and parts.netloc and not set(parts.netloc) & set("@\\")
    return Action("fetch", (f"{parts.scheme}://{parts.netloc.lower()}",)) if is_plain else None
