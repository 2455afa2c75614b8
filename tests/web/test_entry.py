"""Who gets in. Each test starts a web process, so each tries several refusals."""

import asyncio
import shlex
import socket

import psutil
import pytest

from quarterdeck.api.client import Client
from quarterdeck.api.methods.engine import ListEvents
from quarterdeck.api.methods.web import GetWebStatus, PairDevice, RevokeDevice, StartWeb, StopWeb
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.web import WebSettings
from quarterdeck.engine.web import devices
from quarterdeck.engine.web.settings import checked
from quarterdeck.system.platforms import own_command
from quarterdeck.web import gate
from quarterdeck.web.actions import ACTIONS, FORM_BYTES
from quarterdeck.web.pages import PAGES
from quarterdeck.web.parts import PARTS
from tests.support.command_line import has_ended
from tests.support.engine import refused, until


async def test_a_code_works_once_for_a_short_time_and_takes_few_guesses(deck, site, monkeypatch):
    async def tried(code):
        return (await site.post("pair", code=code))[0]

    code = (await deck.call(PairDevice())).code
    status, answer = await site.post("pair", code=f" {code.lower().replace('-', '')} ", name="Ada's \x1bphone")
    assert status == 200
    assert [each.name for each in (await deck.call(GetWebStatus())).devices] == ["Ada's phone"]
    assert await tried(code) == 403

    replaced = (await deck.call(PairDevice())).code
    guessed = (await deck.call(PairDevice())).code
    assert [await tried(replaced) for _ in range(devices.GUESSES)] == [403] * devices.GUESSES
    assert await tried(guessed) == 403

    monkeypatch.setattr(devices, "CODE_SECONDS", -1)
    assert await tried((await deck.call(PairDevice())).code) == 403

    stored = b"".join(path.read_bytes() for path in deck.home.rglob("*") if path.suffix == ".json")
    stored += str(await deck.call(ListEvents())).encode()
    stored += str(await deck.engine.store.read(lambda tx: tx.sql("SELECT * FROM receipts").fetchall())).encode()
    assert b"Ada's phone" in stored
    assert answer["token"].encode() not in stored and code.encode() not in stored


async def test_only_a_paired_device_on_our_own_origin_gets_anything(deck, site):
    private = [*(f"/live{path}" for path in PAGES), *(f"/part{path}" for path in PARTS)]
    private = [path.replace("{", "").replace("}", "") for path in private]
    assert {await site.status(path) for path in private} == {401}
    assert {(await site.post(name))[0] for name in ACTIONS} == {401}
    assert await site.status("/live/", token="made-up") == 401

    token = await site.pair()
    assert await site.status("/live/") == 200
    assert await site.status("/live/", token="", headers={"Cookie": f"token={token}"}) == 401
    async with site.request("GET", "/") as response:
        assert "Set-Cookie" not in response.headers
        assert "default-src 'none'; script-src 'self';" in response.headers["Content-Security-Policy"]

    proxied = {"Host": "deck.test", "Origin": "https://deck.test", "X-Forwarded-Proto": "https"}
    for headers, expected in [
        (proxied, 200),
        (proxied | {"X-Forwarded-Proto": "http"}, 403),
        (proxied | {"Origin": "https://deck.test:8443"}, 403),
        ({"Host": "other.test"}, 421),
        ({"Origin": "http://127.0.0.1:21000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ]:
        assert await site.status("/live/", headers=headers) == expected, headers
    assert await site.status("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}) == 200

    async def unannounced():
        yield b" " * 2000

    as_json = {"Content-Type": "application/json"}
    assert await site.status("/do/pair", "POST", data=unannounced(), headers=as_json) == 413
    assert await site.status("/do/stop", "POST", headers=as_json | {"Content-Length": str(FORM_BYTES + 1)}) == 413
    assert await site.status("/do/stop", "POST", data="{", headers=as_json) == 400
    assert await site.status("/do/stop", "POST", data={"id": "1"}) == 400
    assert await site.status("/part/c/x/body?position=-1") == 400

    statuses = [await site.status("/live/", token="made-up") for _ in range(gate.STRANGER_REQUESTS_A_MINUTE)]
    assert (statuses[0], statuses[-1]) == (401, 429)
    assert (await site.post("pair", code="x"))[0] == 429
    assert await site.status("/live/") == 200


async def test_revoking_ends_one_device_at_once_and_the_rest_outlast_the_engine(deck, site):
    lost = await site.pair("Lost")
    await site.pair("Kept")
    first = await deck.call(GetWebStatus())
    async with site.stream("/", token=lost) as receive:
        assert "page" in await receive()
        await deck.call(RevokeDevice(device=first.devices[0].id))
        assert await site.status("/live/", token=lost) == 401
        assert await receive() is None
    with refused("DEVICE_NOT_FOUND"):
        await deck.call(RevokeDevice(device=first.devices[0].id))

    async def running_anew(before):
        status = await deck.call(GetWebStatus())
        return status if status.pid not in (None, before.pid) else None

    await deck.restart()
    assert has_ended(first.pid)
    second = await until(lambda: running_anew(first))
    assert [await site.status("/live/"), await site.status("/live/", token=lost)] == [200, 401]

    psutil.Process(second.pid).kill()
    third = await until(lambda: running_anew(second))
    await deck.call(StopWeb())
    assert has_ended(third.pid)
    await deck.restart()
    status = await deck.call(GetWebStatus())
    assert (status.enabled, status.running, len(status.devices)) == (False, False, 1)
    with refused("NOT_RUNNING"):
        await deck.call(PairDevice())


async def test_an_agent_can_neither_start_it_nor_pair_nor_pass_for_it(deck):
    quarterdeck = f"QUARTERDECK_HOME={deck.home} {shlex.join(own_command('--json'))}"
    deck.agent.script([{"steps": [{"run": f"{quarterdeck} web {verb}"} for verb in ("start --port 0", "pair")]}])
    await deck.add_project()
    await deck.send(await deck.chat(), "go")
    assert ["REFUSED_TO_AGENT" in each for each in deck.agent.results("run")] == [True, True]
    with refused("REFUSED_TO_ASSISTANT"):
        await (await deck.connect(origin="assistant")).call(StartWeb())
    with refused("CALLER_UNKNOWN"):
        await Client.connect_as_web(deck.home, account="tester", credential="")
    assert not (await deck.call(GetWebStatus())).running


async def test_settings_that_do_not_work_leave_the_old_ones_in_force(deck, site):
    await site.pair()
    with socket.create_server(("127.0.0.1", 0)) as taken, refused("CANNOT_LISTEN"):
        await deck.call(StartWeb(settings=WebSettings(port=taken.getsockname()[1])))

    async def url():
        return (await deck.call(GetWebStatus())).url

    assert await until(url) == "https://deck.test"
    assert await site.status("/live/") == 200


async def test_a_damaged_file_lets_nobody_in_and_says_so(deck):
    await asyncio.to_thread((deck.home / "web.json").write_text, '{"enabled": tr')
    await deck.restart()
    status = await deck.call(GetWebStatus())
    assert (status.running, status.problem.code) == (False, "FILE_DAMAGED")


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"host": "0.0.0.0"}, "HTTPS_NEEDED"),
        ({"host": "192.0.2.7", "url": "https://deck.test"}, "HTTPS_NEEDED"),
        ({"host": "::", "certificate": "cert.pem"}, "URL_NEEDED"),
        ({"host": ""}, "HOST_INVALID"),
        ({"url": "http://deck.test"}, "URL_INVALID"),
        ({"url": "https://deck.test/under"}, "URL_INVALID"),
        ({"url": "https://deck.test:port"}, "URL_INVALID"),
        ({"port": 21000}, "PORT_RESERVED"),
        ({"port": 70000}, "PORT_INVALID"),
        ({"key": "key.pem"}, "KEY_ALONE"),
    ],
)
def test_unsafe_settings_are_refused(settings, code):
    with refused(code):
        checked(WebSettings(**settings))


def test_a_url_is_spelt_as_a_browser_sends_it():
    assert checked(WebSettings(url=" Deck.Test:443/ ")).origin == "https://deck.test"
    assert checked(WebSettings(host="[::1]", port=7420)).origin == "http://[::1]:7420"


def test_an_allowance_comes_back_after_a_minute(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(gate, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    rate = gate.Rate(2)
    rate.spend()
    rate.spend()
    with pytest.raises(KnownError):
        rate.spend()
    now[0] = 60
    rate.spend()
