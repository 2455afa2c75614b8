import json
import shutil
from pathlib import Path

import pytest

from quarterdeck.agents.registry import archives, downloads
from quarterdeck.agents.registry.entries import read_entries, this_platform
from quarterdeck.api.methods.agents import AddAgent, ListAgents, RemoveAgent
from quarterdeck.api.methods.registry import InstallFromRegistry, ListRegistry
from tests.support.engine import refused
from tests.support.registry import Link, Redirect, program_of, tar, zipped
from tests.support.scripted_agent import ScriptedAgent


async def listed(deck, name):
    return next(entry for entry in await deck.call(ListRegistry()) if entry.id == name)


async def install(deck, name):
    return await deck.call(InstallFromRegistry(entry=name, plan=(await listed(deck, name)).plan))


def on_disk(deck):
    return sorted(path.name.partition("_")[0] for path in deck.home.glob("agents/registry/*/*"))


async def test_each_kind_of_download_installs_as_shown_and_an_update_keeps_the_persons_key(deck, registry):
    program = program_of(deck.agent)
    kinds = {
        "a.tar.gz": tar({"./bin/real": program, "agent": Link("bin/real")}),
        "a.tar.bz2": tar({"agent": program}, "bz2"),
        "a.ZIP": zipped({"agent": program}),
        "a-linux": program,
    }
    for number, (file, content) in enumerate(kinds.items()):
        registry.publish("gemini", file, content, version=f"1.{number}.0", args=["--acp"], env={"QUIET": "1"})
        registry.files |= {"/moved": content, f"/{file}": Redirect("/moved")}
        shown = await listed(deck, "gemini")
        agent = await install(deck, "gemini")
        assert (agent.name, agent.status, agent.command) == ("gemini-registry", "ready", shown.command)
        if number == 0:
            await deck.call(AddAgent(name=agent.name, command=agent.command, env={"MY_KEY": "dummy"}))
    assert agent.env_names == ["QUIET", "MY_KEY"]
    assert (await listed(deck, "gemini")).installed_version == "1.3.0"
    assert next(each for each in await deck.call(ListAgents()) if each.name == "gemini").from_catalogue

    await deck.restart()
    assert on_disk(deck) == ["1.3.0"]
    await deck.call(RemoveAgent(name=agent.name))
    await deck.restart()
    assert on_disk(deck) == []


async def test_a_bad_download_is_refused_and_leaves_nothing(deck, registry, monkeypatch):
    good = tar({"agent": program_of(deck.agent)})
    monkeypatch.setattr(downloads, "DOWNLOAD_BYTES", 5000)
    registry.files["/to-ftp"] = Redirect("ftp://127.0.0.1/agent")
    registry.files["/round"] = Redirect("/round")
    for code, content, target in [
        ("CHECKSUM_MISMATCH", good, {"sha256": "0" * 64}),
        ("ARCHIVE_ESCAPES", tar({"agent": b"", "../../out": b""}), {}),
        ("ARCHIVE_DAMAGED", good[:60], {}),
        ("ARCHIVE_DAMAGED", b"<html>", {}),
        ("PROGRAM_NOT_IN_IT", good, {"cmd": "other"}),
        ("DOWNLOAD_TOO_LARGE", bytes(6000), {}),
        ("DOWNLOAD_FAILED", good, {"archive": f"{registry.url}/gone"}),
        ("DOWNLOAD_FAILED", good, {"archive": f"{registry.url}/round"}),
        ("ADDRESS_UNSAFE", good, {"archive": f"{registry.url}/to-ftp"}),
        ("ENTRY_MALFORMED", good, {"cmd": "../agent"}),
    ]:
        registry.publish("acme", "a.tgz", content, **target)
        with refused(code):
            await install(deck, "acme")
        assert on_disk(deck) == []

    registry.publish("acme", "a.tgz", good)
    shown = await listed(deck, "acme")
    registry.publish("acme", "a.tgz", good, args=["--more"])
    with refused("ENTRY_CHANGED"):
        await deck.call(InstallFromRegistry(entry="acme", plan=shown.plan))
    assert "acme" not in [agent.name for agent in await deck.call(ListAgents())]
    registry.files["/registry.json"] = b"<html>Sign in to the Wi-Fi</html>"
    with refused("REGISTRY_MALFORMED"):
        await deck.call(ListRegistry())


@pytest.mark.parametrize("pack", [tar, zipped])
def test_no_archive_reaches_outside_its_folder(tmp_path, pack):
    decoy = tmp_path / "decoy"
    decoy.mkdir()
    for number, members in enumerate(
        [
            {"../decoy/x": b"x"},
            {"..\\decoy\\x": b"x"},
            {f"{decoy}/x": b"x"},
            {"C:x": b"x"},
            {"out": Link(decoy)},
            {"out": Link("../decoy"), "out/x": b"x"},
            {"here": Link("."), "here/out": Link("../decoy")},
            {"out": Link("later/../decoy"), "later": Link(".")},
        ]
    ):
        (tmp_path / "archive").write_bytes(pack(members))
        (tmp_path / str(number)).mkdir()
        with refused("ARCHIVE_ESCAPES"):
            archives.unpack(tmp_path / "archive", tmp_path / str(number), zipped=pack is zipped)
        assert list(decoy.iterdir()) == []


def test_an_archive_cannot_fill_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "UNPACKED_BYTES", 100_000)
    (tmp_path / "archive").write_bytes(tar({"zeros": bytes(200_000)}))
    with refused("ARCHIVE_TOO_LARGE"):
        archives.unpack(tmp_path / "archive", tmp_path / "unpacked", zipped=False)


def binary(**target):
    return {"distribution": {"binary": {this_platform(): {"archive": "https://example.test/a", "cmd": "a"} | target}}}


@pytest.mark.parametrize(
    "damage",
    [
        {"id": "../up"},
        {"id": 7},
        {"version": "1.0.0/../.."},
        {"name": None},
        {"distribution": []},
        {"distribution": {"npx": {"package": "--global"}}},
        {"distribution": {"npx": {"package": "somebody/repository"}}},
        {"distribution": {"uvx": {"package": "git+https://example.test/a"}}},
        binary(archive="http://example.test/a"),
        binary(archive="file:///a"),
        binary(archive="https://example.test/a.dmg"),
        binary(cmd="/bin/sh"),
        binary(sha256=""),
        binary(args=["shown\x1b[8m hidden"]),
        binary(env={"A=B": "c"}),
    ],
)
def test_a_malformed_entry_is_refused_and_spoils_no_other(damage):
    good = {"id": "good", "name": "Good", "version": "1.0.0", "description": "Fine", "later": 1} | binary()
    data = json.dumps({"agents": [good | {"id": "bad"} | damage, None, good]}).encode("utf-8-sig")
    entries = read_entries(data, "copy", Path("agents"))
    assert [each.problem and each.problem.code for each in entries] == [None, "ENTRY_MALFORMED", "ENTRY_MALFORMED"]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_the_command_line_shows_what_will_run_and_the_real_npm_installs_it(qd_inline, registry, tmp_path, monkeypatch):
    package = {"name": "@acme/agent-cli", "version": "1.0.0", "bin": {"acme": "run"}}
    members = {"package/package.json": json.dumps(package).encode()}
    registry.files["/a.tgz"] = tar(members | {"package/run": program_of(ScriptedAgent(tmp_path / "agent"))})
    versions = {"1.0.0": package | {"dist": {"tarball": f"{registry.url}/a.tgz"}}}
    registry.files["/@acme%2fagent-cli"] = json.dumps({"name": package["name"], "versions": versions}).encode()
    for name, value in {"registry": registry.url, "cache": tmp_path / "cache", "update_notifier": "false"}.items():
        monkeypatch.delenv(f"NPM_CONFIG_{name.upper()}", raising=False)
        monkeypatch.setenv(f"npm_config_{name}", str(value))
    registry.list("acme", {"npx": {"package": "@acme/agent-cli@1.0.0", "args": ["--acp"]}})
    registry.list("elsewhere", {"binary": {}})
    registry.publish("bare", "bare", b"", sha256=None)

    assert "no build for this system" in " ".join(qd_inline.text("agent", "registry", "list").split())
    assert [each["id"] for each in qd_inline.json("agent", "registry", "list", "ACME")] == ["acme"]
    assert "no checksum" in qd_inline.text("agent", "registry", "show", "bare")
    assert qd_inline.error("agent", "registry", "install", "nobody")["code"] == "ENTRY_UNKNOWN"
    status, shown, errors = qd_inline.run("agent", "registry", "install", "acme")
    assert (status, "npm install" in shown, "--yes" in errors) == (1, True, True)
    assert set(registry.asked) == {"/registry.json"}

    agent = qd_inline.json("agent", "registry", "install", "acme", "--yes")
    assert (agent["ready"], Path(agent["command"][0]).name, agent["command"][1:]) == (True, "acme", ["--acp"])


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
async def test_the_real_uv_installs_a_python_package(deck, registry, tmp_path, monkeypatch):
    command = deck.agent.command()
    wheel = {
        "acme.py": f"import os\ndef main(): os.execv({command[0]!r}, {command!r})",
        "acme-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: acme\nVersion: 1.0.0\n",
        "acme-1.0.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "acme-1.0.0.dist-info/entry_points.txt": "[console_scripts]\nacme = acme:main\n",
        "acme-1.0.0.dist-info/RECORD": "",
    }
    (tmp_path / "acme-1.0.0-py3-none-any.whl").write_bytes(zipped(wheel))
    for name, value in {"OFFLINE": "1", "FIND_LINKS": tmp_path, "CACHE_DIR": tmp_path / "cache"}.items():
        monkeypatch.setenv(f"UV_{name}", str(value))
    registry.list("acme", {"uvx": {"package": "acme@1.0.0"}})
    assert (await install(deck, "acme")).status == "ready"
    assert (await listed(deck, "acme")).installed_version == "1.0.0"
