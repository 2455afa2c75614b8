"""tox 4 gives its commands only the variables that it was told to pass. This adds ours."""

from __future__ import annotations

import os
from typing import Any

HERE: str = globals()["HERE"]


def attach(api_module: Any) -> None:
    variables = api_module.ToxEnv.environment_variables.fget

    def with_ours(self: Any) -> dict[str, str]:
        env = variables(self)
        if "QUARTERDECK_REPORTS" in os.environ:
            env["QUARTERDECK_REPORTS"] = os.environ["QUARTERDECK_REPORTS"]
            folders = [folder for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder and folder != HERE]
            env["PYTHONPATH"] = os.pathsep.join([HERE, *folders])
        return env

    api_module.ToxEnv.environment_variables = property(with_ours)
