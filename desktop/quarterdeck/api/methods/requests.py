"""The inbox, and the rules that answer in the person's place."""

from quarterdeck.api.contract import Command, Query, Returns
from quarterdeck.domain.base import Json
from quarterdeck.domain.requests import PermissionRule, Request, RuleKind


class Inbox(Query, Returns[list[Request]]):
    """Every open request, the oldest first."""

    method = "inbox"


class Answer(Command, Returns[Request]):
    """An option's id for a permission; `values` for a form, or null to decline; `text` for a question."""

    method = "answer"
    after_crash = "answer"
    request: str
    option: str | None = None
    values: Json | None = None
    text: str | None = None
    always: bool = False  # also make the request's `rule` a rule of its project
    reason: str | None = None  # with a refusal; the agent gets it as a message, in the same turn where it can


class ListPermissionRules(Query, Returns[list[PermissionRule]]):
    """The rules of one project, or of all, the oldest first."""

    method = "permission_rule.list"
    project: str | None = None


class AddPermissionRule(Command, Returns[PermissionRule]):
    """Adds a rule, and answers the open requests that it covers."""

    method = "permission_rule.add"
    after_crash = "answer"
    project: str
    pattern: str
    kind: RuleKind = "command"


class RevokePermissionRule(Command, Returns[PermissionRule]):
    """Removes a rule. It holds from the next request on."""

    method = "permission_rule.revoke"
    after_crash = "answer"
    rule: str
