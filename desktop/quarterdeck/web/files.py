"""What anyone may fetch: the empty page, its style, its script and its icons. None of it says anything of the work."""

import hashlib
import re
from dataclasses import asdict
from functools import cache
from pathlib import PurePath

from aiohttp import web

from quarterdeck.present.colors import DARK, LIGHT, Colors
from quarterdeck.text.assets import asset
from quarterdeck.web.rendering import language_of, render

_FOLDER = "resources/web/static"
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webmanifest": "application/manifest+json",
}
_DRAWING = re.compile(r"<svg[^>]*>(.*)</svg>", re.DOTALL)


def names() -> list[str]:
    return [*_MADE, *(path.name for path in asset(_FOLDER).iterdir() if path.suffix in _TYPES)]


def shell(request: web.Request) -> web.Response:
    return web.Response(text=render("shell.html", language_of(request)), content_type="text/html")


def static(name: str, request: web.Request) -> web.Response:
    body, tag = _content(name)
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Content-Type": _TYPES[PurePath(name).suffix]}
    if request.headers.get("If-None-Match") == tag:
        return web.Response(status=304, headers=headers)
    response = web.Response(body=body, headers=headers)
    response.enable_compression()
    return response


@cache
def _content(name: str) -> tuple[bytes, str]:
    body = _MADE[name]().encode() if name in _MADE else asset(f"{_FOLDER}/{name}").read_bytes()
    return body, f'W/"{hashlib.sha256(body).hexdigest()[:16]}"'


def _colors() -> str:
    """The window's two themes, as variables."""

    def rules(colors: Colors, scheme: str) -> str:
        variables = "".join(f"--{name.replace('_', '-')}:{value};" for name, value in asdict(colors).items())
        return f"{{color-scheme:{scheme};{variables}}}"

    dark = rules(DARK, "dark")
    return (
        f":root{rules(LIGHT, 'light')}:root[data-theme=dark]{dark}"
        f"@media (prefers-color-scheme:dark){{:root:not([data-theme=light]){dark}}}"
    )


def _icons() -> str:
    """The window's icons, as one sprite."""
    symbols = []
    for path in sorted(asset("resources/icons").glob("*.svg")):
        drawing = _DRAWING.search(path.read_text(encoding="utf-8"))
        if drawing and path.stem != "app":
            symbols.append(f'<symbol id="{path.stem}" viewBox="0 0 24 24">{drawing[1]}</symbol>')
    return f'<svg xmlns="http://www.w3.org/2000/svg">{"".join(symbols)}</svg>'


def _app_icon() -> str:
    return asset("resources/icons/app.svg").read_text(encoding="utf-8")


_MADE = {"colors.css": _colors, "icons.svg": _icons, "app.svg": _app_icon}
