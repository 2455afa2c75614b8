"""Waits for a test runner to be imported, and attaches our hook to it."""

from __future__ import annotations

import os
import sys

_HERE: str = globals()["HERE"]
_HOOKS = {
    "_pytest.config": "quarterdeck_pytest",
    "unittest.runner": "quarterdeck_unittest",
    "tox.tox_env.api": "quarterdeck_tox",
}


def _load(name: str) -> object:
    if name not in sys.modules:
        module = type(sys)(name)
        module.HERE = _HERE
        with open(os.path.join(_HERE, name + ".py"), "rb") as file:
            exec(compile(file.read(), f"<{name}>", "exec"), vars(module))
        sys.modules[name] = module
    return sys.modules[name]


class _AfterImport:
    """A finder that lets the others find a runner's module, and attaches our hook once it has loaded."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        hook = _HOOKS.pop(name, None)
        if hook is None:
            return None
        from importlib.machinery import SourceFileLoader
        from importlib.util import find_spec

        spec = find_spec(name)
        if spec is None or type(spec.loader) is not SourceFileLoader:
            return None
        execute = spec.loader.exec_module

        def execute_and_attach(module: object) -> None:
            execute(module)
            try:
                _load("quarterdeck_report")
                _load(hook).attach(module)
            except Exception:  # a version that we do not know must still run its tests
                return

        spec.loader.exec_module = execute_and_attach
        return spec


def _run_the_one_that_this_hides() -> None:
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    folders = [os.path.abspath(folder) for folder in sys.path]
    last = max(number for number, folder in enumerate(folders) if folder == _HERE)
    spec = PathFinder.find_spec("sitecustomize", sys.path[last + 1 :])
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


if os.environ.get("QUARTERDECK_REPORTS"):
    sys.meta_path.insert(0, _AfterImport())
_run_the_one_that_this_hides()
