"""What a permission rule covers. In any doubt it covers nothing, and the person is asked."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from quarterdeck.domain.output_filters import without_filters
from quarterdeck.domain.requests import PermissionRule, RuleKind

ANY_ARGUMENTS = " *"
PATTERN_CHARACTERS = 500

# Nothing that any shell reads as an operator, an expansion or an escape, even inside quotes: shells differ on quotes.
_PLAIN = re.compile(r"""[\w @+=:,./*?\[\]'"-]+""")
_SHELL_WRAPPER = re.compile(r"""(?:(?:/usr)?/bin/)?(?:ba|z)?sh -l?c (?:'([^']*)'|"([^"$`\\!]*)"|([\w./-]+))""")
# These run the worker's own code whatever their arguments are, so allowing any arguments gives nothing more away.
_TEST_RUNNERS = re.compile(
    r"(?:(?:uv|poetry|pdm|hatch|pipenv) run |(?:\./)?\.?venv/bin/)?(?:python[0-9.]* -m (?:pytest|unittest)|pytest|tox)"
    r"|(?:npm|pnpm|yarn|bun)(?: run)? test(?::[\w-]+)?|(?:npx|pnpm exec) (?:jest|vitest|mocha|playwright test)"
    r"|node --test|(?:cargo|go|dotnet|swift|mix|deno) test|cargo nextest run|(?:bundle exec )?rspec"
)
# Offered with any arguments too: they work on the project's own files.
_PROJECT_TOOLS = re.compile(
    r"(?:(?:uv|poetry) run |(?:\./)?\.?venv/bin/|python3? -m )?(?:ruff (?:check|format)|mypy|pyright|black|flake8)"
    r"|npx (?:tsc|eslint|prettier)|(?:npm|pnpm|yarn|bun) run (?:lint|build|typecheck|format)"
    r"|cargo (?:build|check|clippy|fmt)|go (?:build|vet)"
)
_VARIABLES = re.compile(r"(?:\w+=[\w:,./-]* +)*")
# A script in the worktree, which the worker could rewrite anyway.
_OWN_SCRIPT = re.compile(r"(?:(?:(?:ba)?sh|python3?|node) (?:\./)?|\./)(?:[\w-]+/)*\w[\w.-]*")
_LEAVES_FOLDER = re.compile(r"(?:^-\w|^|[=,])(?:/|[A-Za-z]:/)|(?<!\.)\.\.(?:/|$)")


@dataclass(frozen=True)
class Action:
    """What a request would do, in the terms that rules are made of."""

    kind: RuleKind
    targets: tuple[str, ...]  # the command; or every file; or the site


def command_action(command: str) -> Action:
    command = command.strip(" \n")
    if wrapped := _SHELL_WRAPPER.fullmatch(command):
        command = (wrapped[1] or wrapped[2] or wrapped[3] or "").strip(" \n")
    return Action("command", (command,))


def plain_words(command: str) -> list[str] | None:
    """The words of a command that runs one program and does nothing else."""
    try:
        return shlex.split(command) if _PLAIN.fullmatch(command) else None
    except ValueError:
        return None


def is_pattern(kind: RuleKind, pattern: str) -> bool:
    if not 0 < len(pattern) <= PATTERN_CHARACTERS or not pattern.isprintable():
        return False
    is_open = kind == "command" and pattern.endswith(ANY_ARGUMENTS)
    return not is_open or bool(plain_words(pattern.removesuffix(ANY_ARGUMENTS)))


def pattern_for(action: Action) -> str | None:
    """The rule to offer the person for this request."""
    target, *others = action.targets
    if action.kind == "command":
        source = without_filters(target)[-1]
        if plain_words(source):
            target = source  # a rule covers the filters anyway, these and any others
            if runner := _start_of(target, _TEST_RUNNERS) or _start_of(target, _PROJECT_TOOLS):
                return runner + ANY_ARGUMENTS
        if target.endswith(ANY_ARGUMENTS):
            return None  # as a rule, `rm *` would mean far more than it does as a command
    return target if not others and is_pattern(action.kind, target) else None


def is_allowed(action: Action, rules: Iterable[PermissionRule]) -> bool:
    patterns = [rule.pattern for rule in rules if rule.kind == action.kind]
    return all(any(_covers(action.kind, pattern, target) for pattern in patterns) for target in action.targets)


def runs_check(command: str, check: str, folder: str) -> bool:
    """Whether `command` is the check, or its runner with other arguments that stay in `folder`."""
    forms = without_filters(command)
    if check in forms:
        return True
    words = plain_words(forms[-1].removesuffix(" 2>&1"))
    parts = [part.strip() for part in check.split("&&")]
    if not words or not all(map(plain_words, parts)):
        return False
    for runner in filter(None, map(_runner_words, parts)):
        arguments = [word.replace(f"{folder}/", "./") for word in words[len(runner) :]]
        if words[: len(runner)] == runner and not any(map(_LEAVES_FOLDER.search, arguments)):
            return True
    return False


def _runner_words(command: str) -> list[str] | None:
    """How a check that runs tests begins, with the variables that it sets."""
    variables = _VARIABLES.match(command)
    start = variables.end() if variables else 0
    if runner := _start_of(command[start:], _TEST_RUNNERS):
        return plain_words(command[:start] + runner)
    return plain_words(command) if _start_of(command[start:], _OWN_SCRIPT) else None


def _start_of(command: str, programs: re.Pattern[str]) -> str | None:
    found = programs.match(command)
    return found[0] if found and command[found.end() :][:1] in ("", " ") else None


def _covers(kind: RuleKind, pattern: str, target: str) -> bool:
    if kind != "command":
        return pattern == target
    return any(_covers_command(pattern, form) for form in without_filters(target))


def _covers_command(pattern: str, target: str) -> bool:
    if not pattern.endswith(ANY_ARGUMENTS):
        return pattern == target
    start = plain_words(pattern.removesuffix(ANY_ARGUMENTS))
    words = plain_words(target)
    return bool(start and words and words[: len(start)] == start)
