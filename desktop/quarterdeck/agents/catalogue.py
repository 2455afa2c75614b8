"""The agents that we know, and their quirks, read from `resources/agents/*.toml`."""

import tomllib
from functools import cache
from pathlib import PurePath
from typing import Literal

from pydantic import ConfigDict

from quarterdeck.agents.patterns import Pattern
from quarterdeck.agents.session import Access
from quarterdeck.domain.base import Json, Model
from quarterdeck.system.sandbox.spec import AgentFiles
from quarterdeck.text.assets import asset


class _Strict(Model):
    model_config = ConfigDict(extra="forbid")


class Quirks(_Strict):
    """What an adapter does that ACP does not say. The defaults describe an agent that we know nothing of."""

    programs: list[str] = []  # the names that `initialize` returns
    modes: dict[Access, list[str]] = {}  # the first that the session offers is set
    sandbox_modes: list[str] = []  # a worker's in our sandbox, where the agent's own would only be in the way
    enforces: list[Access] = []  # the levels that the adapter itself holds the model to, once in that mode
    session_meta: dict[Access, Json] = {}  # `_meta` of new, load, resume and fork
    sandbox_meta: Json = {}  # like `sandbox_modes`, it takes the place of a worker's `session_meta`
    every_session_meta: Json = {}  # under either, at every level of access
    asks_only_for_protected: bool = False  # where it may edit, a request about a file in its folder is the sign
    expands_mentions: bool = False  # `@path` in a prompt sends that file to the model, with no request
    settings_variable: str = ""  # takes JSON that overrides its settings files; see `inherited_servers.py`
    steers_by_interrupt: bool = False  # where it advertises no steering, a cancel and a prompt do the same in v2
    tokens_per_turn: bool = False  # in v1 too, where ACP has them counted across the session
    retry_notice: str = ""  # a notification that a request to the model is tried again
    key_refused: list[Pattern] = []  # its params when trying again is of no use
    environment_meta: str = ""  # where in `_meta` it takes variables, which MCP settings may name as `${NAME}`
    own_tool: list[Pattern] = []  # over {"request": a permission request, "call": all that was said of its call}
    errors: dict[str, list[Pattern]] = {}  # our error code -> the JSON-RPC errors that mean it
    failed_turn: list[Pattern] = []  # an update after which the turn's text is an error, however it ends
    limit_reached: list[Pattern] = []  # an update that holds, at `limit_resets`, when a usage limit ends
    limit_resets: str = ""
    account_notice: str = ""  # a notification, sent unasked soon after `initialize`, that describes the account
    no_account: list[Pattern] = []  # its params when there is none
    archived_prefix: str = ""
    missing_file_is_empty: bool = False  # it reads a file before creating it, and gives up at any error
    title_is_command: bool = False  # a call that executes has its whole command line as its title, and no input
    input_is_text: bool = False  # until a call is allowed, its input comes only as JSON in its content
    status_checks_program: bool = False  # an error from `auth/status` means that its program cannot be used
    replays_fork_points: bool = False  # a replay reports them all, also those that a turn did not
    fork_is_unsafe: bool = False  # a fork keeps its parent's folder and MCP servers, whatever it is given
    late_replay: bool = False  # history may go on arriving after `session/load` has been answered


class CatalogueEntry(_Strict):
    """One known agent: how to find, install and start it."""

    name: str
    label: str
    order: int
    command: list[str]
    adapter: bool = False  # the command runs behind `quarterdeck adapter NAME`
    other_adapters: list[str] = []  # programs of other makers that run the same agent, and so need its files
    installer: Literal["npm", "pip"] = "npm"
    install_options: list[str] = []
    docs: str
    packages: list[str] = []  # what the installer needs; empty where the maker has an installer of its own
    env: dict[str, str] = {}  # defaults, which the person's own values override
    quirks: Quirks = Quirks()
    sandbox: AgentFiles = AgentFiles()


@cache
def catalogue() -> list[CatalogueEntry]:
    entries = [
        CatalogueEntry(name=path.stem, **tomllib.loads(path.read_text(encoding="utf-8")))
        for path in asset("resources/agents").glob("*.toml")
    ]
    return sorted(entries, key=lambda entry: entry.order)


def catalogue_entry(name: str) -> CatalogueEntry | None:
    return next((entry for entry in catalogue() if entry.name == name), None)


def quirks_of(program: str) -> Quirks:
    return next((entry.quirks for entry in catalogue() if program in entry.quirks.programs), Quirks())


def default_environment(command: list[str]) -> dict[str, str]:
    """The one thing that goes by the command, since it is needed before the agent can say its name."""
    words = {PurePath(word).stem for word in command}
    return next((entry.env for entry in catalogue() if entry.command[0] in words), {})


def entry_behind(command: list[str], program: str) -> CatalogueEntry | None:
    """By the name that it last gave in a handshake, or else by its command."""
    words = {PurePath(word).stem for word in command}
    by_program = (entry for entry in catalogue() if program in entry.quirks.programs)
    by_command = (entry for entry in catalogue() if {entry.command[0], entry.name, *entry.other_adapters} & words)
    return next(by_program, None) or next(by_command, None)
