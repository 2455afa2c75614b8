import asyncio
import json

import pytest
from PySide6.QtWidgets import QApplication

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.requests import Request
from quarterdeck.present.requests import request_words
from quarterdeck.ui.chat.forms import SchemaForm
from quarterdeck.ui.chat.verbatim import VerbatimView
from tests.support.window import click, compose, press, type_text, until, words

SCHEMA = {
    "type": "object",
    "required": ["place", "replicas"],
    "properties": {
        "place": {"type": "string", "title": "Place", "oneOf": [{"const": "prod", "title": "Production"}]},
        "replicas": {"type": "integer", "title": "Replicas", "minimum": 1},
        "note": {"type": "string"},
        "dry": {"type": "boolean", "title": "Dry run", "default": True},
        "zones": {"type": "array", "items": {"type": "string", "enum": ["east", "west"]}, "default": ["west"]},
    },
}


async def test_a_permission_is_answered_by_keyboard_but_never_by_typing(chat):
    ask = {"ask": "Run the <b>tests</b>", "command": "pytest -q"}
    chat.agent.script([{"steps": [ask, {"say": "First: ${result}"}, ask, {"say": "Second: ${result}"}]}])
    await chat.open()
    await chat.say("go")
    card = await chat.card()
    assert "Run the <b>tests</b>" in words(card)
    type_text("1")
    assert chat.editor.toPlainText() == "1"

    press("Alt+A")
    press(str(len(card.buttons)))
    await chat.sees("First: reject")
    await until(chat.editor.hasFocus)
    second = await until(lambda: next((each for each in chat.view.cards.values() if each is not card), None))
    await until(second.isVisible)
    press("Alt+A")
    press("Tab")
    assert QApplication.focusWidget() is second.buttons[0]
    press("Return")
    await chat.sees("Second: allow")
    assert {"Run the <b>tests</b> Refused", "Run the <b>tests</b> Allowed"} <= chat.targets().keys()


async def test_always_allow_answers_the_next_request_too(chat):
    ask = {"ask": "Build", "command": "make docs"}
    chat.agent.script([{"steps": [ask, ask, {"say": "Built twice"}]}])
    await chat.open()
    await chat.say("go")
    assert "covers: Run make docs" in words(await chat.card())
    await click(chat.pane, "Always allow in this project")
    await chat.sees("Built twice")


async def test_a_form_is_checked_survives_a_visit_elsewhere_and_reaches_the_agent(chat):
    chat.agent.script([{"steps": [{"elicit": "Where to?", "schema": SCHEMA}, {"say": "Deployed"}]}])
    conversation = await chat.open()
    await chat.say("deploy")
    card = await chat.card()
    await click(card, "Submit")
    assert "Place is required" in words(card)
    press("Space")
    press("Tab")
    type_text("0")
    press("Return")
    assert "Replicas must be at least 1" in words(card)
    await until(lambda: card.height() >= card.heightForWidth(card.width()))
    card.form.inputs["replicas"].control.setText("3")

    await chat.open()
    assert not card.isVisible()
    await chat.open(conversation)
    await click(await chat.card(), "Submit")
    await chat.sees("Deployed")
    answer = json.loads(chat.agent.results("elicit")[-1])
    assert answer["content"] == {"place": "prod", "replicas": 3, "dry": True, "zones": ["west"]}


async def test_a_question_is_answered_in_words_and_not_by_an_input_methods_enter(chat):
    chat.agent.script([])
    conversation = await chat.open()
    await asyncio.to_thread(chat.ship.run, lambda engine: engine.requests.ask_question(conversation, "Which colour?"))
    card = await chat.card()
    press("Alt+A")
    compose(card.reply, commit="蓝色")
    press("Return")
    await until(lambda: not card.reply.guard.active)
    assert [entry.request.state for entry in await chat.stored()] == ["open"]
    press("Return")
    await chat.sees("Which colour?\n蓝色\nOK")


@pytest.mark.parametrize(
    ("schema", "typed", "code"),
    [
        ({"type": "number"}, "nan", "FIELD_NOT_NUMBER"),
        ({"type": "integer"}, "1.5", "FIELD_NOT_WHOLE"),
        ({"type": "number", "maximum": 2, "minimum": "odd"}, "2.5", "FIELD_TOO_LARGE"),
        ({"type": "string", "maxLength": 2}, "abc", "FIELD_TOO_LONG"),
        ({"type": "string", "format": "date"}, "2030-13-01", "FIELD_FORMAT"),
        ("not a schema", " ", "FIELD_REQUIRED"),
    ],
)
def test_a_wrong_value_is_named(schema, typed, code):
    form = SchemaForm({"properties": {"field": schema}, "required": ["field"]})
    form.inputs["field"].control.setText(typed)
    with pytest.raises(KnownError) as caught:
        form.values()
    assert caught.value.code == code
    assert "field" in str(caught.value)


async def test_a_long_command_shows_whole_and_is_refused_with_a_reason(chat):
    command = "pytest " + " ".join(f"tests/test_number_{number}.py" for number in range(12))
    chat.agent.script([{"when": "go", "steps": [{"ask": "Run it", "command": command}]}])
    await chat.open()
    await chat.say("go")
    card = await chat.card()
    view = card.findChild(VerbatimView)
    await until(lambda: view.document().lineCount() > 2 and view.verticalScrollBar().maximum() == 0)
    card.reason.insertPlainText("only 1 file")
    press("Return", card.reason)
    await until(lambda: any(prompt.endswith("only 1 file") for prompt in chat.agent.prompts()))
    await chat.idle()
    assert [name for name in chat.targets() if name.startswith("Run it")] == ["Run it Refused"]


async def test_a_key_steers_and_says_when_the_agent_cannot_be_steered(chat):
    chat.agent.script([{"when": "go", "steps": [{"gate": "unsteered"}]}])
    await chat.open()
    await chat.say("go")
    await until(lambda: chat.shown.turn == "running")
    chat.editor.insertPlainText("use tabs")
    press("Alt+Return", chat.editor)
    await until(lambda: "takes no messages during a turn" in words(chat.composer))
    chat.agent.open_gate("unsteered")
    await chat.idle()


def test_a_title_that_only_repeats_the_command_is_left_out():
    command = "sed  -i 's/a/b/' notes.md\nmake"
    request = Request(id="r", conversation="c", project="p", kind="permission", title="Edit", details=command)
    assert request_words(request) == ("Edit", command)
    request.title = "sed -i 's/a/b/' notes.md make"
    assert request_words(request) == ("", command)
