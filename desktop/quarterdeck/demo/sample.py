"""The sample repository, and the changes that the scripted workers make to it."""

import re
import subprocess
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import child_environment, own_group
from quarterdeck.text.assets import asset
from quarterdeck.text.i18n import tr

# Needs nothing but git, and does fail: on stray white space and conflict markers.
CHECK = "git diff --check main...HEAD"
# The person's own git settings must not make the demo ask for a passphrase or run their hooks.
_SETTINGS = {
    "user.name": "Quarterdeck demo",
    "user.email": "demo@example.invalid",
    "commit.gpgsign": "false",
    "core.hooksPath": ".git/no-hooks",
    "core.excludesFile": ".git/no-excludes",
    "core.autocrlf": "false",
}


def files(part: str) -> dict[str, str]:
    """A folder of `resources/demo`, by file name, with each `{{key}}` in the person's language."""
    return {
        file.name: re.sub(r"\{\{(\w+)\}\}", lambda found: tr(f"demo.{found[1]}"), file.read_text(encoding="utf-8"))
        for file in sorted(asset(f"resources/demo/{part}").iterdir())
    }


def git(folder: Path, *arguments: str) -> str:
    environment = {name: value for name, value in child_environment().items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            **own_group(),
        )
    except OSError as error:
        raise KnownError("demo.GIT_FAILED", cause=error) from error
    if done.returncode:
        raise KnownError("demo.GIT_FAILED", cause=done.stderr.strip())
    return str(done.stdout)


def create(folder: Path) -> None:
    folder.mkdir(parents=True)
    for name, text in files("sample").items():
        (folder / name).write_bytes(text.encode())
    git(folder, "init", "--initial-branch=main", "--template=")
    for name, value in _SETTINGS.items():
        git(folder, "config", name, value)
    git(folder, "add", "--force", ".")
    git(folder, "commit", "--message", tr("demo.site_first"))
