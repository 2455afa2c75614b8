"""`quarterdeck confine FOLDER COMMAND...`, through which our git runs a filter, a driver or a hook in a sandbox."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.platforms import child_environment
from quarterdeck.system.sandbox.confinement import Confinement
from quarterdeck.system.sandbox.spec import Sandbox

_VARIABLE = "QUARTERDECK_CONFINE"
_PATHS = ("folder", "data_folder", "project_folder", "git_folder")
_LISTS_OF_PATHS = ("repositories", "hidden", "read", "write")


def variables_for(sandbox: Sandbox) -> dict[str, str]:
    return {_VARIABLE: json.dumps(asdict(sandbox), default=str)}


def main(arguments: list[str]) -> int:
    folder, *command = arguments
    env = child_environment()
    fields = json.loads(env.pop(_VARIABLE))
    fields |= {name: Path(fields[name]) for name in _PATHS if fields[name]}
    fields |= {name: tuple(map(Path, fields[name])) for name in _LISTS_OF_PATHS}
    # Git inside must not come back through our scripts, which are hidden there.
    scripts = env.pop("GIT_EXEC_PATH", None)
    env["PATH"] = os.pathsep.join(each for each in env["PATH"].split(os.pathsep) if each != scripts)
    try:
        confinement = Confinement(Sandbox(**fields), command, Path(folder), env, {})
    except KnownError as error:
        print(error.in_english(), file=sys.stderr)
        return 1
    return confinement.replace_process()
