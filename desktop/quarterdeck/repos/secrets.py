"""Finds credentials in a commit by the forms that their issuers give them. A long random string alone is none."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quarterdeck.domain.limits import MB
from quarterdeck.repos.git import git

_PATHS_A_RUN = 100  # a command line is short on Windows
# Git searches for these, so they keep to POSIX's extended syntax.
_TOKENS = (
    "(AKIA|ASIA)[A-Z0-9]{16}",
    "gh[pousr]_[A-Za-z0-9]{36,}",
    "github_pat_[A-Za-z0-9_]{60,}",
    "glpat-[A-Za-z0-9_-]{20,}",
    "sk-(ant|proj|svcacct|or)-[A-Za-z0-9_-]{32,}",
    "sk-[A-Za-z0-9]{32,}",
    "[sr]k_live_[A-Za-z0-9]{20,}",
    "xox[abpr]-[0-9]{6,}-[A-Za-z0-9-]{16,}",
    "npm_[A-Za-z0-9]{36}",
    "pypi-AgE[A-Za-z0-9_-]{50,}",
    "hf_[A-Za-z]{34}",
)
_KEY_HEADING = "-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----"
_KEY = re.compile(_KEY_HEADING + r"(\s*$|(\\r)?\\n[A-Za-z0-9+/]{20})")  # code that only names the heading has neither
_SETTING = "^(export +)?[A-Z0-9_]*(SECRET|PASSWORD|TOKEN|API_KEY|SECRET_KEY|ACCESS_KEY) *=.*"
_SETTING_VALUE = re.compile(r"""[^=]*= *["']?(?=\S*\d)(?=\S*[A-Za-z])[\w+/=!@#%^&*.-]{12,}["']?\s*""")
_SETTINGS_FILE = re.compile(r"(.*/)?(\.env\.(?!.*(example|sample|template|dist|defaults|test))[^/]+|[^/]+\.env)")
_PLACEHOLDER = re.compile(r"example|dummy|fake|sample|placeholder|your|change.?(me|this)|(.)\2{5}", re.IGNORECASE)
_HIT = re.compile(r"[0-9a-f]+:([^\0]*)\0(\d+)\0([^\n]*)\n")


@dataclass(frozen=True)
class Secret:
    """Where a credential stands. Its text is only for comparing, and is never stored or shown."""

    path: str
    line: int
    text: str = field(repr=False)


async def secrets_in(repository: Path, commit: str, paths: Sequence[str]) -> list[Secret]:
    """`commit` is a hash."""
    patterns = [rf"(^|[^A-Za-z0-9+/]){token}" for token in _TOKENS] + [_KEY_HEADING + ".{0,30}"]
    hits = await _search(repository, commit, paths, patterns)
    found = [secret for hit in hits if (secret := _as_credential(hit))]
    settings = await _search(repository, commit, list(filter(_SETTINGS_FILE.fullmatch, paths)), [_SETTING])
    found += [hit for hit in settings if _SETTING_VALUE.fullmatch(hit.text) and not _PLACEHOLDER.search(hit.text)]
    return list({(secret.path, secret.line): secret for secret in found}.values())


def _as_credential(hit: Secret) -> Secret | None:
    if _KEY.match(hit.text):
        # The heading is the same for every key, so only the file tells one from another.
        return Secret(hit.path, hit.line, f"{os.path.basename(hit.path)} {hit.text}")
    token = re.search("|".join(_TOKENS), hit.text)
    return Secret(hit.path, hit.line, token[0]) if token and not _PLACEHOLDER.search(token[0]) else None


async def _search(repository: Path, commit: str, paths: Sequence[str], patterns: Sequence[str]) -> list[Secret]:
    options = ["-z", "--line-number", "--no-column", "--only-matching", "--text", "--no-textconv", "--extended-regexp"]
    options += [part for pattern in patterns for part in ("-e", pattern)]
    hits = []
    for first in range(0, len(paths), _PATHS_A_RUN):
        named = [f":(literal){path}" for path in paths[first : first + _PATHS_A_RUN]]
        output = await git(repository, "grep", *options, commit, "--", *named, ok=(0, 1), limit=MB)
        hits += [Secret(path, int(line), text) for path, line, text in _HIT.findall(os.fsdecode(output.data))]
    return hits
