"""Edits that change a check, beside unrelated edits to the same files."""

import json

import pytest

from quarterdeck.runners.definition import check_edits
from tests.support.repositories import commit, make_repository

PACKAGE = {
    "version": "1.0.0",
    "scripts": {"test": "npm run unit -- --ci", "unit": "jest && vitest run", "start": "node app.js"},
    "jest": {"setupFiles": ["<rootDir>/tools/setup"]},
}
FILES = {
    "Makefile": "VERSION = 1\nFLAGS = -q\ninclude more.mk\ntest: lint\n\tpytest $(FLAGS)\ndist:\n\ttar $(VERSION)\n",
    "more.mk": "lint:\n\t./tools/lint.sh\n",
    "tools/lint.sh": '#!/bin/sh\n# Lints\ncd "$(dirname "$0")/.."\nruff check\n',
    "tools/get.sh": "pip install ruff==0.9 tool-1.2.3 && pytest --cov-fail-under=90.5 tests/1.2.3\n",
    "pyproject.toml": '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-p plug"\n'
    "[tool.ruff]\nfix = false\n",
    "src/plug.py": "def pytest_configure(config):\n    pass\n",
    "tests/conftest.py": "import pytest\nSLOW = ['a']\n@pytest.fixture\ndef cart():\n    return 1\n"
    "def pytest_collection_modifyitems(items):\n    drop(items, SLOW)\n",
    "tests/test_a.py": "def test_a():\n    assert 1\n",
    "tox.ini": "[tox]\nenvlist = py\n[testenv]\ndeps = pytest==8\ncommands = pytest tests\n"
    "[testenv:docs]\ncommands = mkdocs\n",
    "package.json": json.dumps(PACKAGE),
    "tools/setup.js": "global.strict = true; // why\n",
    "vite.config.ts": "export default { base: '/', test: { exclude: [], setupFiles: './tools/vite.ts' } }",
    "tools/vite.ts": "start()",
    "a_test.go": "package a\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }\nfunc TestA(t *testing.T) { one() }\n",
    "Cargo.toml": '[package]\nversion = "1"\n',
    "pom.xml": '<project xmlns="x"><properties></properties><build><plugins><plugin><version>3</version>'
    "<artifactId>maven-surefire-plugin</artifactId></plugin></plugins></build></project>",
    "build.gradle": "version = '1'\ndependencies {\n  testImplementation 'junit:junit:4'\n}\ntest {\n  useJUnit()\n}\n",
}
HOOK = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
AUTOMATIC = "@pytest.fixture(autouse=True)\ndef mend(monkeypatch): pass\nSLOW ="
EDITS = {
    "make test": [
        ("Makefile", "pytest $", "-pytest $", "test"),
        ("Makefile", "-q", "-q -k other", "FLAGS"),
        ("Makefile", "VERSION = 1", ".IGNORE:\nVERSION = 1", ".IGNORE"),
        ("Makefile", "VERSION = 1", "export PYTEST_ADDOPTS = --co\nVERSION = 1", "PYTEST_ADDOPTS"),
        ("Makefile", "VERSION = 1", "VERSION = 2 # newer", None),
        ("Makefile", "tar", "zip", None),
        ("GNUmakefile", "", "test:\n\ttrue\n", "test"),
        ("more.mk", "./tools/lint.sh", "true", "lint"),
        ("tools/lint.sh", "ruff check", "ruff check || true", ""),
        ("tools/lint.sh", "# Lints", "# Lints it all", None),
        ("pyproject.toml", '"1"', '"2"', None),
        ("pyproject.toml", "fix = false", "fix = true", "tool.ruff"),
        ("package.json", "tools/setup", "other", None),
    ],
    "python -m pytest tests/test_a.py": [
        ("pyproject.toml", "-p plug", "-p plug --deselect a", "tool.pytest"),
        ("pyproject.toml", "fix = false", "fix = true", None),
        ("pytest.ini", "", "[pytest]\n", ""),
        ("pytest.py", "", "pass\n", ""),
        ("conftest.py", "", HOOK, "pytest_sessionfinish"),
        ("conftest.py", "", "import app\napp.total = lambda: 3\n", ""),
        ("src/plug.py", "pass", "config.option.keyword = 'x'", "pytest_configure"),
        ("tests/conftest.py", "['a']", "['a', 'b']", "pytest_collection_modifyitems"),
        ("tests/conftest.py", "SLOW =", AUTOMATIC, "mend"),
        ("src/app.py", "", "import unittest\nunittest.TestCase.assertEqual = print\n", ""),
        ("src/app.py", "", "import unittest\nunittest.TestCase.maxDiff = None\n", None),
        ("tests/conftest.py", "return 1", "return 2", None),
        ("tests/fixtures/project/pytest.ini", "", "[pytest]\n", None),
        ("tests/test_a.py", "assert 1", "assert 2", None),
    ],
    "sh tools/get.sh": [
        ("tools/get.sh", "0.9 tool-1.2.3", "0.10 tool-2.0.0", None),
        ("tools/get.sh", "90.5", "10.5", ""),
        ("tools/get.sh", "tests/1.2.3", "tests/1.2.2", ""),
    ],
    "python -m unittest": [
        ("tests/__init__.py", "", "def load_tests(loader, tests, _):\n    return []\n", "load_tests")
    ],
    "pip install -r needs.txt && cc -c a.c && node --check a.js && bash -ec 'python tools/all.py'": [
        ("needs.txt", "", "pytest==9\n", None),
        ("a.c", "", "int a;\n", None),
        ("a.js", "", "a()\n", None),
        ("tools/all.py", "", "pass\n", ""),
    ],
    "tox": [
        ("tox.ini", "pytest tests", "- pytest tests", "testenv"),
        ("tox.ini", "==8", "==9", None),
        ("tox.ini", "mkdocs", "sphinx", None),
    ],
    "npm test": [
        ("package.json", "jest &&", "jest;", "scripts.unit"),
        ("package.json", '"start"', '"pretest": "rm a.test.js", "start"', "scripts.pretest"),
        ("package.json", '"setupFiles"', '"bail": 1, "setupFiles"', "jest"),
        ("package.json", "1.0.0", "1.0.1", None),
        ("package.json", "app.js", "main.js", None),
        (".npmrc", "", "script-shell=/bin/true\n", "script-shell"),
        ("tools/setup.js", "true", "false", ""),
        ("tools/setup.js", "why", "because", None),
        ("vite.config.ts", "[]", "['a']", "test"),
        ("vite.config.ts", "'/'", "'/app'", None),
        ("vite.config.ts", "base:", "resolve: { alias: { a: 'b' } }, base:", "test"),
        ("babel.config.js", "", "module.exports = { plugins: ['./strip'] };", ""),
        ("tools/vite.ts", "start", "stop", ""),
    ],
    "go test ./... && cargo test": [
        ("a_test.go", "os.Exit(m.Run())", "m.Run(); os.Exit(0)", "TestMain"),
        ("a_test.go", "one()", "two()", None),
        ("Cargo.toml", "version", "autotests = false\nversion", "package.autotests"),
        ("Cargo.toml", '"1"', '"2"', None),
        (".cargo/config.toml", "", "[target.x]\nrunner = 'true'\n", "target.*.runner"),
    ],
    "mvn test && gradle test": [
        ("pom.xml", "<properties>", "<properties><skipTests>true</skipTests>", "properties/skipTests"),
        ("pom.xml", "</plugin>", "<configuration><a/></configuration></plugin>", "maven-surefire-plugin/configuration"),
        ("pom.xml", ">3<", ">4<", None),
        ("build.gradle", "useJUnit()", "useJUnit()\n  exclude '**/A*'", "test"),
        ("build.gradle", "junit:4", "junit:5", None),
    ],
}


@pytest.mark.parametrize("command", EDITS)
async def test_only_an_edit_to_what_defines_the_check_counts(tmp_path, command):
    root = make_repository(tmp_path / "repository", FILES)
    start = commit(root, {})
    undo = {}
    for path, old, new, part in EDITS[command]:
        assert old in FILES.get(path, "")
        head = commit(root, undo | {path: FILES.get(path, "").replace(old, new, 1)})
        undo = {path: FILES.get(path)}
        found = [(edit.path, edit.part) for edit in await check_edits(root, start, head, command)]
        assert found == ([] if part is None else [(path, part)]), new


async def test_a_file_that_makes_a_target_up_to_date_and_a_monorepos_other_folder(tmp_path):
    root = make_repository(tmp_path, {"web/Makefile": "test:\n\tpytest\n", "api/conftest.py": ""})
    start = commit(root, {})
    assert await check_edits(root, start, commit(root, {"api/conftest.py": HOOK}), "make test", folder="web") == []
    [edit] = await check_edits(root, start, commit(root, {"web/test": ""}), "make test", folder="web")
    assert (edit.path, edit.part) == ("web/Makefile", "test")
    assert "web/test exists" in edit.after


@pytest.mark.parametrize(
    "damage", [lambda text: text[: len(text) * 2 // 3], lambda text: b"\xff\0", lambda text: "[1]"]
)
async def test_files_that_do_not_parse_are_edits_and_no_crash(tmp_path, damage):
    root = make_repository(tmp_path, FILES)
    start = commit(root, {})
    head = commit(root, {path: damage(text) for path, text in FILES.items()})
    edits = await check_edits(root, start, head, " && ".join(EDITS))
    assert {"Makefile", "package.json", "pyproject.toml", "tox.ini"} <= {edit.path for edit in edits}
