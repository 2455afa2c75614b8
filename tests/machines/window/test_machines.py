from contextlib import ExitStack

import pytest

from quarterdeck.api.machines import Machine, load_machines, save_machine
from quarterdeck.ui.chat.transcript import Transcript
from quarterdeck.ui.machines.links import MachineLinks
from quarterdeck.ui.widgets import Dialog, LineEdit, Switch
from tests.support.engine import engine_in_thread
from tests.support.window import click, click_row, find, main_window, press, type_text, until, words

STEPS = [
    {"say": "Before the cut. "},
    {"gate": "cut"},
    {"say": "While away."},
    {"tool": "Edit cart.py"},
    {"write": "cart.py", "text": "cart = []\n"},
    {"stream": 5},
    {"gate": "back"},
    {"stream": 5},
]


@pytest.fixture
def home(tmp_path, far, monkeypatch):
    monkeypatch.setenv("QUARTERDECK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    with ExitStack() as engines:
        for each in (tmp_path / "home", far.home):
            engines.enter_context(engine_in_thread(each))
        yield tmp_path / "home"


def shown(window):
    transcript = find(window, Transcript)
    entries = transcript.block_cache.rows.entries if transcript and transcript.block_cache else {}
    return [(entry.role, entry.text) for _, entry in sorted(entries.items())]


async def test_a_link_cut_in_the_middle_of_a_task_ends_with_the_engines_transcript(home, far, sshd):
    agent = far.add_shop([{"steps": STEPS}])
    task = far.json("task", "start", "shop", "Add a cart", "--brief", "go", "--agent", "scripted")
    save_machine(home, Machine("nowhere"))  # one machine that fails must not hold up another
    save_machine(home, Machine("far", str(far.write_launcher())))
    async with main_window(home) as window:
        machines = MachineLinks.of(window.workspace)
        await click_row(window.sidebar.rows, "shop")
        await click_row((await until(lambda: window.workbench)).board.cards, "Add a cart")
        link = window.workspace.location.link
        assert link.machine == "far"
        await until(lambda: ("agent", "Before the cut. ") in shown(window))

        sshd.stop()
        await until(lambda: not link.online and "far" in words(window.strip))
        agent.open_gate("cut")
        await until(lambda: "back" in agent.results("gate"))
        assert "While away." not in str(shown(window))
        sshd.start()
        await until(lambda: link.online)
        agent.open_gate("back")

        await until(lambda: link.conversations[task["conversation"]].task.state == "finished")
        record = [(entry["role"], entry["text"]) for entry in far.json("chat", "show", task["conversation"])["entries"]]
        assert record.count(("agent", "While away.")) == 1
        await until(lambda: shown(window) == record)
        commit = link.conversations[task["conversation"]].task.evidence.commit
        await until(lambda: window.workbench.review.changes.commit == commit)
        await click(window, "Merge")
        await until(lambda: (far.folder / "shop" / "cart.py").exists())
        assert machines.links[Machine("nowhere")].problem.code == "UNREACHABLE"


async def test_a_machine_is_added_removed_and_brought_back_in_settings(home, far, sshd):
    program = str(far.write_launcher())
    async with main_window(home) as window:
        window.workspace.open_settings("machines")
        await click(window, "Add a machine")
        dialog = await until(lambda: find(window, Dialog))
        name = find(dialog, LineEdit, "SSH name")
        type_text("stranger", name)
        type_text(program, find(dialog, LineEdit, "Program"))
        press("Return", name)
        await until(lambda: "does not know the host key of stranger" in words(dialog))
        assert (name.text(), load_machines(home)) == ("stranger", [])

        name.setText("far")
        await click(dialog, "Connect")
        await until(lambda: "Connected" in words(window))
        assert load_machines(home) == [Machine("far", program)]
        await click(window, "Remove far")
        await until(lambda: "No other machines" in words(window))
        assert (len(window.workspace.links), load_machines(home)) == (1, [])
        await click(window, "Undo")
        await until(lambda: "Connected" in words(window))

        find(window, Switch, "Start the engine at login").click()
        await until(lambda: list((home.parent / "config").glob("autostart/*.desktop")))
