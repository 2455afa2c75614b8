"""Makes the .deb, and asks dpkg what the bundle takes from the system."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

from quarterdeck import __version__

CONTROL = """\
Package: quarterdeck
Version: {version}
Architecture: {architecture}
Maintainer: The Quarterdeck authors
Section: devel
Priority: optional
Installed-Size: {kilobytes}
Depends: {depends}
Recommends: fonts-inter, fonts-noto-cjk, openssh-client, xdg-utils
Suggests: gh, nodejs
Description: desktop app for running many coding agents at once
 Each project has a coordinator that plans and delegates. Workers do the tasks
 side by side in git worktrees, and you review and merge them from a board.
"""


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def _owner(library: str) -> str | None:
    found = subprocess.run(["dpkg-query", "--search", f"*/lib/*-gnu*/{library}"], capture_output=True, text=True)
    return found.stdout.partition(":")[0] or None


def system_licences(bundle: Path) -> dict[str, str]:
    copied = [file.name for file in bundle.glob("_internal/lib*.so*") if not file.is_symlink()]
    owners = {_owner(name) for name in copied if not name.startswith("libpython")} - {None}
    return {name: Path("/usr/share/doc", name, "copyright").read_text(encoding="utf-8") for name in sorted(owners)}


def _depends(bundle: Path) -> list[str]:
    libraries = list(bundle.rglob("*.so*"))
    needed = set(re.findall(r"NEEDED +(\S+)", _output("objdump", "-p", bundle / "quarterdeck", *libraries)))
    owners = {name: _owner(name) for name in needed - {file.name for file in libraries}}
    if unknown := sorted(name for name, owner in owners.items() if owner is None):
        raise SystemExit(f"The bundle needs libraries that no installed package has: {', '.join(unknown)}")
    programs = ["git (>= 1:2.38)", "bubblewrap"]
    return [f"libc6 (>= {platform.libc_ver()[1]})", *programs, *sorted(set(owners.values()) - {"libc6"})]


def make_deb(bundle: Path, build: Path) -> Path:
    tree = build / "deb"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(bundle, tree / "opt/quarterdeck", symlinks=True)
    copies = {
        "applications/quarterdeck.desktop": bundle / "quarterdeck.desktop",
        "icons/hicolor/scalable/apps/quarterdeck.svg": bundle / "quarterdeck.svg",
        "icons/hicolor/256x256/apps/quarterdeck.png": build / "icons/quarterdeck.png",
        "doc/quarterdeck/copyright": bundle / "LICENSE",
    }
    for name, source in copies.items():
        (tree / "usr/share" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, tree / "usr/share" / name)
    (tree / "usr/bin").mkdir()
    (tree / "usr/bin/quarterdeck").symlink_to("/opt/quarterdeck/quarterdeck")

    architecture = _output("dpkg", "--print-architecture").strip()
    control = CONTROL.format(
        version=__version__,
        architecture=architecture,
        kilobytes=_output("du", "-sk", tree).split()[0],
        depends=", ".join(_depends(bundle)),
    )
    (tree / "DEBIAN").mkdir()
    (tree / "DEBIAN/control").write_text(control, encoding="utf-8")
    package = bundle.parent / f"quarterdeck_{__version__}_{architecture}.deb"
    _output("chmod", "-R", "u+rwX,go+rX,go-w", tree)
    _output("dpkg-deb", "--root-owner-group", "-Zxz", "-z2", "--build", tree, package)
    return package
