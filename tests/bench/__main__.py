"""Measures the chosen rows, or all, and prints them as a Markdown table. Exits 1 if a target is missed."""

import argparse
import importlib
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.bench.figures import HEADING
from tests.bench.rig import Rig

# Each row's module is imported only when it runs: libraries that this process shared would lower the others' PSS.
ROWS = {
    "memory": "footprint",
    "growth": "footprint",
    "rest": "footprint",
    "launch": "starts",
    "tray": "starts",
    "command": "starts",
    "intake": "streams",
    "typing": "streams",
    "markdown": "streams",
    "open": "sizes",
    "file": "sizes",
    "search": "sizes",
    "worker": "workers",
    "sandbox": "workers",
    "check": "checks",
    "runs": "checks",
    "landing": "landing",
    "scale": "scale",
    "reports": "reports",
    "tokens": "adapters",
    "parking": "adapters",
    "adapter": "own_adapters",
    "web": "web",
    "limits": "limits",
    "readers": "readers",
}


def main():
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--rounds", type=int, help="of each measurement, instead of the row's own number")
    parser.add_argument("--fixtures", type=Path, help="a folder in which to keep the large stores between runs")
    parser.add_argument("--repository", help="for `landing`: a path or URL of pallets/itsdangerous")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"no such row: {', '.join(unknown)}")
    if sys.platform != "linux":
        parser.error("the benchmarks need Linux, for Xvfb and PSS")

    print(HEADING, flush=True)
    missed = False
    for row in options.rows or ROWS:
        measure = getattr(importlib.import_module(f"tests.bench.{ROWS[row]}"), f"measure_{row}")
        with tempfile.TemporaryDirectory(prefix="qd-bench-") as folder, ExitStack() as stack:
            for figure in measure(Rig(Path(folder), stack, options.rounds, options.fixtures, options.repository)):
                print(figure.line(os.getloadavg()[0]), flush=True)
                missed |= figure.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
