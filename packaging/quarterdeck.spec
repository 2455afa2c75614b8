# PyInstaller's recipe. build.py runs it, after making the icons and the notices in build/.
import re
import sys
from importlib.metadata import files
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from quarterdeck import __version__

ROOT = Path(SPECPATH).parent
BUILD = ROOT / "build"
MIGRATIONS = ROOT / "desktop/quarterdeck/store/migrations"

UNUSED_MODULES = """
    PySide6.QtNetwork PySide6.QtOpenGL PySide6.QtQml PySide6.QtQuick PySide6.QtTest
    _pytest hypothesis mypy pytest rich setuptools tkinter readline curses mcp.cli pydantic.mypy pydantic.v1
    yaml._yaml _yaml
""".split()
UNUSED_QT = re.compile(
    r"""PySide6/(Qt/)?(
        translations/(?!qtbase_zh_CN)
      | plugins/(egldeviceintegrations|generic|networkinformation|tls|xcbglintegrations|wayland-graphics-)
      | plugins/.*(eglfs|linuxfb|minimal|vkkhr|vnc|gtk3|virtualkeyboard|qpdf|qtga|qtiff|qwbmp|qicns)
      | opengl32sw
    )
    | Qt6?(EglF[Ss]|Network|OpenGL|Pdf|Qml|Quick|VirtualKeyboard)""",
    re.VERBOSE,
)
# Linux lends us the rest: its graphics, font and TLS libraries must match its drivers, settings and certificates.
CARRIED_LIBRARIES = re.compile(r"lib(python|sqlite3|ffi|bz2|lzma|xcb-(cursor|icccm|image|keysyms|render-util|util))")
# chardet is compiled, which hides its imports. Its shared code is a module beside it, with a hash for a name.
CHARDET_MODULES = [
    *collect_submodules("chardet"),
    *(file.name.partition(".")[0] for file in files("chardet") if "__mypyc" in file.name),
]
APPRISE_MODULES = collect_submodules("apprise")


def is_wanted(entry):
    name, source, kind = entry
    if UNUSED_QT.search(Path(name).as_posix()):
        return False
    from_system = kind == "BINARY" and source.startswith(("/lib", "/usr/lib")) and "-packages/" not in source
    return not (sys.platform == "linux" and from_system) or CARRIED_LIBRARIES.match(name)


analysis = Analysis(
    [str(ROOT / "packaging/launcher.py")],
    pathex=[str(ROOT / "desktop")],
    # Commands, methods, handlers and tables are found at run time, and Alembic reads migrations as source files.
    hiddenimports=[*collect_submodules("quarterdeck", on_error="raise"), *CHARDET_MODULES, *APPRISE_MODULES],
    datas=[
        (str(ROOT / "resources"), "quarterdeck/resources"),
        (str(ROOT / "locales"), "quarterdeck/locales"),
        *((str(file), str(file.parent.relative_to(ROOT / "desktop"))) for file in MIGRATIONS.rglob("*.py")),
        *collect_data_files("chardet"),
        *copy_metadata("mcp", recursive=True),
    ],
    excludes=UNUSED_MODULES,
    module_collection_mode={"apprise": "pyz+py"},  # it finds its plugins by listing their folder
)
binaries = list(filter(is_wanted, analysis.binaries))
datas = list(filter(is_wanted, analysis.datas))
code = PYZ(analysis.pure)


def program(name, console):
    icon = str(BUILD / "icons/quarterdeck.ico") if sys.platform == "win32" else None
    utf8 = ("X utf8", None, "OPTION")  # a bundle does not get Python's own escape from the C locale
    return EXE(code, analysis.scripts, [utf8], exclude_binaries=True, name=name, console=console, icon=icon, upx=False)


programs = [program("quarterdeck", console=sys.platform != "darwin")]
if sys.platform == "win32":
    programs.append(program("Quarterdeck Window", console=False))
# Python and many wheels come with their debugging symbols.
folder = COLLECT(*programs, binaries, datas, name="quarterdeck", strip=sys.platform == "linux", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Quarterdeck.app",
        icon=str(BUILD / "icons/quarterdeck.icns"),
        bundle_identifier="app.quarterdeck.Quarterdeck",
        version=__version__,
    )
