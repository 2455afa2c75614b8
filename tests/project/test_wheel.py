import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pydantic

from tests.support.web import first_page

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_installed_away_from_the_checkout_plays_the_demo(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    [wheel] = tmp_path.glob("*.whl")
    place = tmp_path / "elsewhere"
    venv.create(place, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--isolated", "--python", place / "bin/python"]
    run(*pip, "install", "--no-index", "--no-deps", "--no-compile", wheel)
    # Our libraries are lent as a plain folder, whose own .pth files, and so the checkout, are not read.
    [packages] = place.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(str(Path(pydantic.__file__).parents[1]))
    away = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}}

    assert str(ROOT / "desktop") not in run(place / "bin/python", "-c", "import sys; print(*sys.path)", **away)
    summary = json.loads(run(place / "bin/quarterdeck", "demo", "--json", **away))

    states = [(task["id"], task["state"], task["check"]["passed"]) for task in summary["tasks"]]
    assert states == [("T1", "merged", True), ("T2", "merged", True)]
    assert (len(summary["requests"]), summary["wakes"]) == (1, 3)  # T1 finishes twice, for its finding
    with subprocess.Popen(
        [place / "bin/quarterdeck", "demo", "--web", "--json"], stdout=subprocess.PIPE, **away
    ) as demo:
        try:
            pairing = json.loads(demo.stdout.readline())
            assert "Harbour Tides" in first_page(pairing["url"].partition("/pair")[0], pairing["code"])
        finally:
            demo.terminate()
    assert not Path(pairing["home"]).exists()
    for folder in ("resources", "locales"):
        shipped = {
            file.relative_to(packages / "quarterdeck") for file in (packages / "quarterdeck" / folder).rglob("*.*")
        }
        assert shipped == {file.relative_to(ROOT) for file in (ROOT / folder).rglob("*.*")}
