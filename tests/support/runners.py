"""Runs a check in a real repository, as the engine would, and reads its report."""

import asyncio
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from quarterdeck.runners.recording import Recording
from quarterdeck.runners.results import Report
from tests.support.repositories import commit, make_repository


@dataclass
class Checked:
    status: int
    report: Report
    log: str

    @property
    def outcomes(self):
        assert self.report.unknown is None, f"{self.report.unknown}\n{self.log}"
        return {id: test.outcome for id, test in self.report.tests.items()}


async def run_check(tmp_path, command, files, *, env=None, **options):
    """A further call with the same `tmp_path` commits to the same checkout, which is then warm."""
    top = tmp_path / "我的 check"
    if top.exists():
        commit(top, files)
    else:
        make_repository(top, {".gitignore": "target\nbuild\n.gradle\n.tox\nnode_modules\n__pycache__\n"} | files)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    inherited["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{inherited['PATH']}"
    inherited["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # ours would load Qt
    inherited |= env or {}
    recording = Recording(command, top, tmp_path / "a scratch", **options)
    added = await recording.prepare(inherited)
    log = tmp_path / "check.log"
    with log.open("wb") as output:
        done = await asyncio.to_thread(
            subprocess.run,
            ["bash", "-c", command],
            cwd=top / options.get("folder", ""),
            env=inherited | added,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    return Checked(done.returncode, await recording.collect(log), log.read_text(errors="replace"))
