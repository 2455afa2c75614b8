"""What can go wrong besides a kill. Each is a context manager that holds the fault for as long as it is open."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress

from tests.soak.stage import Violation

_DISK_SIZE = "96m"


@contextmanager
def small_disks(*folders):
    """Yields whether each folder is a disk of its own, which only root can arrange. Their files outlast them."""
    with ExitStack() as mounted:
        for folder in folders:
            folder.mkdir(mode=0o700)
            mount = ["mount", "-t", "tmpfs", "-o", f"size={_DISK_SIZE},mode=700", "soak", folder]
            if os.geteuid() == 0 and subprocess.run(mount, capture_output=True, check=False).returncode == 0:
                mounted.callback(_unmount, folder)
        yield all(map(os.path.ismount, folders))


def _unmount(folder):
    copy = folder.with_suffix(".copy")
    subprocess.run(["cp", "--archive", folder, copy], check=False)
    subprocess.run(["umount", "--lazy", folder], check=True)
    copy.replace(folder)


@contextmanager
def full_disk(stage, chance):
    """That of the data folder, of the repository, or both. A few blocks may be left, so that a write is cut short."""
    places = [stage.home, stage.repository / ".git"]
    with ExitStack() as files:
        for place in chance.choice([places, places[:1], places[1:]]):
            assert place.stat().st_dev != stage.folder.stat().st_dev, "only a disk of our own may be filled"
            ballast = os.open(place, os.O_TMPFILE | os.O_WRONLY)
            files.callback(os.close, ballast)
            left = chance.choice([0, 0, 4096, 16384, 65536])
            for _ in range(5):  # the engine may take a block first
                with suppress(OSError):
                    os.posix_fallocate(ballast, 0, shutil.disk_usage(place).free - left)
                    break
        yield


@contextmanager
def stale_lock(stage, chance):
    """As a git of the person's leaves it when it dies. Only they can know that it is stale."""
    git_folder = stage.repository / ".git"
    locks = [git_folder / f"{name}.lock" for name in ("index", "index", "refs/heads/main", "HEAD", "packed-refs")]
    lock = chance.choice(locks)
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        yield
        return
    yield
    if not lock.exists():
        raise Violation(f"the person's {lock.name} was removed for them")
    lock.unlink()
