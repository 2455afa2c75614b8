"""The bundle's entry point."""

import os
import sys

from quarterdeck.__main__ import main
from quarterdeck.system.platforms import child_environment


def keep_libraries_from_children() -> None:
    """Our own loader has its search path by now. This also covers programs that Qt or a library starts."""
    clean = child_environment()
    for name in os.environ.keys() - clean.keys():
        del os.environ[name]
    os.environ.update(clean)
    if sys.platform == "win32":
        import ctypes

        os.add_dll_directory(sys._MEIPASS)  # unlike the launcher's SetDllDirectory, this is not inherited
        ctypes.windll.kernel32.SetDllDirectoryW(None)


def outlive_upgrades() -> None:
    """PyInstaller opens our program by name for each import, so a running engine would read its successor's bytes."""
    if sys.platform == "linux" and os.path.isdir("/proc/self/fd"):
        archive = sys.modules["pyimod02_importers"].pyz_archive
        archive._filename = f"/proc/self/fd/{os.open(archive._filename, os.O_RDONLY)}"


keep_libraries_from_children()
outlive_upgrades()
sys.exit(main())
