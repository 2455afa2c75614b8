"""What reads a worker's code, settings and commands takes any text, half written or not."""

import json
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.domain.output_filters import without_filters
from quarterdeck.domain.shell_writes import writes_of
from quarterdeck.repos.setup_inputs import setup_inputs
from quarterdeck.runners import embedded, python_source, tokens
from quarterdeck.runners.definition import read_definition
from quarterdeck.runners.sections import sections_of, whole
from quarterdeck.runners.sources import tests_in as written_in
from quarterdeck.runners.tokens import Source
from quarterdeck.runners.trees import Tree
from tests.properties import texts
from tests.properties.texts import made_of
from tests.support.examples import examples
from tests.support.repositories import write_files

quickly = examples(25)
LANGUAGES = {
    "a.py": texts.PYTHON,
    "a.ts": texts.SCRIPT,
    "a.rs": texts.RUST,
    "a.go": texts.GO,
    "A.java": texts.JVM,
    "A.kt": texts.JVM,
}


class Files(Tree):
    """A commit's files, without git."""

    def __init__(self, files):
        super().__init__(None, dict.fromkeys(files, "blob"), set())
        self._texts = files


@pytest.mark.parametrize("path", LANGUAGES)
@quickly
@given(st.data())
def test_tokens_and_tests_lie_where_they_are_said_to(path, data):
    text = data.draw(made_of(LANGUAGES[path]))
    assert all(f"{text}\n".startswith(token.text, token.start) for token in Source(path, text).tokens)
    assert all(1 <= test.line <= len(text.splitlines()) for test in written_in(path, text))


@pytest.mark.parametrize("path", ["a.py", "a.rs"])
@quickly
@given(st.data())
def test_a_file_keeps_its_code_when_it_gets_its_own_tests(path, data):
    code = data.draw(made_of(LANGUAGES[path]))
    other = data.draw(made_of(LANGUAGES[path]))
    assert not embedded.has_other_tests(path, code, code)
    assert isinstance(embedded.with_tests_of(path, code, other), str)
    if path == "a.py":  # Rust's pieces seldom make a whole file
        assert not embedded.has_other_code(path, code, embedded.with_tests_of(path, code, other))


@quickly
@given(made_of(texts.PYTHON))
def test_a_comment_does_not_change_what_steers_pytest(text):
    if python_source.parse(text):
        steering = python_source.steering(text, is_conftest=True)
        assert python_source.steering(f"# note\n{text}", is_conftest=True) == steering


@quickly
@given(made_of(texts.SETTINGS + texts.JVM))
def test_any_settings_give_text_that_can_be_stored(text):
    for path in ("a.xml", "a.ini", ".npmrc", "a.json", "a.toml", "a.gradle", "a.js", "a.sh"):
        parts = [whole(path, text), *sections_of(path, text, ["test"]).values()]
        assert all(isinstance(part.encode(), bytes) for part in parts)


@quickly
@given(
    made_of(texts.SHELL), made_of(texts.MAKE), made_of(texts.SETTINGS), texts.json_with("scripts", "test", "workspaces")
)
async def test_a_check_is_defined_only_by_files_of_its_commit(script, makefile, settings, package):
    files = {"run": script, "Makefile": makefile, "package.json": json.dumps(package)}
    files |= {"tox.ini": settings, "pyproject.toml": settings}
    definition = await read_definition(Files(files), f"./run; make test; npm test; tox; pytest; {script}", "")
    assert {path for path, _ in definition.parts} <= set(files)


@quickly
@given(made_of(texts.SHELL), made_of(texts.MAKE), texts.json_with("scripts", "prepare", "postinstall"))
def test_the_inputs_of_any_setup_are_found_alike_twice(tmp_path_factory, script, makefile, package):
    folder = tmp_path_factory.getbasetemp() / "setup-inputs"
    write_files(folder, {"run": script, "Makefile": makefile, "package.json": json.dumps(package)})
    command = f"./run; make test; npm install; {script}".replace("\0", "")
    assert setup_inputs(folder, "", command) == setup_inputs(folder, "", command)


@examples(100)
@given(made_of(texts.SHELL))
def test_any_command_writes_to_absolute_paths_and_loses_only_its_end(command):
    writes = writes_of(command, "/shop", "/home/ada")
    assert all(path.startswith("/") for path in writes.files + writes.removed + writes.folders)
    assert all(map(command.startswith, without_filters(command)))


@pytest.mark.parametrize(("path", "piece"), [("a.ts", "test:"), ("A.java", "@Test "), ("A.kt", "class ")])
def test_a_file_in_which_nothing_closes_is_given_up(path, piece, monkeypatch):
    looks = count()
    at = Source.at
    monkeypatch.setattr(Source, "at", lambda source, index: (next(looks), at(source, index))[1])
    monkeypatch.setattr(tokens, "_SMALLEST_PASS", 0)
    assert written_in(path, piece * 1000) == []
    assert next(looks) < 200_000
