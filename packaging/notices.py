"""Gathers the licences of everything that the bundle carries."""

import re
import sys
import sysconfig
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

HERE = Path(__file__).parent
QT = """\
Qt, PySide6 and Shiboken6 are used unchanged under the GNU Lesser General Public License, version 3, whose text follows
with that of the General Public License that it builds on. They are separate shared libraries in the PySide6 and
shiboken6 folders, which you may replace. Their source, with the notices of the libraries that Qt itself includes
(ICU, FreeType, HarfBuzz and others), is at https://download.qt.io/official_releases/.
"""


def dependencies() -> list[Distribution]:
    """All that Quarterdeck needs at run time, directly or not."""
    found: dict[str, Distribution] = {}
    seen, waiting = set(), [("quarterdeck", ""), ("apprise", "")]  # the bundle has the extra
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        package = distribution(wanted[0])
        found[package.name.lower()] = package
        for need in map(Requirement, package.requires or []):
            if need.marker is None or need.marker.evaluate({"extra": wanted[1]}):
                waiting += [(need.name, extra) for extra in ("", *need.extras)]
    return [package for name, package in sorted(found.items()) if name != "quarterdeck"]


def _licence(package: Distribution) -> str:
    files = [
        file.locate()
        for file in package.files or []
        if file.parts[0].endswith(".dist-info") and re.match(r"LICEN[CS]E|COPYING|NOTICE", file.name, re.IGNORECASE)
    ]
    named = package.metadata.get("License-Expression") or package.metadata.get("License") or ""
    return "\n".join(Path(file).read_text(encoding="utf-8", errors="replace") for file in files) or named


def notices(system_licences: dict[str, str]) -> str:
    gnu = [(HERE / "licences" / name).read_text(encoding="utf-8") for name in ("LGPL-3.0.txt", "GPL-3.0.txt")]
    python = [Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix)]
    sections = {
        "Qt": "\n".join([QT, *gnu]),
        "Python": next(file for file in python if file.exists()).read_text(encoding="utf-8"),
        "Lucide icons": (HERE.parent / "resources/icons/LICENSE").read_text(encoding="utf-8"),
        **{f"{each.name} {each.version}": _licence(each) for each in [*dependencies(), distribution("pyinstaller")]},
        **system_licences,
    }
    return "\n".join(f"{'=' * 100}\n{name}\n{'=' * 100}\n\n{text.strip()}\n" for name, text in sections.items())
