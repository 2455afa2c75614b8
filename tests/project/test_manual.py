import os
import re
import shlex
from pathlib import Path
from typing import get_args

import pytest

from quarterdeck.domain.projects import Rules
from quarterdeck.domain.tasks import TaskState
from tests.support.command_line import qd_inline  # noqa: F401
from tests.support.repositories import make_repository
from tests.support.scripted_agent import ScriptedAgent

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("readme", ["README.md", "README.zh-CN.md"])
def test_the_readmes_commands_do_the_main_job(readme, qd_inline, tmp_path, monkeypatch):  # noqa: F811
    """A stand-in for npm installs the scripted agent under Claude's name."""
    delegate = {"mcp": "start_tasks", "arguments": {"tasks": [{"title": "Cart", "brief": "Write it"}]}}
    rules = [{"coordinator": True, "times": 1, "steps": [delegate]}]
    agent = ScriptedAgent(
        tmp_path / "agent", [*rules, {"coordinator": False, "steps": [{"write": "cart.py", "text": "x"}]}]
    )
    programs = {
        tmp_path / "claude-agent-acp": f"exec {shlex.join(agent.command())}",
        tmp_path / "bin/npm": f"mkdir -p node_modules/.bin; cp {tmp_path / 'claude-agent-acp'} node_modules/.bin",
    }
    for path, text in programs.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    shop = make_repository(tmp_path / "code/shop")

    for line in re.findall(r"^quarterdeck (.*)", (ROOT / readme).read_text(encoding="utf-8"), re.MULTILINE):
        status, output, errors = qd_inline.run(*shlex.split(line, comments=True))
        assert status == 0, (line, output, errors)
    assert (shop / "cart.py").read_text() == "x"


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (heading and heading not in anchors(target)):
                broken.append(f"{page.name}: {path}#{heading}")
    assert broken == []


def test_the_manual_has_a_row_for_every_project_setting_and_task_state():
    for page, names in (("settings.md", Rules.model_fields), ("tasks.md", get_args(TaskState))):
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        assert [name for name in names if f"\n| `{name}` |" not in text] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
