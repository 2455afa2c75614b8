"""Renders every screen, light and dark, in English and Chinese. QT_SCALE_FACTOR=2 renders them at 200%."""

import argparse
import asyncio
import itertools
import os
import tempfile
from pathlib import Path

from quarterdeck.api.methods.engine import StopEngine
from quarterdeck.ui.frame.window import apply_preferences
from quarterdeck.ui.loop import EventLoop
from quarterdeck.ui.preferences import preferences
from quarterdeck.ui.widgets import Dialog
from tests.screens.tour import settle, tour
from tests.support.window import application, main_window, until


async def render(options, folder):
    async def save(name, widget):
        if options.only and name not in options.only:
            return
        for theme, language in itertools.product(options.theme, options.language):
            preferences().set(theme=theme, language=language)
            if isinstance(widget, Dialog):
                await asyncio.sleep(0.1)  # what opened it may last as long as it does, so there is no settling
                widget.fit()  # to the words of this language
            else:
                await settle()
            widget.grab().save(str(options.folder / f"{name}-{theme}-{language}.png"))
        preferences().set(theme=options.theme[0], language=options.language[0])

    preferences().set(theme=options.theme[0], language=options.language[0], notifications=False)
    apply_preferences()
    async with main_window(folder / "home", options.size) as window:
        link = window.workspace.local
        wanted = set(options.only or ())
        try:
            async for name, widget in tour(window, folder):
                await save(name, widget)
                wanted.discard(name)
                if options.only and not wanted:
                    break
        finally:
            await link.call(StopEngine())
            await until(lambda: not link.online)
        await save("offline", window)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.screens", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="SCREEN")
    parser.add_argument("--theme", nargs="+", default=["light", "dark"])
    parser.add_argument("--language", nargs="+", default=["en", "zh_CN"])
    parser.add_argument("--size", nargs=2, type=int, default=[1360, 860], metavar=("WIDTH", "HEIGHT"))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, EventLoop(application()) as loop:
        # With no shell profile and no home of ours, the pictures show nobody's real agents or sign-ins.
        os.environ.update(QUARTERDECK_HOME=f"{folder}/home", HOME=folder, SHELL="/bin/true", PATH=os.defpath)
        os.environ["QUARTERDECK_REGISTRY"] = "nowhere"
        loop.run_until_complete(render(options, Path(folder)))


main()
