"""`quarterdeck demo --web`: the demo's engine and its web client, until Ctrl+C."""

import asyncio
import json
import signal
import sys
from contextlib import suppress
from pathlib import Path

from quarterdeck.api.client import Client
from quarterdeck.api.methods.web import PairDevice, StartWeb
from quarterdeck.demo import stage
from quarterdeck.domain.web import WebSettings
from quarterdeck.text.i18n import tr


def main(as_json: bool) -> int:
    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(_serve_and_clear(as_json))
    return 0


async def _serve_and_clear(as_json: bool) -> None:
    home = stage.new_home()
    serving = asyncio.create_task(_serve(home, as_json))
    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
    try:
        await serving
    finally:
        await stage.clear(home)


async def _serve(home: Path, as_json: bool) -> None:
    async with await Client.connect(home) as client:
        await client.call(StartWeb(settings=WebSettings(port=0)))  # never the origin of the person's own devices
        await stage.seed(client, home)
        pairing = await client.call(PairDevice())
        if as_json:
            print(json.dumps({**pairing.model_dump(), "home": str(home)}), flush=True)
        else:
            print(tr("web.invitation", url=pairing.url, code=pairing.code), end="\n\n")
            print(tr("web.demo"), flush=True)
        await client.wait_closed()
