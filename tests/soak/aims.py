"""The moments at which a kill or another fault is aimed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Aim:
    victim: str | None
    moment: str
    patterns: tuple[str, ...] = ()  # for git's arguments, or a point in a script; with none, a timer picks the moment
    wish: str | None = None  # what the person must do for that moment to come
    meanwhile: str | None = None  # what happens at that moment, before any kill


_LANDING = ("*merge --ff-only*",)
_AROUND_A_LANDING = (*_LANDING, "point check", "*merge-tree*", "*--untracked-files=all*")
_CANDIDATE = ("*quarterdeck: candidate*", "*/worktrees/* write-tree*", "*/worktrees/* commit-tree*")
_TURN = ("point worker", "point coordinator")

AIMS = (
    Aim("engine", "worktree creation", ("*worktree add*", "*read-tree --reset -u*"), "task"),
    Aim("engine", "merge", _LANDING, "merge"),
    Aim("engine", "wake", ("point wake",), "task"),
    Aim("agent", "wake", ("point wake",), "task"),
    Aim("window", "random"),
    Aim("engine", "approval train", _AROUND_A_LANDING, "train"),
    Aim("agent", "random", wish="task"),
    Aim("engine", "merge", (*_LANDING, "*/tasks/T*/saved-*", "*branch --delete*"), "merge"),
    Aim("engine", "approval train", _LANDING, "train"),
    Aim("engine", "resolution in a train", ("point resolution", "*/worktrees/* merge *"), "conflict"),
    Aim("engine", "candidate", _CANDIDATE, "task"),
    Aim("engine", "check", ("point check",), "task"),
    Aim("engine", "check folder", ("*/checks/* checkout *", "*/checks/* ls-files *"), "task"),
    Aim("engine", "findings", ("*/shop * diff*", "*/shop * cat-file *", "*merge-tree*"), "task"),
    Aim("engine", "rewind", ("*quarterdeck: go back*", "* restore --source*", *_CANDIDATE), "rewind"),
    Aim("engine", "rewind", wish="rewind"),
    Aim("engine", "turn", _TURN, "say"),
    Aim("agent", "turn", _TURN, "say"),
    Aim("engine", "steering", _TURN, "say", "steering"),
    Aim("agent", "steering", _TURN, "say", "steering"),
    Aim("engine", "memory write", ("*/memory/* update-index*", "*/memory/* commit *"), "memory"),
    Aim("engine", "wake", ("point wake",), "hook"),
    Aim("engine", "coordinator's checkout", ("*/desk/* reset *", "*/desk/* update-ref *", "*/desk/* clean *"), "base"),
    Aim("engine", "snapshot before removal", ("*/tasks/T*/saved-*",), "archive"),
    Aim("web", "form", wish="web"),
    Aim("engine", "form", wish="web"),
    Aim(None, "landing", _AROUND_A_LANDING, "train", "full disk"),
    Aim(None, "random", wish="task", meanwhile="full disk"),
    Aim(None, "landing", _AROUND_A_LANDING, "merge", "stale lock"),
    Aim(None, "landing", _AROUND_A_LANDING, "train", "commit"),
    Aim(None, "landing", _AROUND_A_LANDING, "merge", "amend"),
    Aim(None, "landing", _AROUND_A_LANDING, "merge", "switch"),
    *[Aim("engine", "random")] * 2,
)
