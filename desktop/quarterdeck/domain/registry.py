"""What the public ACP registry offers."""

from quarterdeck.domain.base import Model, Phrase


class RegistryAgent(Model):
    """One entry, as it would be installed on the engine's machine. One with a `problem` cannot be."""

    id: str
    name: str
    version: str = ""
    description: str = ""
    authors: list[str] = []
    license: str = ""
    website: str = ""
    problem: Phrase | None = None
    source: str = ""  # "download", "npm" or "uv"
    download: str | None = None
    sha256: str | None = None  # of the download, where the registry gives one
    install_command: list[str] | None = None
    command: list[str] = []  # from npm or uv, the first word is the package whose program is run
    env: dict[str, str] = {}
    plan: str = ""  # changes with anything that would be fetched or run
    agent: str = ""  # the name that it gets here
    installed_version: str | None = None
