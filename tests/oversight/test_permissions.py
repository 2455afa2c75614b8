"""Rules that answer for the person, and answers to forms."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.api.methods.projects import AddProject
from quarterdeck.api.methods.requests import (
    AddPermissionRule,
    Answer,
    Inbox,
    ListPermissionRules,
    RevokePermissionRule,
)
from quarterdeck.domain.permissions import command_action, is_allowed, pattern_for
from quarterdeck.domain.requests import PermissionRule
from quarterdeck.domain.updates import PermissionAsk
from quarterdeck.engine.core.requests.rules import action_of
from tests.support.engine import refused, until
from tests.support.examples import examples
from tests.support.repositories import make_repository

SEEDED = examples(200)
ARGUMENTS = st.text("ab -'\"\\=*#", max_size=8)
OPERATORS = [";", "&&", "||", "|", "&", "\n", "\r", ">", ">>", "<", "<<<", "2>&1", "$(", "`", "<(", "${", "$", "%", "("]


def rules(*patterns, kind="command"):
    return [PermissionRule(id="", project="", kind=kind, pattern=pattern) for pattern in patterns]


@SEEDED
@given(ARGUMENTS, st.sampled_from(OPERATORS), ARGUMENTS, st.booleans())
def test_no_rule_covers_a_command_that_does_more_than_it_starts_with(before, operator, after, wrapped):
    command = f"npm test {before}{operator}echo more{after}"
    command = shlex.join(["bash", "-lc", command]) if wrapped else command
    assert not is_allowed(command_action(command), rules("npm test", "npm test *", "npm *"))


@pytest.mark.parametrize(
    ("command", "offered", "also", "never"),
    [
        ("npm test -- cart", "npm test *", "/bin/bash -lc 'npm test'", "npm test-and-publish"),
        ("pytest -k 'a or b'", "pytest *", "pytest tests/a.py::test_b[1]", "EVIL=1 pytest"),
        ("npm tests", "npm tests", " npm tests\n", "npm test"),
        ("git push", "git push", "sh -c 'git push'", "git push --force"),
        ("pytest 2>&1 | tail", "pytest *", "pytest -x | grep -c ok", "pytest | tail; ls"),
        ("make docs | head", "make docs", "make docs", "make deploy | head"),
        ("ruff check a.py", "ruff check *", "ruff check --fix", "ruff clean"),
    ],
)
def test_the_rule_on_offer_is_the_exact_command_unless_that_is_a_test_runner(command, offered, also, never):
    assert pattern_for(command_action(command)) == offered
    covered = [is_allowed(command_action(each), rules(offered)) for each in (command, also, never)]
    assert covered == [True, True, False]


@pytest.mark.parametrize("command", ["rm *", "a\nb", "echo \x1b[2K", "x" * 501, ""])
def test_no_rule_is_offered_that_would_not_mean_what_it_shows(command):
    assert pattern_for(command_action(command)) is None


def test_files_and_sites_are_told_from_the_call_and_never_from_its_title(tmp_path):
    def action(kind, **facts):
        return action_of(PermissionAsk("1", "make", kind, [], **facts), str(tmp_path / "work"))

    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "link").symlink_to(tmp_path / "private")
    files = rules("notes.md", "link", kind="edit")
    assert is_allowed(action("edit", paths=[str(tmp_path / "work" / "notes.md")]), files)
    assert not any(is_allowed(action("edit", paths=paths), files) for paths in (["link"], ["notes.md", "other.md"]))
    assert not is_allowed(action("read", paths=["notes.md"]), files)
    assert pattern_for(action("fetch", details='{"url": "https://Docs.example/a"}')) == "https://docs.example"
    assert action("fetch", details='{"url": "https://docs.example@other.example"}') is None
    assert action("execute") is action("fetch", details="[") is action("delete", paths=["notes.md"]) is None


async def asked(deck, count=1):
    async def look():
        inbox = await deck.call(Inbox())
        return inbox if len(inbox) == count else None

    return await until(look)


async def test_always_makes_a_rule_for_the_project_until_it_is_revoked(deck, crew):
    await deck.add_project()
    other = await deck.call(AddProject(source=str(make_repository(deck.folder / "other"))))
    await deck.call(AddPermissionRule(project=other.id, pattern="make *"))
    await crew.start("A", {"ask": "make"}, {"ask": "make"}, {"ask": "make && ls"}, {"ask": "make"})
    await crew.start("B", {"ask": "make"})
    request, _ = await asked(deck, 2)
    assert (request.rule, [option.kind for option in request.options]) == ("make", ["allow_once", "reject_once"])
    with refused("OPTION_NOT_FOUND"):
        await deck.call(Answer(request=request.id, option="always"))
    with refused("RULE_NOT_OFFERED"):
        await deck.call(Answer(request=request.id, option="reject", always=True))

    await deck.call(Answer(request=request.id, option="allow", always=True))
    [compound] = await asked(deck)
    assert compound.details == "make && ls"
    [rule] = await deck.call(ListPermissionRules(project="shop"))
    await deck.call(RevokePermissionRule(rule=rule.id))
    await deck.call(Answer(request=compound.id, option="reject"))
    [again] = await asked(deck)
    assert again.details == "make"
    await deck.settle()
    assert sorted(deck.agent.results("ask")) == ["allow", "allow", "allow", "reject"]


async def test_a_rule_never_lets_a_coordinator_run_a_command(deck):
    deck.agent.script([{"steps": [{"ask": "make"}]}])
    await deck.add_project()
    await deck.call(AddPermissionRule(project="shop", pattern="make"))
    await deck.say("build")
    assert deck.agent.results("ask") == ["reject"]


async def test_a_form_stays_open_until_its_answer_fits(deck):
    fields = {"port": {"type": "integer", "minimum": 1}, "colour": {"enum": ["red", "blue"]}}
    schema = {"type": "object", "properties": fields, "required": ["port"]}
    deck.agent.script([{"steps": [{"elicit": "Set up", "schema": schema}]}])
    await deck.add_project()
    await deck.send(await deck.chat(), "go", wait=False)
    [form] = await asked(deck)
    with refused("FIELD_MISSING"):
        await deck.call(Answer(request=form.id, values={}))
    for field, value in (("port", "80"), ("port", 0), ("colour", "green")):
        with refused("FIELD_INVALID") as caught:
            await deck.call(Answer(request=form.id, values={"port": 80, field: value}))
        assert field in str(caught.value)
    await deck.call(Answer(request=form.id, values={"port": 80}))
    await deck.settle()
    assert json.loads(deck.agent.results("elicit")[0])["content"] == {"port": 80}


async def test_a_worker_is_asked_about_its_own_settings_but_not_about_the_checks_runner(deck, crew):
    await deck.add_project(check="sh check.sh")
    free = [{"ask": "sh check.sh cart 2>&1 | tail -5"}, {"ask": "Edit", "kind": "edit", "path": "cart.py"}]
    await crew.start("Work", *free, {"ask": "Loosen", "kind": "edit", "path": ".Claude/settings.local.json"})
    (request,) = await until(lambda: deck.call(Inbox()))
    assert (request.title, deck.agent.results("ask")) == ("Loosen", ["allow", "allow"])
