"""The scripted agent's folder: its script, its saved sessions and its log. Many processes may share one."""

import json
import os
import re
from pathlib import Path
from typing import Any
from zlib import crc32

from quarterdeck.demo.agent_wire import Json, RpcError
from quarterdeck.system.atomic import write_atomically

# A brief names other tasks, whose rules must not fit it.
_ABOUT_OTHERS = re.compile(r'<data source="(other tasks|recent commit subjects)">.*?</data>', re.DOTALL)

CAPABILITIES = (
    *("systemPrompt", "title", "fork", "load", "resume", "list", "delete"),
    *("image", "embeddedContext", "http"),
)
SETTINGS: Json = {
    "protocol": 1,  # the newest that it speaks
    "name": "scripted-agent",
    "version": "1.0.0",
    "without": [],  # names from CAPABILITIES
    "modes": ["default", "acceptEdits", "plan"],
    "models": ["small", "large"],
    "names": {},  # id -> what a mode, a model or an effort is shown as
    "efforts": [],
    "ignores_model": False,  # it accepts a model, and stays on its first
    "legacy_options": False,  # v1's `modes` and `models` instead of config options
    "commands": ["review"],
    "steering": False,  # whether it takes messages into a running turn
    "connect_mcp": True,
    "signed_out": False,  # until it is signed in, a new session is refused
    "before": {},  # method -> steps to play before it is answered
}


def new_id(prefix: str) -> str:
    return f"{prefix}-{os.urandom(6).hex()}"


def save_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps(value).encode())


def fill(value: Any, variables: dict[str, str]) -> Any:
    """Replaces `${name}` in every string."""
    if isinstance(value, str):
        return re.sub(r"\$\{(\w+)\}", lambda found: variables.get(found[1], found[0]), value)
    if isinstance(value, list):
        return [fill(item, variables) for item in value]
    if isinstance(value, dict):
        return {key: fill(item, variables) for key, item in value.items()}
    return value


class ScriptFolder:
    """Reads the script, and keeps the saved sessions and the log."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def _script(self) -> Json:
        return dict(json.loads((self.path / "script.json").read_text(encoding="utf-8")))

    def settings(self) -> Json:
        return SETTINGS | dict(self._script().get("settings", {}))

    def steps_for(self, prompt: str, *, has_system_prompt: bool) -> tuple[list[Json], dict[str, str]]:
        """The steps of the first rule that fits, and what its `match` captured."""
        prompt = _ABOUT_OTHERS.sub("", prompt)
        for rule in self._script().get("rules", []):
            found = re.search(rule.get("match", ""), prompt, re.DOTALL)
            fits = rule.get("when", "") in prompt and rule.get("coordinator", has_system_prompt) == has_system_prompt
            if found and fits and self._may_fire(rule):
                return rule["steps"], found.groupdict("")
        return [{"say": "OK"}], {}

    def _may_fire(self, rule: Json) -> bool:
        if "times" not in rule:
            return True
        fired = self.path / "fired"
        fired.mkdir(exist_ok=True)
        for time in range(rule["times"]):
            try:
                (fired / f"{crc32(json.dumps(rule).encode())}-{time}").touch(exist_ok=False)
            except FileExistsError:
                continue
            return True
        return False

    def log(self, record: Json) -> None:
        with (self.path / "log.jsonl").open("ab", buffering=0) as file:
            file.write(json.dumps({"pid": os.getpid(), **record}).encode() + b"\n")

    def session_file(self, session_id: str) -> Path:
        return self.path / "sessions" / f"{Path(session_id).name}.json"

    def session(self, session_id: str) -> Json:
        try:
            return dict(json.loads(self.session_file(session_id).read_text(encoding="utf-8")))
        except FileNotFoundError:
            raise RpcError(-32002, "Resource not found", {"sessionId": session_id}) from None

    def sessions(self) -> list[Json]:
        return [self.session(path.stem) for path in sorted(self.path.glob("sessions/*.json"))]

    def save(self, session: Json) -> None:
        save_json(self.session_file(session["sessionId"]), session)
