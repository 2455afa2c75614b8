"""What of the person's git configuration and environment applies to our own git commands."""

import os

# How to reach a server, where the configuration is and who the person is. The rest would redirect our commands.
_KEPT = ("GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_", "GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_LFS_")
_KEPT_IDENTITY = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL")

VARIABLES = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_EDITOR": ":",
    "GIT_OPTIONAL_LOCKS": "0",  # looking must not get in the way of the person's own git
}

_BEHAVIOUR = (
    "core.fsmonitor=false",
    "core.ignoreStat=false",  # or git would overlook edits in the worktrees that we make
    "core.safecrlf=false",
    "core.longpaths=true",
    "core.fsync=committed",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "merge.autoStash=false",
    "pull.twohead=ort",  # the strategy of `git merge`, which must agree with our trial merges
    "rerere.enabled=false",
    "i18n.commitEncoding=UTF-8",
)
_OUTPUT = (
    "core.quotePath=false",
    *(f"color.{part}=false" for part in ("ui", "diff", "status", "branch", "grep")),
    "column.ui=never",
    "status.showStash=false",
    "status.showUntrackedFiles=normal",
    "status.renames=true",
    "diff.suppressBlankEmpty=false",
    "diff.relative=false",
    "diff.autoRefreshIndex=true",  # or a file that was only touched would be listed as changed
    f"diff.orderFile={os.devnull}",
    "log.showSignature=false",
    "log.showRoot=true",
    "log.follow=false",
    "i18n.logOutputEncoding=UTF-8",
)
HOOK_EVENTS = (
    "pre-commit",
    "pre-merge-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-checkout",
    "post-merge",
    "pre-rebase",
    "post-rewrite",
    "pre-push",
    "reference-transaction",
    "post-index-change",
)
# A hook is a file, or an entry in the configuration, on which `core.hooksPath` has no effect.
_NO_HOOKS = (f"core.hooksPath={os.devnull}", *(f"hook.{event}.enabled=false" for event in HOOK_EVENTS))


def is_inherited(variable: str) -> bool:
    return not variable.startswith("GIT_") or variable.startswith(_KEPT) or variable in _KEPT_IDENTITY


def overrides(*, hooks: bool) -> list[str]:
    """Settings for `git -c`, which come before the person's."""
    return [*_BEHAVIOUR, *_OUTPUT, *([] if hooks else _NO_HOOKS)]
