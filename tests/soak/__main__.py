"""python -m tests.soak --kills 500 --seed 1"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from tests.soak.fork_server import ForkServer
from tests.soak.scenario import AIMS, Scenario
from tests.soak.stage import Violation


def soak(kills, seed, jobs, keep_going):
    """Returns the kills that were survived, by victim and moment, and the number of data folders that failed."""
    survived, failed, seeds, began = [], [], count(seed), time.monotonic()

    def run_scenario(fork_server, seed):
        folder = Path(tempfile.mkdtemp(prefix=f"soak-{seed}-")).resolve()
        scenario = Scenario(folder, fork_server, seed)
        try:
            scenario.run(random.Random(seed).sample(AIMS, len(AIMS)))
        except Violation as violation:
            failed.append(seed)
            print(f"VIOLATION with seed {seed} after {scenario.kills[-2:]}, kept in {folder}:", flush=True)
            print(*str(violation).splitlines()[:8], sep="\n", flush=True)
        else:
            survived.extend(scenario.kills)
            shutil.rmtree(folder)
            print(f"seed {seed}: {len(survived)} kills survived in {time.monotonic() - began:.0f} s", flush=True)

    def work():
        with ForkServer() as fork_server:
            while len(survived) < kills and (keep_going or not failed):
                run_scenario(fork_server, next(seeds))

    with ThreadPoolExecutor(jobs) as threads:
        for job in [threads.submit(work) for _ in range(jobs)]:
            job.result()
    return Counter(survived), len(failed)


def main():
    parser = argparse.ArgumentParser(
        prog="./run soak", description="Kills Quarterdeck's processes during the main job."
    )
    parser.add_argument("--kills", type=int, default=500, help="at least this many (default: 500)")
    parser.add_argument("--seed", type=int, default=1, help="of the first data folder; each further one adds 1")
    parser.add_argument("--jobs", type=int, default=1, help="data folders at a time")
    parser.add_argument("--keep-going", action="store_true", help="go on with the next data folder after a violation")
    survived, failed = soak(**vars(parser.parse_args()))
    for (victim, moment), number in sorted(survived.items()):
        print(f"{number:6}  {victim}: {moment}")
    print(f"{survived.total():6}  kills survived; {failed} violations")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
