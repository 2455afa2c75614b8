"""Forks engines from a process that has done their imports, which would otherwise be most of the cost of a kill.

Each line of input is a JSON order; each line of output is the new engine's process id.
"""

import gc
import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import traceback
from pathlib import Path

_PRELOADED = ("engine", "server", "store", "repos", "runners", "agents", "system.sandbox")
# Adding a column in batch mode copies the table and drops the old one, as most real changes to SQLite tables do.
_MIGRATION = """
import pathlib

import sqlalchemy as sa
from alembic import op

revision, down_revision = {revision!r}, {earlier!r}


def upgrade():
    for table in ("conversations", "messages", "tasks", "projects"):
        with op.batch_alter_table(table, recreate="always") as batch:
            batch.add_column(sa.Column("added", sa.Text()))
        pathlib.Path({sign!r}).touch()
"""


def next_format(folder):
    """A copy of the migrations with one more. Returns its folder and its format; it touches `migrating` midway."""
    from quarterdeck.store import schema

    revision = f"{int(schema.FORMAT) + 1:04}"
    copy = shutil.copytree(schema.MIGRATIONS, folder / "migrations", dirs_exist_ok=True)
    text = _MIGRATION.format(revision=revision, earlier=schema.FORMAT, sign=str(folder / "migrating"))
    (copy / "versions" / f"{revision}_next.py").write_text(text)
    return copy, revision


class ForkServer:
    def __init__(self, source=None, sabotage=""):
        """`source` holds another release. `sabotage` is code that breaks the engine on purpose."""
        self._sabotage = sabotage
        self._environment = os.environ | ({"PYTHONPATH": str(source / "desktop")} if source else {})
        self._turn = threading.Lock()

    def __enter__(self):
        pipe = subprocess.PIPE
        command = [sys.executable, "-P", __file__, self._sabotage]
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=self._environment)
        return self

    def __exit__(self, *_):
        self._process.communicate()

    def start_engine(self, environment, output, upgrade=None):
        with self._turn:
            print(json.dumps([environment, output, upgrade], default=str), file=self._process.stdin, flush=True)
            return int(self._process.stdout.readline())


def _renew_mark():
    """An engine draws its mark on import. With the same one, a restart would end the processes of other engines."""
    marked = [module for name, module in sys.modules.items() if "quarterdeck" in name and "OWN_MARK" in vars(module)]
    digits = os.urandom(8).hex().upper()
    for module in marked:
        module.OWN_MARK = module.OWN_MARK[: -len(digits)] + digits


def _be_engine(environment, output, upgrade):
    from quarterdeck.server.main import run
    from quarterdeck.store import schema

    os.setsid()
    _renew_mark()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND | os.O_CREAT), stream)
    os.environ.clear()
    os.environ.update(environment)
    if upgrade:
        schema.MIGRATIONS, schema.FORMAT = Path(upgrade[0]), upgrade[1]
    run(detached=True)


def _build_models(model):
    for subclass in model.__subclasses__():
        if subclass.__module__.startswith("quarterdeck."):
            subclass.model_rebuild(raise_errors=False)
        _build_models(subclass)


def _serve():
    top = Path(importlib.import_module("quarterdeck").__file__).parent
    for file in top.rglob("[a-z]*.py"):
        name = ".".join(file.relative_to(top).with_suffix("").parts)
        if name.startswith(_PRELOADED) and "migrations" not in name:
            importlib.import_module(f"quarterdeck.{name}")
    for module in ("acp", "alembic.command", "aiohttp.web"):
        importlib.import_module(module)
    importlib.import_module("sqlalchemy.orm").configure_mappers()
    _build_models(importlib.import_module("pydantic").BaseModel)
    exec(sys.argv[1], {})
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
    for line in sys.stdin:
        if pid := os.fork():
            print(pid, flush=True)
            continue
        try:
            _be_engine(*json.loads(line))
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)


if __name__ == "__main__":
    _serve()
