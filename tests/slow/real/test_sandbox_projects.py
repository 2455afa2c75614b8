"""From `setup` to merge in the sandbox, with real package managers, which need their registries."""

import asyncio
import os
import shutil
import urllib.request
from contextlib import suppress

import pytest

from quarterdeck.api.methods.agents import AddAgent
from quarterdeck.api.methods.tasks import GetTask, MergeTask, StartTask, TryTask
from quarterdeck.domain.tasks import TaskSpec
from quarterdeck.store.tables.conversations import RequestRow
from tests.support.engine import until
from tests.support.real_agents import launch_recipe, node_modules, shell_rule
from tests.support.repositories import commit, make_repository
from tests.support.sandbox import need_sandbox
from tests.support.scripted_model import ScriptedModel

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(600)]

_PYTHON = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\ndependencies = ["idna"]\n',
    ".gitignore": ".venv\nuv.lock\n",
}
_NODE = {"package.json": '{"dependencies": {"ms": "2"}}', ".gitignore": "node_modules\npackage-lock.json\n"}
_RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\n',
    "src/lib.rs": "pub use prices;\n",
    ".gitignore": "target\nCargo.lock\n",
}
# The program, the files, `setup`, `check`, and the cache that must have been used. pip may have had nothing to cache.
PROJECTS = [
    ("python3", _PYTHON, "python3 -m venv .venv && .venv/bin/pip install idna", ".venv/bin/python -m idna.core", None),
    ("uv", _PYTHON, "uv sync", "uv run python -c 'import idna'", "uv"),
    ("npm", _NODE, "npm install", "node -e 'require(\"ms\")'", "npm"),
    ("cargo", _RUST, "cargo fetch", "cargo test", "cargo"),
]
_OF_THE_TOOLS = ("PIP_", "UV_", "NPM_", "npm_", "CARGO_", "RUSTUP_", "SSL_CERT_", "NODE_EXTRA_", "PYTEST_")


@pytest.fixture
def tools_only(monkeypatch):
    """The package managers keep their settings. The agent has a scratch home, and gets nothing else."""
    need_sandbox()
    for name in list(os.environ):
        if name not in ("PATH", "HOME", "SHELL", "QUARTERDECK_HOME") and not name.startswith(_OF_THE_TOOLS):
            monkeypatch.delenv(name)


async def do_the_main_job(deck, setup, check):
    with ScriptedModel(
        [shell_rule("claude", "Add notes", "git status && git log -1 > notes.md") | {"times": 1}]
    ) as model:
        command, env = launch_recipe("claude", node_modules(), deck.folder / "claude-home", model.url)
        await deck.call(AddAgent(name="claude", command=command, env=env))
        serve = 'python3 -m http.server --bind 127.0.0.1 "$PORT"'
        await deck.set(sandbox=True, worker_agent="claude", setup=setup, check=check, run=serve, check_retries=0)
        await deck.call(StartTask(project="shop", spec=TaskSpec(title="Notes", brief="Add notes")))
        named = {"project": "shop", "task": "T1"}
        await deck.engine.core.until(lambda: is_over(deck, named))
        task = await deck.call(GetTask(**named))
        logs = [log.read_text()[-1500:] for log in deck.home.glob("conversations/*/*.log")]
        assert (task.state, task.check and task.check.passed, task.blocked) == ("finished", True, None), logs

        await deck.call(TryTask(**named))

        async def served():
            url = (await deck.call(GetTask(**named))).preview_url
            return url and await asyncio.to_thread(fetch, f"{url.rstrip('/')}/notes.md")

        assert b"commit" in await until(served)
        assert (await deck.call(MergeTask(**named))).state == "merged"
        assert await deck.engine.store.read(lambda tx: tx.all(RequestRow)) == []


async def is_over(deck, named):
    return (await deck.call(GetTask(**named))).state not in ("queued", "working")


def fetch(url):
    with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return answer.read()


@pytest.mark.parametrize(("program", "files", "setup", "check", "cache"), PROJECTS, ids=[each[0] for each in PROJECTS])
async def test_a_project_goes_from_setup_to_merge_unasked(tools_only, deck, program, files, setup, check, cache):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    await deck.add_project(files)
    if program == "cargo":  # a dependency from git goes through the same cache, and needs no registry
        manifest = _RUST["Cargo.toml"]
        library = make_repository(
            deck.folder / "prices", {"Cargo.toml": manifest.replace("shop", "prices"), "src/lib.rs": ""}
        )
        commit(deck.repository, {"Cargo.toml": f'{manifest}prices = {{ git = "{library.as_uri()}" }}\n'})
        await deck.set(sandbox_read=str(library))
    await do_the_main_job(deck, setup, check)
    assert cache is None or list(deck.home.glob(f"sandboxes/*/caches/{cache}/*"))
