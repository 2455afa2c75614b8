"""What agents, programs, browsers and the registry send is read, or refused by name."""

import io
import json
import os
import re
import shutil
from contextlib import suppress
from html import escape
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from quarterdeck.adapters.wire import read_messages
from quarterdeck.agents.registry.archives import unpack
from quarterdeck.agents.registry.entries import read_entries, this_platform
from quarterdeck.domain.commit_messages import drafted_in, tidy_message
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.web import WebSettings
from quarterdeck.engine.triggers.mrkdwn import to_mrkdwn
from quarterdeck.engine.web.settings import checked
from quarterdeck.present.forms import fields_of
from quarterdeck.present.paths import find_paths, with_path_links
from quarterdeck.present.terminal_output import coloured_runs
from quarterdeck.system.sandbox.blocked import find_blocked
from quarterdeck.system.sandbox.spec import Sandbox
from tests.properties import texts
from tests.properties.texts import json_with, made_of
from tests.support.examples import examples
from tests.support.registry import Link, tar, zipped

quickly = examples(40)
_SCHEMA_WORDS = (
    *("type", "array", "integer", "number", "boolean", "items", "enum", "oneOf", "const", "title", "default"),
    *("format", "date", "minimum", "maxLength", "minItems"),
)
_ENTRY_WORDS = ("id", "name", "version", "distribution", "binary", "npx", "package", "cmd", "args", "env")
_NAMES = st.lists(st.sampled_from(["a", "b", "..", "", ".", "a\\..", "中"]), min_size=1, max_size=3).map("/".join)


@quickly
@given(made_of(texts.PROSE), made_of(texts.PROSE))
def test_the_last_draft_is_the_commit_message(before, message):
    assert tidy_message(tidy_message(before)) == tidy_message(before)
    if "T1: " not in message:
        drafted = drafted_in(f"{before.replace('commit', '')}\n{'`' * 99}commit\n{message}\n{'`' * 99}\n")
        assert (drafted or "").split() == message.split()


@quickly
@given(made_of(texts.PROSE))
def test_no_markdown_becomes_a_mention_in_slack(markdown):
    assert not re.search("<[!@#]", to_mrkdwn(markdown))


@quickly
@given(made_of(texts.PROSE))
def test_linking_paths_changes_no_text(text):
    ends = [index for start, end, _ in find_paths(text, bare_names=True) for index in (start, end)]
    assert ends == sorted(ends)
    html = escape(text, quote=False)
    assert re.sub("</?a[^>]*>", "", with_path_links(html)) == html


@quickly
@given(made_of(texts.TERMINAL))
def test_no_escape_is_left_in_coloured_text(printed):
    assert "\x1b" not in "".join(text for text, _ in coloured_runs(printed))


@quickly
@given(st.lists(st.tuples(st.binary(max_size=20), json_with("id", "type")), max_size=4))
def test_an_adapter_gets_each_message_among_any_noise(lines):
    stream = b"".join(b"%s\n%s\n" % (noise.replace(b"{", b""), json.dumps(value).encode()) for noise, value in lines)
    assert list(read_messages(io.BytesIO(stream))) == [value for _, value in lines if isinstance(value, dict)]


@quickly
@given(json_with(*_SCHEMA_WORDS), made_of(("1", "e", "999", "-", "nan", "2030-01-31")))
@example({"enum": ["one\ntwo"]}, "")
@example({"enum": list(range(7))}, "")
@example({"type": "array", "items": {"anyOf": [{"const": 1, "title": "one\ntwo"}]}}, "")
def test_any_form_can_be_shown_and_filled_in(schema, typed):
    (field,) = fields_of({"properties": {"a": schema}})
    assert "\n" not in field.title + "".join(choice.name for choice in field.choices)
    ticked = [choice.value for choice in field.choices[:1]]
    chosen = next(iter(ticked), None)
    entered = {"tick": True, "ticks": ticked, "radios": chosen, "select": chosen, "line": typed}[field.control]
    with suppress(KnownError):
        json.dumps(field.checked(entered), allow_nan=False)


@quickly
@given(made_of(("https://", "http://", "a.test", "A", "[", "]", "::1", ":", "443", "/", "@", "?", "#", ".")))
def test_a_web_address_is_refused_or_stays_as_it_was_accepted(url):
    try:
        settings = checked(WebSettings(url=url))
    except KnownError:
        return
    assert checked(settings) == settings


@quickly
@given(st.lists(json_with(*_ENTRY_WORDS, this_platform()), max_size=3), st.sampled_from(_ENTRY_WORDS[:4]))
def test_a_malformed_entry_of_the_registry_spoils_no_other(tmp_path_factory, values, field):
    good = {"name": "A", "version": "1.0.0", "description": "", "distribution": {"npx": {"package": "a"}}}
    listed = [good | {"id": "good"}, *values, *(good | {"id": "other", field: value} for value in values)]
    data = json.dumps({"agents": listed}).replace("Infinity", "1").encode()
    entries = read_entries(data, "registry.json", tmp_path_factory.getbasetemp())
    assert [entry.problem for entry in entries if entry.id == "good"] == [None]


@quickly
@given(
    st.dictionaries(_NAMES, st.just(b"text") | _NAMES.map(Link), max_size=4),
    st.booleans(),
    st.none() | st.tuples(st.integers(0, 400), st.binary(max_size=4)),
)
def test_any_archive_stays_in_its_folder(tmp_path_factory, members, is_zip, damage):
    outer = tmp_path_factory.getbasetemp() / "archives"
    shutil.rmtree(outer, ignore_errors=True)
    folder = outer / "1" / "2" / "3" / "agent"  # deeper than any name climbs
    folder.mkdir(parents=True)
    data = zipped({name or "a": members[name] for name in members}) if is_zip else tar(members)
    if damage:
        place, noise = damage
        data = data[:place] + noise + data[place + 2 :]
    (outer / "archive").write_bytes(data)
    with suppress(KnownError, OSError):  # the installer reports both, and removes the folder
        unpack(outer / "archive", folder, zipped=is_zip)
        assert all(Path(os.path.realpath(path)).is_relative_to(folder) for path in folder.rglob("*"))
    assert {path.name for path in outer.rglob("*") if not path.is_relative_to(folder)} == {"archive", "1", "2", "3"}


@examples(15)
@given(made_of((": Read-only file system\n", ": No such file or directory\n", "mkdir ", "~/", "/", "..", "a" * 300)))
def test_a_blocked_path_is_absolute_whatever_a_program_printed(tmp_path_factory, output):
    home = tmp_path_factory.getbasetemp() / "blocked"
    sandbox = Sandbox(home / "shop", home / "data", home / "data" / "project")
    blocked = find_blocked(output, sandbox, {"HOME": str(home)})
    assert blocked is None or blocked.path.is_absolute()
