"""Keeps our git from running, outside the sandbox, a program that a sandboxed worktree could have chosen.

Git itself runs outside, since it writes to the repository. Three things that it starts go inside:

- Filters and drivers. The person configures them, but their commands may name a script in the worktree.
- Hooks, where a caller asks for them.
- Git itself in a nested repository, whose configuration the worker wrote. Even `git add` looks into those.
"""

import asyncio
import os
import re
import shlex
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from quarterdeck.repos.git_settings import HOOK_EVENTS
from quarterdeck.system.atomic import write_atomically
from quarterdeck.system.launcher import Policy, environment
from quarterdeck.system.platforms import own_command
from quarterdeck.system.sandbox.spec import Sandbox

Lookup = Callable[[Path], Awaitable[Sandbox | None]]
Ask = Callable[..., Awaitable[str]]  # runs git unguarded at the top of the worktree, and gives its output

_PROGRAMS = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|diff\.(external|.*\.(command|textconv))|hook\..*\.command)$"  # noqa: E501
# They run nothing of the worktree's, and need the repository and the person's sign-in.
_TRUSTED = re.compile(r'"?(/[^\s"]*/)?git[- ](lfs|crypt)"? [\w %-]+')
_START_NOTHING = ("rev-parse", "update-ref", "for-each-ref", "symbolic-ref", "config", "merge-base", "rev-list")

# Python must not start in the worktree, from which a relative PYTHONPATH would import.
_CONFINE = 'here=$PWD\ncd / && exec {confine} "$here" "$@"\n'
_HOOK = """hook=$QUARTERDECK_HOOKS/${0##*/}
[ -x "$hook" ] || exit 0
GIT_LFS_SKIP_PUSH=1 exec "$QUARTERDECK_SCRIPTS/confine" "$hook" "$@"
"""
# Git finds this first when it starts itself, and sets GIT_DIR to `.git` when it enters another repository.
_GIT = """git=$QUARTERDECK_GIT/git
if [ "$GIT_DIR" = .git ] && ! [ . -ef "$QUARTERDECK_TOP" ]; then
    GIT_DIR=$("$git" rev-parse --absolute-git-dir 2>/dev/null)
    case $GIT_DIR in
    "$QUARTERDECK_MODULES"/*) ;;
    *) GIT_DIR=.git exec "$QUARTERDECK_SCRIPTS/confine" "$git" "$@" ;;
    esac
fi
exec "$git" "$@"
"""
_ENTER = 'cd "$1" && shift && GIT_DIR=.git exec "$GIT_EXEC_PATH/git" "$@"\n'

_lookups: dict[Path, Lookup] = {}


@dataclass(frozen=True)
class Guard:
    """What one run of git needs in order to be safe in a sandboxed worktree."""

    program: list[str]  # in place of `git`
    config: dict[str, str]  # comes after the caller's own
    env: dict[str, str]


def watch(data_folder: Path, lookup: Lookup) -> None:
    """`lookup` gives the sandbox of a folder in this data folder, if it has one."""
    _lookups[data_folder] = lookup


def unwatch(data_folder: Path) -> None:
    _lookups.pop(data_folder, None)


async def sandbox_of(folder: Path) -> Sandbox | None:
    for data_folder, lookup in list(_lookups.items()):
        # Git reports paths with their links resolved, and callers pass those on.
        for name in (data_folder, data_folder.resolve()):
            if folder.is_relative_to(name):
                return await lookup(data_folder / folder.relative_to(name))
    return None


async def guard(sandbox: Sandbox, folder: Path, command: str, ask: Ask, *, hooks: bool, upwards: bool) -> Guard:
    from quarterdeck.system.sandbox.confine import variables_for

    scripts = sandbox.project_folder / "git"
    confine = shlex.quote(str(scripts / "confine"))
    if scripts not in _written or not await asyncio.to_thread((scripts / "git-core").is_dir):
        await asyncio.to_thread(_write_scripts, scripts, Path(await ask("--exec-path")))
    git_core = _written[scripts]
    own = await asyncio.to_thread(_git_folder, sandbox.folder)
    path = (await environment(Policy("tool"))).get("PATH", os.defpath).split(os.pathsep)
    env = {
        "GIT_EXEC_PATH": str(scripts / "git-core"),
        "PATH": os.pathsep.join([str(git_core), *filter(os.path.isabs, path)]),
        "QUARTERDECK_GIT": str(git_core),
        "QUARTERDECK_SCRIPTS": str(scripts),
        "QUARTERDECK_TOP": str(sandbox.folder),
        "QUARTERDECK_MODULES": str(own / "modules"),
    }
    config = {}
    if command not in _START_NOTHING:
        for item in (await ask("config", "-z", "--get-regexp", _PROGRAMS)).split("\0"):
            key, _, value = item.partition("\n")
            if key:
                config[key] = value if not value or _TRUSTED.fullmatch(value) else f"{confine} {_as_words(key, value)}"
    if hooks:
        env["QUARTERDECK_HOOKS"] = await ask("rev-parse", "--path-format=absolute", "--git-path", "hooks")
        config["core.hooksPath"] = str(scripts / "hooks")
        theirs = Path(env["QUARTERDECK_HOOKS"])
        is_elsewhere = not theirs.is_relative_to(sandbox.folder)
        sandbox = replace(sandbox, git_folder=own, read=(*sandbox.read, *([theirs] if is_elsewhere else [])))
    program = ["git"]
    if folder not in (sandbox.folder, sandbox.folder.resolve()):
        program = [str(scripts / "confine"), "git"] if upwards else [str(scripts / "enter"), str(folder)]
    return Guard(program, config, env | variables_for(sandbox))


def _as_words(key: str, command: str) -> str:
    """A shell command as the arguments of a program. The names that git would put into it become arguments too."""
    if not key.endswith((".clean", ".smudge", ".driver")):
        return shlex.join(["sh", "-c", f'{command} "$@"', "sh"])
    # Git quotes these. A driver's %O, %A, %B and %L are plain words, which must also work within the person's quotes.
    letters = "PSXY" if key.endswith(".driver") else "f"
    used = [letter for letter in letters if f"%{letter}" in command.replace("%%", "")]

    def argument(found: re.Match[str]) -> str:
        return f'"${used.index(found[1]) + 1}"' if found[1] in used else found[0]

    script = re.sub("%(.)", argument, command)
    return " ".join([shlex.join(["sh", "-c", script, "sh"]), *(f"%{letter}" for letter in used)])


def _git_folder(top: Path) -> Path:
    """A sandbox cannot change the file that names it."""
    link = top / ".git"
    named = os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n") if link.is_file() else ".git"
    return (top / named).resolve()


_written: dict[Path, Path] = {}  # where git keeps its programs, by the folder of scripts that was written for it


def _write_scripts(scripts: Path, git_core: Path) -> None:
    texts = {"confine": _CONFINE.format(confine=shlex.join(own_command("confine"))), "enter": _ENTER}
    texts |= {f"hooks/{event}": _HOOK for event in HOOK_EVENTS}
    # `git submodule` is a script, and reads this one from beside git.
    texts |= {"git-core/git-sh-i18n": '. "$QUARTERDECK_GIT/git-sh-i18n"\n', "git-core/git": _GIT}
    for name, text in texts.items():
        script = scripts / name
        content = os.fsencode(f"#!/bin/sh\n{text}")
        if not script.is_file() or script.read_bytes() != content:
            script.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(script, content)
        script.chmod(0o700)
    _written[scripts] = git_core
