"""What an agent asks of the person."""

from typing import Literal

from quarterdeck.domain.base import Json, Model

OptionKind = Literal["allow_once", "allow_always", "reject_once", "reject_always"]
RuleKind = Literal["command", "edit", "read", "fetch"]


class Option(Model):
    id: str
    name: str
    kind: OptionKind


class RequestedEdit(Model):
    path: str  # relative, if it is in the conversation's folder
    hunks: str  # of a unified diff, without its headers


class Request(Model):
    id: str
    conversation: str
    project: str
    kind: Literal["permission", "form", "question"]
    title: str
    details: str = ""  # the command, the patch or the arguments
    edits: list[RequestedEdit] = []  # the patch again, file by file
    tool_position: int | None = None  # of the transcript's entry for the call that it is about
    options: list[Option] = []
    form: Json | None = None  # an elicitation's JSON schema
    url: str | None = None  # an elicitation that the person completes in a browser
    rule: str | None = None  # what "Always allow in this project" would allow; None where it is not offered
    rule_kind: RuleKind = "command"
    commits: dict[str, str] = {}  # of a proposed merge, by task
    state: Literal["open", "answered", "expired"] = "open"
    answer: str | None = None  # the option's id, or the text that answered a question
    reason: str | None = None  # the person's, for a refusal
    at: float = 0


class PermissionRule(Model):
    """Answers a project's requests in place of the person."""

    id: str
    project: str
    kind: RuleKind = "command"
    pattern: str  # a command, where a last ` *` stands for any plain arguments; or a file; or a site
    created_at: float = 0
