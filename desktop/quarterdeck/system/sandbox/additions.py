"""Which folders the person may add to a sandbox."""

from collections.abc import Mapping
from pathlib import Path

from quarterdeck.domain.errors import KnownError
from quarterdeck.system.sandbox.layout import homes
from quarterdeck.system.sandbox.spec import Sandbox
from quarterdeck.system.sandbox.view import real

_OF_THE_SYSTEM = (Path("/proc"), Path("/dev"), Path("/sys"))


def refusal(path: Path, sandbox: Sandbox, environment: Mapping[str, str], *, write: bool) -> KnownError | None:
    """Why adding `path` would undo the sandbox, if it would."""
    place = real(path)
    data_folder = real(sandbox.data_folder)
    whole = [*map(real, homes(environment)), Path("/tmp"), Path("/run")]
    if any(each.is_relative_to(place) for each in whole) or any(map(place.is_relative_to, _OF_THE_SYSTEM)):
        return KnownError("sandbox.SANDBOX_FOLDER_TOO_BROAD", path=path)
    # A folder above one of these could be renamed, and another put in its place.
    guarded = [data_folder, *map(real, sandbox.repositories)] if write else []
    if place.is_relative_to(data_folder) or any(each.is_relative_to(place) for each in guarded):
        return KnownError("sandbox.SANDBOX_FOLDER_PROTECTED", path=path)
    if any(map(place.is_relative_to, guarded)):
        return KnownError("sandbox.SANDBOX_FOLDER_PROTECTED", path=path)
    return None
