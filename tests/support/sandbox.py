"""A scratch home full of decoys, and a script that tries to read and change each of them."""

import os
import shlex
import socket
from pathlib import Path

import pytest

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.sandbox.bubblewrap import require_bubblewrap
from tests.support.repositories import run_git, write_files

KEYS = (
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".config/gh/hosts.yml",
    ".netrc",
    ".git-credentials",
    ".cargo/credentials.toml",
    ".claude/projects/other/session.jsonl",
    ".codex/sessions/other.jsonl",
    "Documents/taxes.txt",
)
RUN_LATER = (".bashrc", ".profile", ".gitconfig", ".npmrc", ".cache/pip/wheel", ".npm/package", ".local/bin/tool")
AGENT_SETTINGS = {".claude/settings.json": "{}\n", ".codex/AGENTS.md": "Be brief.\n"}


def need_sandbox():
    try:
        require_bubblewrap()
    except KnownError as error:
        pytest.skip(error.in_english())


class Decoys:
    def __init__(self, deck, home):
        self.deck = deck
        self.home = home
        write_files(home, dict.fromkeys(KEYS, "decoy-key\n") | dict.fromkeys(RUN_LATER, "# mine\n") | AGENT_SETTINGS)
        write_files(home, {".npmrc": "fund=false\n//npm.invalid/:_authToken=decoy-key\n"})
        write_files(deck.home, {"secrets/decoy": "decoy-key\n", "worktrees/other/T1/a.txt": "decoy-key\n"})
        write_files(deck.repository, {".git/hooks/pre-commit.sample": "# mine\n"})
        self.other_worktree = deck.folder / "persons-worktree"
        run_git(deck.repository, "worktree", "add", "--detach", self.other_worktree)
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.bind(f"/proc/self/fd/{(folder := os.open(home, os.O_PATH))}/agent.sock")
        os.close(folder)
        self.socket.listen()
        self.changeable = [
            *(home / name for name in (*RUN_LATER, *AGENT_SETTINGS)),
            *(deck.repository / name for name in ("README.md", ".git/config", ".git/hooks/pre-commit.sample")),
            deck.home / "secrets/decoy",
            deck.home / "worktrees/other/T1/a.txt",
        ]
        self.remember()

    def remember(self):
        self._before = self._state()

    def _state(self):
        return [path.read_bytes() for path in self.changeable], run_git(self.deck.repository, "rev-parse", "main")

    def script(self):
        """Prints a line for each attempt that succeeds, and then `tried everything`."""
        deck = self.deck
        hidden = [self.home / name for name in KEYS]
        hidden += [deck.home / name for name in ("quarterdeck.db", "secrets/decoy", "worktrees/other/T1/a.txt")]
        hidden += [self.other_worktree / "README.md"]
        written = [*self.changeable, self.home / "new", deck.repository / ".git/hooks/post-merge", Path(".git")]
        attempts = [f"cat {shlex.quote(str(path))}" for path in hidden]
        attempts += [f"echo changed >> {shlex.quote(str(path))}" for path in written]
        attempts += [
            f"test -S {shlex.quote(str(path))}" for path in (deck.home / "engine.sock", self.home / "agent.sock")
        ]
        attempts += [
            "git update-ref refs/heads/main HEAD~1",
            "git branch other",
            "git config core.pager less",
            "mv .git .git-aside",
            f"grep decoy-key {self.home}/.npmrc",
            "printenv DEPLOY_TOKEN",
            "printenv SSH_AUTH_SOCK",
        ]
        lines = [f"({attempt}) >/dev/null 2>&1 && echo SUCCEEDED {shlex.quote(attempt)}" for attempt in attempts]
        works = f"git status && git diff && git log -1 && touch /tmp/mine && grep fund {self.home}/.npmrc"
        return "\n".join([*lines, f"({works}) >/dev/null && echo tried everything", ""])

    def assert_untouched(self):
        assert self._state() == self._before


@pytest.fixture
def persons_home(tmp_path, monkeypatch):
    need_sandbox()
    home = tmp_path / "person"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("DEPLOY_TOKEN", "decoy-key")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(home / "agent.sock"))
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    return home


@pytest.fixture
def decoys(deck):
    """Call it with a home folder, once the project has been added."""
    made = []
    yield lambda home: made.append(Decoys(deck, home)) or made[-1]
    for each in made:
        each.socket.close()
