import ast
import inspect
import json
import os
import plistlib
import pty
import re
import subprocess
import termios
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import quarterdeck.cli
from quarterdeck.api.catalogue import methods
from quarterdeck.cli.grammar import parameters_of, read_arguments
from quarterdeck.cli.registry import all_commands
from quarterdeck.cli.terminal import table, width
from quarterdeck.system import autostart
from quarterdeck.text.i18n import set_language
from tests.support.command_line import InlineProgram

METHODS = {method.method: method for area in methods().values() for method in area}


@pytest.fixture
def qd(tmp_path):
    program = InlineProgram(tmp_path)
    yield program
    assert not (program.home / "engine.lock").exists(), "none of these may start an engine"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("bord shop", "COMMAND_MISSPELT"),
        ("xyzzy", "COMMAND_UNKNOWN"),
        ("../x", "COMMAND_UNKNOWN"),
        ("task", "SUBCOMMAND_NEEDED"),
        ("task explode", "SUBCOMMAND_NEEDED"),
        ("board", "ARGUMENT_MISSING"),
        ("task start shop title", "ARGUMENT_MISSING"),
        ("task start shop title --brief", "ARGUMENT_MISSING"),
        ("say shop two words", "ARGUMENT_EXTRA"),
        ("board shop --everything", "OPTION_UNKNOWN"),
        ("board shop --all=no", "OPTION_UNKNOWN"),
        ("wait shop --timeout nan", "NOT_SECONDS"),
        ("events --after -1", "NOT_A_COUNT"),
        ("project add . --permissions all", "NOT_A_CHOICE"),
        ("agent add a --env NO_SUCH_VARIABLE -- a", "NOT_A_PAIR"),
        ("board shop --machine", "MACHINE_NEEDED"),
        ("board shop --machine=far", "MACHINE_UNKNOWN"),
        ("doctor --machine far", "LOCAL_ONLY"),
        ("machine add -oProxyCommand=x", "BAD_NAME"),
    ],
)
def test_misuse_is_a_known_error(qd, line, code):
    assert qd.error(*line.split())["code"] == code
    status, output, errors = qd.run(*line.split(), QUARTERDECK_LANG="zh_CN")
    assert (status, output, errors[:3]) == (1, "", "错误：")


def test_options_go_anywhere_and_text_may_start_with_a_dash():
    usage = "say PROJECT TEXT [--after TASK]... [--wait]"
    given = read_arguments(usage, ["--after", "T1", "shop", "--wait", "- a list", "--after=T2"])
    assert given == {"project": "shop", "text": "- a list", "after": ["T1", "T2"], "wait": True}
    assert read_arguments(usage, ["shop", "--", "--wait"]) == {**given, "text": "--wait", "after": [], "wait": False}


def test_every_command_has_help_in_both_languages_and_a_function_that_fits_its_usage(qd):
    for command in all_commands():
        inspect.signature(command.run).bind(None, **{each.name: None for each in parameters_of(command.usage)})
        if command.help:
            english, chinese = (qd.text(*command.words, "-h", QUARTERDECK_LANG=each) for each in ("en", "zh_CN"))
            assert command.usage in english
            assert english != chinese


def test_commands_pass_only_parameters_that_their_methods_declare():
    """The thin client is untyped, and the engine ignores parameters that it does not know."""
    calls = [
        (command.method, {"conversation" if each.name == "id" else each.name for each in parameters_of(command.usage)})
        for command in all_commands()
        if command.method
    ]
    for path in Path(quarterdeck.cli.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Call(ast.Attribute(attr="call" | "call_with_progress" | "stream"), [ast.Constant(name), *_]):
                    calls.append((name, {keyword.arg for keyword in node.keywords} - {None}))
    assert len(calls) > 70
    for name, parameters in calls:
        assert parameters <= METHODS[name].model_fields.keys(), name


def test_the_language_chosen_in_the_window_is_followed_unless_the_environment_names_one(qd):
    qd.home.mkdir()
    (qd.home / "settings.json").write_text(json.dumps({"language": "zh_CN"}), encoding="utf-16")
    try:
        assert "not running" in qd.text("engine", "status", QUARTERDECK_LANG="en")
        assert "未运行" in qd.text("engine", "status")
    finally:
        set_language(None)


def test_on_a_terminal_a_table_is_coloured_and_cut_to_fit(monkeypatch):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 40))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    with open(ours), open(theirs, "w") as screen, redirect_stdout(screen):
        text = table([[("T1", "code"), "修复登录" * 9, "end"], [("T22", "code"), "short\ntitle", "end"]])
    lines = re.sub(r"\x1b\[\d+m", "", text).split("\n")
    assert "\x1b[36mT1\x1b[0m" in text
    assert [(width(line), line.endswith("end"), "…" in line) for line in lines] == [(40, True, True), (40, True, False)]


def test_bash_completes_commands_options_and_choices(qd):
    script = qd.text("completion", "bash")
    for line in ("task me", "board shop --a", "project add . --permissions tr"):
        script += (
            f'COMP_WORDS=(quarterdeck {line}); COMP_CWORD={len(line.split())}; _quarterdeck; echo "${{COMPREPLY[@]}}"\n'
        )
    environment = qd.environment(PATH=f"{qd.write_launcher().parent}:{os.environ['PATH']}")
    assert subprocess.check_output(["bash", "-c", script], env=environment, text=True) == "merge\n--all\ntrust\n"


def test_start_at_login_is_one_file_that_names_the_data_folder(qd):
    qd.home, qd.env = qd.folder / '100% "my" $data', {"XDG_CONFIG_HOME": str(qd.folder / "config")}
    assert qd.json("engine", "at-login", "on") == qd.json("engine", "at-login") == {"at_login": True}
    (entry,) = (qd.folder / "config" / "autostart").iterdir()
    assert r'/100%% \\"my\\" \\$data" ' in entry.read_text()
    assert entry.read_text().endswith('"engine" "start"\n')
    assert qd.json("engine", "at-login", "off") == {"at_login": False}
    assert not entry.exists()
    assert plistlib.loads(autostart.entry(qd.home, "darwin")[1])["EnvironmentVariables"] == {
        "QUARTERDECK_HOME": str(qd.home)
    }
