import os
import sys
from pathlib import Path

import psutil

from quarterdeck.system import platforms
from tests.support.command_line import eventually


def test_children_of_a_bundle_keep_the_persons_paths_and_lose_ours():
    bundle = Path("/opt/quarter deck/_internal")
    launched = {
        "LD_LIBRARY_PATH": f"{bundle}{os.pathsep}/home/me/lib",
        "LD_LIBRARY_PATH_ORIG": "/home/me/lib",
        "QT_PLUGIN_PATH": f"{bundle}/PySide6/Qt/plugins",
        "_PYI_APPLICATION_HOME_DIR": str(bundle),
        "PATH": "/usr/bin",
        "EDITOR": "vi",
    }
    assert platforms.without_bundle(launched, bundle) == {
        "LD_LIBRARY_PATH": "/home/me/lib",
        "PATH": "/usr/bin",
        "EDITOR": "vi",
    }


def test_a_detached_program_logs_its_output_and_leaves_no_zombie(tmp_path):
    script = "import os; print(os.environ['GREETING'], os.name == 'nt' or os.getsid(0) == os.getpid())"
    process = platforms.start_detached([sys.executable, "-c", script], log=tmp_path / "log", env={"GREETING": "hello"})
    eventually(lambda: process.pid not in [child.pid for child in psutil.Process().children()])  # `wait` would reap it
    assert process.wait() == 0
    assert (tmp_path / "log").read_text().split() == ["hello", "True"]
