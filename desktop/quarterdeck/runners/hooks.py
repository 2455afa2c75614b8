"""Switches runners' reports on from outside, through the environment of a check.

The hooks themselves are in `resources/runners/hooks`. One that does not load does no harm: there is then no report.
"""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from quarterdeck.runners.formats.run import Checkout
from quarterdeck.text.assets import asset

_SETS_PYTHONPATH = re.compile(r"PYTHONPATH|python[\d.]* +-[A-Za-z]*[IE]")
_READS_PYTHONPATH = re.compile(r"\$[({]?PYTHONPATH\b")
_RESTRICTS_NODE = re.compile(r"--(experimental-)?permission\b")
_OWN_JUNIT = re.compile(r"junit-?xml")


def install_hooks(scratch: Path, checkout: Checkout, scripts: str, inherited: Mapping[str, str]) -> dict[str, str]:
    """Fills `scratch`, and returns the variables to add. `scripts` is the text of all that defines the check."""
    hooks = scratch / "hooks"
    reports = scratch / "reports"
    shutil.copytree(asset("resources/runners/hooks"), hooks, ignore=shutil.ignore_patterns("__pycache__"))
    reports.mkdir()

    def before(name: str, ours: object, separator: str) -> str:
        return separator.join(filter(None, (str(ours), inherited.get(name))))

    preload = (hooks / "preload.cjs").as_posix().replace('"', '\\"')
    env = {
        "QUARTERDECK_REPORTS": str(reports),
        "PYTHONPATH": before("PYTHONPATH", hooks, os.pathsep),
        "NODE_OPTIONS": before("NODE_OPTIONS", f'--require "{preload}"', " "),
    }
    if _RESTRICTS_NODE.search(scripts):  # it would refuse to read our hook, and exit
        del env["NODE_OPTIONS"]
    if _has_default("NODE_OPTIONS", scripts):
        env.pop("NODE_OPTIONS", None)
    # `src:$PYTHONPATH` ends in an empty entry, which means the current folder. The wrappers add ours later.
    if _has_default("PYTHONPATH", scripts) or (_READS_PYTHONPATH.search(scripts) and not inherited.get("PYTHONPATH")):
        del env["PYTHONPATH"]
    if "tox" in scripts:  # until version 4, which has a hook
        env["TOX_TESTENV_PASSENV"] = before("TOX_TESTENV_PASSENV", "QUARTERDECK_REPORTS PYTHONPATH", " ")
    wrapped = ["go"] if any(path.endswith("_test.go") for path in checkout.files) or checkout.named("go.mod") else []
    wrapped += ["cargo"] if checkout.named("Cargo.toml") else []
    wrapped += ["node"] if "NODE_OPTIONS" in scripts and "NODE_OPTIONS" in env else []
    if _SETS_PYTHONPATH.search(scripts):
        wrapped += ["python", "python3", "pytest"]
        # For a pytest that is named by its path, which no wrapper can catch.
        if not _OWN_JUNIT.search(scripts) and not _has_default("PYTEST_ADDOPTS", scripts):
            option = shlex.quote(f"--junitxml={(reports / 'pytest.xml').as_posix()}")
            env["PYTEST_ADDOPTS"] = before("PYTEST_ADDOPTS", option, " ")
            env["QUARTERDECK_PYTEST_OPTION"] = option
    wrapped = [name for name in wrapped if os.name == "posix" and shutil.which(name, path=inherited.get("PATH"))]
    if wrapped and _write_wrappers(scratch / "bin", hooks / "wrapper.sh", wrapped):
        env["PATH"] = before("PATH", scratch / "bin", os.pathsep)
    return env


def _has_default(variable: str, scripts: str) -> bool:
    """As in `NAME ?= value` or `${NAME:-value}`, which a value of ours would displace."""
    return bool(re.search(rf"\b{variable} *\?=|\$\{{{variable}:?[-=][^}}]", scripts))


def _write_wrappers(folder: Path, wrapper: Path, names: list[str]) -> bool:
    """False on a disk from which nothing may be run."""
    folder.mkdir()
    for name in names:
        shutil.copyfile(wrapper, folder / name)
        (folder / name).chmod(0o755)
    return os.access(folder / names[0], os.X_OK)
