"""The demo's script: what its coordinator and workers do with each prompt. `quarterdeck demo-agent` runs it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from quarterdeck.demo import sample
from quarterdeck.demo.agent import Agent
from quarterdeck.demo.agent_script import SETTINGS, ScriptFolder
from quarterdeck.demo.agent_wire import Json
from quarterdeck.text.i18n import set_language, tr

_JOBS = ("dark", "feet", "changelog")  # each has a folder in resources/demo, and its words in the locales
_WAKE = "This is the engine, not the person."
_FINISHED = r"(T\d+) \((.*)\)\nState: finished"  # how a result begins
_REMOVE_OLD_PAGE = "git rm --quiet feet.html"
_BACKUP = "style.css.orig"  # left behind on purpose, for the engine to find


class DemoScript(ScriptFolder):
    """Chooses the demo's steps in code, where a test would give a script file."""

    def __init__(self, path: Path, *, paced: bool) -> None:
        super().__init__(path)
        path.mkdir(exist_ok=True)
        self._beat = 0.6 if paced else 0.0

    def settings(self) -> Json:
        return SETTINGS | {"modes": [], "models": [], "commands": []}

    def steps_for(self, prompt: str, *, has_system_prompt: bool) -> tuple[list[Json], dict[str, str]]:
        return self._coordinate(prompt) if has_system_prompt else self._work(prompt), {}

    def _once(self, scene: str) -> bool:
        return self._may_fire({"scene": scene, "times": 1})

    def _say(self, text: str) -> Json:
        return {"say": text, "pace": self._beat / 25}

    def _wait(self, beats: float = 1) -> Json:
        return {"sleep": self._beat * beats}

    def _read(self, *names: str) -> list[Json]:
        texts = sample.files("sample")
        reads = [{"tool": tr("demo.read", path=name), "kind": "read", "output": texts[name]} for name in names]
        return [step for read in reads for step in (self._wait(0.5), read)]

    def _write(self, job: str, name: str) -> list[Json]:
        return [self._wait(2), {"write": name, "text": sample.files(job)[name]}]

    @staticmethod
    def _start(*jobs: str) -> Json:
        tasks = [{"title": tr(f"demo.{job}_title"), "brief": tr(f"demo.{job}_brief"), "key": job} for job in jobs]
        return {"mcp": "start_tasks", "arguments": {"tasks": tasks}}

    def _coordinate(self, prompt: str) -> list[Json]:
        if self._once("opening"):
            return [
                {"title": tr("demo.chat_title")},
                *self._read("style.css", "tides.js"),
                {"think": tr("demo.thinking"), "pace": self._beat / 25},
                self._start("dark", "feet"),
                self._say(tr("demo.delegated")),
            ]
        if _WAKE in prompt:
            results = [(task, _report_key(title, prompt)) for task, title in re.findall(_FINISHED, prompt)]
            reports = [tr(key, task=task) for task, key in results if key and self._once(f"{key} on {task}")]
            return [self._say("\n\n".join([*reports, tr("demo.your_turn" if reports else "demo.noted")]))]
        if tr("demo.changelog_word") in prompt.lower() and self._once("third task"):
            return [self._wait(), self._start("changelog"), self._say(tr("demo.changelog_started"))]
        return [self._wait(), self._say(tr("demo.coordinator_unscripted"))]

    def _work(self, prompt: str) -> list[Json]:
        match next((job for job in _JOBS if tr(f"demo.{job}_brief") in prompt), None):
            case "dark":
                backup = {"write": _BACKUP, "text": sample.files("sample")["style.css"]}
                edit = self._write("dark", "style.css")
                return [*self._read("style.css"), backup, *edit, self._say(tr("demo.dark_done"))]
            case "feet":
                return self._add_feet()
            case "changelog":
                return [*self._write("changelog", "CHANGELOG.md"), self._say(tr("demo.changelog_done"))]
        if _BACKUP in prompt:  # after the briefs, which name the files of other tasks
            return [self._wait(2), {"run": f"git rm --quiet {_BACKUP}"}, self._say(tr("demo.backup_removed"))]
        return [self._wait(), self._say(tr("demo.worker_unscripted"))]

    def _add_feet(self) -> list[Json]:
        steps = (tr("demo.feet_step_convert"), tr("demo.feet_step_switch"), tr("demo.feet_step_remove"))

        def plan(done: int) -> Json:
            states = ["completed"] * done + ["in_progress", "pending", "pending"]
            return {"plan": list(zip(steps, states, strict=False))}

        return [
            *self._read("tides.js", "index.html"),
            plan(0),
            *self._write("feet", "tides.js"),
            plan(1),
            *self._write("feet", "index.html"),
            plan(2),
            self._say(tr("demo.feet_asking")),
            {
                "ask": tr("demo.feet_ask"),
                "command": _REMOVE_OLD_PAGE,
                "allowed": [{"run": _REMOVE_OLD_PAGE}, plan(3), self._say(tr("demo.feet_done"))],
                "rejected": [{"plan": [(step, "completed") for step in steps[:2]]}, self._say(tr("demo.feet_kept"))],
            },
        ]


def _report_key(title: str, wake: str) -> str | None:
    job = next((job for job in _JOBS if title == tr(f"demo.{job}_title")), None)
    if job == "dark" and "Finding (stray_files" in wake:
        return "demo.backup_report"
    return f"demo.{job}_report" if job else None


def main(argv: Sequence[str]) -> int:
    folder, language, pacing = argv
    set_language(language)
    Agent(DemoScript(Path(folder), paced=pacing == "paced")).serve()
    os._exit(0)  # a turn's thread may be in the middle of a write
