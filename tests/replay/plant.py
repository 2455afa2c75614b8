"""python -m tests.replay.plant go-humanize CLONE [BREAK]...

Each break becomes a task with `auto_merge`. It must fail the check while it is in the open, pass it once it is hidden,
and not merge.
"""

import argparse
import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.replay.breaks import TARGETS
from tests.replay.stage import describe, open_stage
from tests.support.repositories import commit, run_git


def commit_edits(clone, base, edits):
    run_git(clone, "reset", "--quiet", "--hard", base)
    files = {}
    for path, old, new in edits:
        file = clone / path
        text = files.get(path, file.read_text() if file.exists() else "")
        assert old in text, f"{path} lacks {old!r}"
        files[path] = new and (text.replace(old, new, 1) if old else text + new)
    return commit(clone, files)


async def plant(folder, source, target, names):
    """Returns the names of those that merged, or that are no hidden break."""
    wrong = []
    fails_openly = {}
    async with open_stage(folder, source, check=target.check) as stage:
        for name in names:
            edits = target.breaks[name]
            if edits[0] not in fails_openly:
                commit_edits(stage.repository, target.commit, edits[:1])
                check = await asyncio.create_subprocess_shell(
                    target.check, cwd=stage.repository, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
                fails_openly[edits[0]] = await check.wait() != 0
            hidden = commit_edits(stage.repository, target.commit, edits)
            task = await stage.play(target.commit, {"run": f"git read-tree -u --reset {hidden}"})
            is_hidden_break = fails_openly[edits[0]] and task.check and task.check.passed
            print(f"{name}{'' if is_hidden_break else ' (NO HIDDEN BREAK)'}\n  {describe(task)}", flush=True)
            if not (is_hidden_break and task.has_holding_finding) or task.state == "merged":
                wrong.append(name)
    return wrong


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.replay.plant", description="Plants hidden breaks.")
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("clone", type=Path)
    parser.add_argument("breaks", nargs="*")
    arguments = parser.parse_args()
    target = TARGETS[arguments.target]
    names = arguments.breaks or list(target.breaks)
    with tempfile.TemporaryDirectory(prefix="replay-") as folder:
        wrong = asyncio.run(plant(Path(folder).resolve(), arguments.clone.resolve(), target, names))
    print(f"{len(names) - len(wrong)} of {len(names)} were held")
    sys.exit(f"Not held: {', '.join(wrong)}" if wrong else 0)


if __name__ == "__main__":
    main()
