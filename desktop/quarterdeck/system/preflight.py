"""What must be settled before Qt loads. Imports no Qt, so `doctor` can ask the same questions."""

import ctypes
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager

from quarterdeck.domain.errors import KnownError

# Each library with the Debian and Ubuntu package that holds it.
_COMMON = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
_WAYLAND = {"libwayland-client.so.0": "libwayland-client0", "libwayland-cursor.so.0": "libwayland-cursor0"}


def needed_libraries(environment: Mapping[str, str]) -> dict[str, str]:
    if sys.platform != "linux":
        return {}
    platform = environment.get("QT_QPA_PLATFORM") or ("wayland" if environment.get("WAYLAND_DISPLAY") else "xcb")
    if platform.startswith("xcb"):
        return _COMMON | _X11
    if platform.startswith("wayland"):
        return _COMMON | _WAYLAND
    return dict(_COMMON)


def _missing(libraries: Iterable[str]) -> Iterable[str]:
    for library in libraries:
        try:
            ctypes.CDLL(library)
        except OSError:
            yield library


def require_libraries(libraries: Mapping[str, str]) -> None:
    """Without one of these Qt would abort, and name neither it nor its package."""
    if missing := list(_missing(libraries)):
        packages = " ".join(libraries[library] for library in missing)
        raise KnownError("shell.LIBRARIES_MISSING", libraries=", ".join(missing), packages=packages)


def choose_input_method(environment: MutableMapping[str, str]) -> str | None:
    """PySide6 ships no fcitx plugin, but fcitx5 also speaks IBus. Returns the module that Qt will use."""
    asked = environment.get("QT_IM_MODULE", "")
    listed = environment.get("QT_IM_MODULES", "")  # since Qt 6.7 this list goes first
    if "fcitx" in listed:
        names = ["ibus" if name.startswith("fcitx") else name for name in listed.split(";")]
        environment["QT_IM_MODULES"] = ";".join(dict.fromkeys(names))
    on_x11 = not environment.get("WAYLAND_DISPLAY")
    if asked.startswith("fcitx") or (not asked and on_x11 and "fcitx" in environment.get("XMODIFIERS", "")):
        environment["QT_IM_MODULE"] = "ibus"
    elif "fcitx" not in listed:
        return asked or None
    # Qt's plugin otherwise gives up when there is no ibus-daemon program.
    environment["IBUS_USE_PORTAL"] = "1"
    return "ibus"


@contextmanager
def usable_input_method() -> Iterator[None]:
    """Only while Qt starts: the engine, agents and editors must inherit the person's own settings."""
    before = {name: os.environ.get(name) for name in ("QT_IM_MODULE", "QT_IM_MODULES", "IBUS_USE_PORTAL")}
    choose_input_method(os.environ)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
