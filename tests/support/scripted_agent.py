"""A real ACP agent process, v1 or v2, that does what a test tells it to.

    agent = ScriptedAgent(tmp_path / "agent", protocol=2)
    agent.script([
        {"when": "delegate", "steps": [{"mcp": "start_tasks", "arguments": {"tasks": [...]}}, {"say": "${result}"}]},
        {"when": "write notes", "times": 1, "steps": [{"gate": "go"}, {"write": "notes.md", "text": "hi"}]},
    ])
    ...  # add agent.command() as an agent, and prompt it
    agent.open_gate("go")
    assert "systemPrompt" in agent.requests("session/new")[0]

The first rule that fits a prompt is played; with none the agent says "OK". The script is read for every prompt,
and all processes of one agent share it, its sessions, its gates and its log. A rule has `steps`, and any of:

    when          a substring of the prompt
    match         a regular expression; its named groups become variables
    coordinator   true or false: whether the session was opened with a system prompt
    times         how often it may fire

A step's first key says what it does. In its strings ${prompt}, ${cwd}, ${session}, ${unique} (new each turn) and
${result} (of the last step marked ->) are filled in. Paths are relative to the session's folder.

    {"say": text, "pace"?: seconds between chunks}      {"think": text}
    {"stream": chunks, "text"?: "{n} ", "pace"?}        {"plan": [text or [text, status]]}
    {"title": text}                                     {"usage": used, "size"?, "cost"?, "tokens"?}
    {"tool": title, "kind"?, "output"?, "repeat"?, "status"?, "gate"?}
    {"write": path, "text"}                             directly, without asking
    {"client_read": path}, {"client_write": path, "text"}   -> the text, "written" or "error: ..." (ACP's fs/*)
    {"run": shell command}                              -> its output
    {"mcp": tool, "arguments"?, "server"?, "ask"?}      -> the tool's text or "error: ..."; HTTP or stdio
    {"ask": title, "kind"?: "execute", "command"?, "path"?, "allowed"?: steps, "rejected"?: steps}
                                                        -> "allow", "always", "reject" (the options) or "cancelled"
    {"elicit": message, "schema"?, "url"?}              -> the answer, as JSON
    {"gate": name}                                      waits for `open_gate(name)`; logs its name on arrival
    {"sleep": seconds}    {"hang": true}                both end at a cancel, unless after {"ignore_cancel": true}
    {"late": steps, "background"?: true}                played after the turn has ended (background: v2 says so)
    {"stop": reason}    {"error": message, "code"?, "data"?}    {"usage_limit": message}    {"crash": stderr, "status"?}
    {"stdout": text, "repeat"?}    {"stderr": text, "repeat"?}    {"update": any session update}
    {"grandchild": true}                                -> the pid of a detached orphan that ignores SIGTERM

Settings (`quarterdeck.demo.agent_script.SETTINGS`) take effect in the next process: `protocol`, `name` (an adapter's
name brings its quirks), `version`, `without` (any of systemPrompt, title, fork, load, resume, list, delete, image,
embeddedContext, http), `modes`, `models`, `legacy_options`, `commands`, `connect_mcp`, `signed_out`, `steering` (then
`results("steered")` has what went into a turn). `before` is read
for every request: `before={"session/set_title": [{"gate": "rename"}]}` holds it; "error" or "crash" fail it.
"""

import json
import shutil
import sys
from pathlib import Path

import quarterdeck
from quarterdeck.demo.agent_script import SETTINGS, ScriptFolder, save_json
from quarterdeck.demo.agent_steps import TurnPlayer

_SOURCE = str(Path(quarterdeck.__file__).parents[1])
_START = f"import sys; sys.path.insert(0, {_SOURCE!r}); from quarterdeck.demo.agent import main; main(sys.argv[1:])"


class ScriptedAgent:
    def __init__(self, folder, rules=(), **settings):
        self.folder = Path(folder)
        self._script = {"settings": {}, "rules": []}
        self.configure(**settings)
        self.script(rules)

    def command(self):
        return [sys.executable, "-S", "-P", "-c", _START, str(self.folder)]

    def script(self, rules):
        """Replaces the rules, and forgets how often they fired."""
        rules = list(rules)
        for rule in rules:
            assert rule.keys() <= {"when", "match", "coordinator", "times", "steps"}, rule
            assert all(hasattr(TurnPlayer, f"do_{next(iter(step))}") for step in rule["steps"]), rule
        shutil.rmtree(self.folder / "fired", ignore_errors=True)
        self._script["rules"] = rules
        save_json(self.folder / "script.json", self._script)

    def configure(self, **settings):
        assert settings.keys() <= SETTINGS.keys(), settings
        self._script["settings"] |= settings
        save_json(self.folder / "script.json", self._script)

    def open_gate(self, name):
        (self.folder / "gates").mkdir(exist_ok=True)
        (self.folder / "gates" / name).touch()

    def _log(self):
        log = self.folder / "log.jsonl"
        return [json.loads(line) for line in log.read_bytes().split(b"\n")[:-1]] if log.exists() else []

    def messages(self):
        """Every JSON-RPC message that any of its processes received, in order."""
        return [record["message"] for record in self._log() if "message" in record]

    def requests(self, method):
        """The params of each request or notification with this method."""
        return [message["params"] for message in self.messages() if message.get("method") == method]

    def prompts(self):
        """The text of each prompt."""
        return ["\n".join(block.get("text", "") for block in p["prompt"]) for p in self.requests("session/prompt")]

    def results(self, step):
        """The result of each such step so far. "gate" and "hang" log on arrival; "connect" lists MCP tools."""
        return [record["result"] for record in self._log() if record.get("step") == step]

    def pids(self):
        """Its processes, in the order in which they started."""
        return list(dict.fromkeys(record["pid"] for record in self._log()))

    def sessions(self):
        """What it keeps: `sessionId`, `cwd`, `title` and `turns`, each with `user` and `agent` text."""
        return ScriptFolder(self.folder).sessions()

    def lose_sessions(self):
        shutil.rmtree(self.folder / "sessions")
