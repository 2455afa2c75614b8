"""python -m tests.soak --kills 500 --seed 1"""

import argparse
import math
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import count, takewhile
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.sandbox.bubblewrap import require_bubblewrap
from tests.soak.aims import AIMS
from tests.soak.faults import small_disks
from tests.soak.fork_server import ForkServer
from tests.soak.scenario import Scenario
from tests.soak.stage import Violation
from tests.support.release import unpack_release


def _has_sandbox():
    try:
        require_bubblewrap()
    except KnownError as error:
        print(f"Left out: the sandbox. {error.in_english()}")
        return False
    return True


class Soak:
    """Plays one data folder after another. Every third is the first release's, and every fourth is sandboxed."""

    def __init__(self, options, release):
        self.kills = Counter()
        self.faults = Counter()
        self.folders = Counter()
        self.failed = []
        self._options = options
        self._release = release
        self._has_sandbox = _has_sandbox()
        self._seeds = count(options.seed)
        self._began = time.monotonic()

    def _has_time(self):
        return time.monotonic() - self._began < self._options.minutes * 60

    def run(self):
        jobs = self._options.jobs
        with (
            ForkServer() as today,
            ForkServer(self._release) if self._release else nullcontext() as release,
            ThreadPoolExecutor(jobs) as threads,
        ):
            for job in [threads.submit(self._work, today, release) for _ in range(jobs)]:
                job.result()

    def _work(self, today, release):
        options = self._options
        while self.kills.total() < options.kills and self._has_time() and (options.keep_going or not self.failed):
            self._play(next(self._seeds), today, release)

    def _play(self, seed, today, release):
        folder = Path(tempfile.mkdtemp(prefix=f"soak-{seed}-")).resolve()
        kind = {"release": release if seed % 3 == 0 else None, "sandbox": self._has_sandbox and seed % 4 == 0}
        aims = [aim for aim in AIMS if re.search(self._options.only, f"{aim.moment} {aim.meanwhile}")]
        random.Random(seed).shuffle(aims)
        with small_disks(folder / "home", folder / "shop") as can_fill:
            if not can_fill:
                print("Left out: the full disk, since only root can mount one.")
                aims = [aim for aim in aims if aim.meanwhile != "full disk"]
            scenario = Scenario(folder, today, seed, **kind)
            try:
                scenario.run(takewhile(lambda _: self._has_time(), aims))
            except Exception as error:
                self.failed.append(seed)
                told = str(error) if isinstance(error, Violation) else traceback.format_exc(-3)
                print(f"VIOLATION with seed {seed} after {scenario.history[-4:]}, kept in {folder}:")
                print(*told.splitlines()[:16], sep="\n", flush=True)
                return
        shutil.rmtree(folder)
        self.kills.update(scenario.kills)
        self.faults.update(scenario.faults)
        self.folders.update(["in all", *(name for name, value in kind.items() if value)])
        print(f"seed {seed}: {self.kills.total()} kills survived in {time.monotonic() - self._began:.0f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(
        prog="./run soak", description="Kills Quarterdeck's processes during the main job."
    )
    parser.add_argument("--kills", type=int, default=500, help="at least this many (default: 500)")
    parser.add_argument("--seed", type=int, default=1, help="of the first data folder; each further one adds 1")
    parser.add_argument("--jobs", type=int, default=1, help="data folders at a time")
    parser.add_argument("--keep-going", action="store_true", help="go on with the next data folder after a violation")
    parser.add_argument("--minutes", type=float, default=math.inf, help="after this long, begin no further round")
    parser.add_argument("--only", default="", help="a regular expression for the moments and faults to aim at")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        release = unpack_release(Path(scratch))
        if not release:
            print("Left out: the first release's data, since this checkout lacks its commit.")
        soak = Soak(options, release)
        soak.run()
    for (what, moment), number in [*sorted(soak.kills.items()), *sorted(soak.faults.items())]:
        print(f"{number:6}  {what}: {moment}")
    print(f"Data folders: {dict(soak.folders)}")
    print(f"{soak.kills.total()} kills and {soak.faults.total()} other faults survived; {len(soak.failed)} violations")
    return 1 if soak.failed else 0


if __name__ == "__main__":
    sys.exit(main())
