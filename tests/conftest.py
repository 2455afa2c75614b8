import pytest

from tests.support.engine import deck  # noqa: F401

collect_ignore = ["slow"]  # unless it is named, as `./run slow` does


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
