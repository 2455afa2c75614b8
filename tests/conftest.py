import gc
from pathlib import Path

import pytest
from sqlalchemy import create_engine

from tests.support.engine import deck  # noqa: F401

SLOW = Path(__file__).with_name("slow")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run only tests/slow and the tests that are marked slow")


def pytest_ignore_collect(collection_path, config):
    """pytest does not ask about a path that was named."""
    if collection_path == SLOW and not config.option.slow:
        return True
    return None


def pytest_collection_modifyitems(config, items):
    """Files and folders that were named run whole."""
    if config.args_source == pytest.Config.ArgsSource.ARGS:
        return
    left_out = {item for item in items if is_slow(item) != config.option.slow}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def is_slow(item):
    return item.path.is_relative_to(SLOW) or item.get_closest_marker("slow") is not None


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk every imported module


@pytest.fixture(autouse=True, scope="session")
def statements_compiled_once():
    """SQLAlchemy compiles a statement once for each dialect object, and every test opens a database of its own."""
    dialects, compiled = [], {}

    def create_sharing(*arguments, **options):
        database = create_engine(*arguments, **options, execution_options={"compiled_cache": compiled})
        if not dialects:
            dialects.append(database.dialect)
        database.dialect = dialects[0]
        return database

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("quarterdeck.store.store.create_engine", create_sharing)
        yield


@pytest.fixture(autouse=True)
def scratch_settings(tmp_path_factory, monkeypatch):
    """No test may reach the developer's own data folder or keyring, or depend on their language or shell profile."""
    monkeypatch.setenv("QUARTERDECK_HOME", str(tmp_path_factory.getbasetemp() / "unused-home"))
    monkeypatch.setenv("SHELL", "/bin/true")
    monkeypatch.setenv("QUARTERDECK_REGISTRY", "nowhere")
    monkeypatch.setenv("LANGUAGE", "en")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    for name in ("QUARTERDECK_LANG", "QUARTERDECK_ACCOUNT", "QUARTERDECK_AGENT"):
        monkeypatch.delenv(name, raising=False)
