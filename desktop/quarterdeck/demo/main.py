"""`quarterdeck demo` in a terminal."""

import asyncio
import json
import signal
import sys

from quarterdeck.demo import stage
from quarterdeck.demo.screen import Screen
from quarterdeck.demo.terminal import play
from quarterdeck.domain.base import Json
from quarterdeck.system.platforms import has_display
from quarterdeck.text.i18n import tr

_INTERRUPTED = 130


def main(as_json: bool) -> int:
    screen = Screen(None if as_json else sys.stdout)
    if not has_display():
        screen.note(tr("demo.no_display"))
    try:
        summary = asyncio.run(_play_and_clear(screen))
    except asyncio.CancelledError:
        return _INTERRUPTED
    screen.heading(tr("demo.closing"))
    screen.code("quarterdeck doctor", "quarterdeck project add ~/code/shop")
    screen.code(f'quarterdeck say shop "{tr("demo.closing_text")}"')
    if as_json:
        print(json.dumps(summary))
    return 0


async def _play_and_clear(screen: Screen) -> Json:
    home = stage.new_home()
    playing = asyncio.create_task(play(home, screen))
    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, playing.cancel)
    try:
        return await playing
    finally:
        await stage.clear(home)
