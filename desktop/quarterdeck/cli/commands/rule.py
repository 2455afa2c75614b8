"""Permission rules."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.registry import command, direct
from quarterdeck.cli.terminal import table
from quarterdeck.text.i18n import tr


def _rule(rule: Json) -> str:
    return tr(f"requests.rule_{rule['kind']}", pattern=rule["pattern"])


def _rules(rules: Json) -> str:
    rows = [[(each["id"], "code"), each["project_name"], _rule(each)] for each in rules]
    return table(rows, whole=3) or tr("cli_usage.no_rules")


@command("rule list [PROJECT]", "cli_usage.rule_list", show=_rules)
def list_rules(cli: Cli, project: str | None) -> Json:
    names = {each["id"]: each["name"] for each in cli.call("project.list")}
    rules = cli.call("permission_rule.list", project=project)
    return [rule | {"project_name": names.get(rule["project"], "")} for rule in rules]


direct(
    "rule add PROJECT PATTERN [--kind command|edit|read|fetch]",
    "cli_usage.rule_add",
    "permission_rule.add",
    show=lambda rule: tr("cli_usage.rule_added", rule=_rule(rule)),
)
direct(
    "rule revoke RULE",
    "cli_usage.rule_revoke",
    "permission_rule.revoke",
    show=lambda rule: tr("cli_usage.rule_revoked", rule=_rule(rule)),
)
