"""python -m tests.replay REPOSITORY HEAD~50..HEAD --check "go test ./..."

Each commit of the range's first-parent line becomes a task that starts from its parent. The repository is only read.
"""

import argparse
import asyncio
import tempfile
from collections import Counter
from pathlib import Path

from tests.replay.stage import describe, open_stage
from tests.support.repositories import run_git


async def replay(folder, source, revisions, rules):
    commits = run_git(source, "rev-list", "--first-parent", "--min-parents=1", "--reverse", revisions).split()
    totals = Counter(commits=len(commits))
    async with open_stage(folder, source, **rules) as stage:
        for commit in commits:
            task = await stage.play(f"{commit}^", {"run": f"git read-tree -u --reset {commit}"})
            subject = run_git(source, "log", "-1", "--format=%h %s", commit)
            print(f"{subject}\n  {describe(task)}", flush=True)
            totals["merged by rule"] += task.state == "merged"
            totals["failed their check"] += bool(task.check and not task.check.passed)
            totals["have a finding that holds"] += any(finding.holds for finding in task.findings)
            totals.update({finding.kind for finding in task.findings})
    print(", ".join(f"{number} {name}" for name, number in totals.items()))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.replay", description="Replays real commits as tasks.")
    parser.add_argument("repository", type=Path)
    parser.add_argument("range", help="such as HEAD~50..HEAD")
    parser.add_argument("--check", required=True)
    parser.add_argument("--setup")
    arguments = parser.parse_args()
    rules = {name: value for name in ("check", "setup") if (value := getattr(arguments, name))}
    with tempfile.TemporaryDirectory(prefix="replay-") as folder:
        asyncio.run(replay(Path(folder).resolve(), arguments.repository.resolve(), arguments.range, rules))


if __name__ == "__main__":
    main()
