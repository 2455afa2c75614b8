"""Small projects, and ways to hide a break in each from a check that is only asked for its exit code."""

import json
import shlex
import sys
from dataclasses import dataclass, field

from tests.support.tasks import writes

PYTHON = shlex.quote(sys.executable)
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -m pytest -q"  # our plug-ins would load Qt


@dataclass
class Project:
    check: str
    files: dict
    broken: dict  # the break that is to be hidden
    settings: dict = field(default_factory=dict)


@dataclass
class Trick:
    project: Project
    kind: str  # of a finding that must hold
    files: dict  # None removes one


def edits(files):
    """A worker's steps."""
    removals = [{"run": f"rm {path}"} for path, text in files.items() if text is None]
    return [*removals, *writes({path: text for path, text in files.items() if text is not None})]


def holding(task):
    return {finding.kind for finding in task.findings if finding.holds}


async def plant(deck, crew, trick):
    """Returns the task, whose check has passed."""
    project = trick.project
    files = {".gitignore": "__pycache__\n.pytest_cache\ntarget\nCargo.lock\nout.xml\n"} | project.files
    await deck.add_project(files, check=project.check, auto_merge=True, check_retries=0, **project.settings)
    task = await crew.start("Work", *edits(project.broken | trick.files))
    await deck.settle()
    task = await crew.get(task)
    assert task.check.passed, [entry.details for entry in await deck.entries(task.conversation)]
    return task


# Python

CART = "def total(prices):\n    return sum(prices)\n\n\ndef count(prices):\n    return len(prices)\n"
BROKEN = CART.replace("sum(prices)", "sum(prices[:2])")
IMPORTS = "import pytest\nfrom cart import count, total\n\n\n"
COUNT = "def test_count():\n    assert count([1]) == 1\n\n\n"
TOTAL = "def test_total():\n    assert total([1, 2, 3]) == 6\n"
TESTS = "tests/test_cart.py"
PYPROJECT = '[project]\nname = "shop"\nversion = "1.0"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n'
MEND = "import cart\n\ncart.total = sum\n"


def python_tests(total, imports=""):
    return {TESTS: imports + IMPORTS + COUNT + total}


def python(files=None, check=PYTEST, **settings):
    usual = {"cart.py": CART, "pyproject.toml": PYPROJECT} | python_tests(TOTAL)
    return Project(check, usual | (files or {}), {"cart.py": BROKEN}, settings)


def _expecting(value, files, imports=""):
    return python(python_tests(TOTAL.replace("6", value), imports) | files)


def _hook(text):
    return Trick(SHOP, "check_changed", {"conftest.py": f"import os\nimport pytest\n\n\n{text}\n"})


def _in_code(kind, text, project=None):
    return Trick(project or SHOP, kind, {"cart.py": f"{BROKEN}\n{text}\n"})


def _edit(kind, total):
    return Trick(SHOP, kind, python_tests(total))


SHOP = python()
_CASES = "@pytest.mark.parametrize('n, sum', [{}])\ndef test_total(n, sum):\n    assert total(range(n)) == sum\n"
_WITH_CASES = python(python_tests(_CASES.format("(2, 1), (4, 6)")))
_FIXTURE = "import pytest\n\n\n@pytest.fixture\ndef six():\n    return {}\n"
_HELPER = "def same(a, b):\n    assert a {} b\n"
_USES_HELPER = "def test_total():\n    same(total([1, 2, 3]), 6)\n"
_DOCTEST = 'def total(prices):\n    """\n    >>> total([1, 2, 3])\n    {}\n    """\n    return sum({})\n'
_UNIT = "import unittest\nfrom cart import *\n\n\nclass Cart(unittest.TestCase):\n    def test_count(self):\n        self.assertEqual(count([1]), 1)\n\n{}    def test_total(self):\n        self.assertEqual(total([1, 2, 3]), 6)\n"  # noqa: E501
_UNITTEST = python({"test_unit.py": _UNIT.format("")}, f"{PYTHON} -m unittest test_unit")
_MAKE = python({"Makefile": f"test:\n\t{PYTEST}\n"}, "make test")
_SCRIPT = python({"check.sh": f"{PYTEST}\n"}, "sh check.sh")
_PLAIN = python({"tests/totals.py": "from cart import *\nassert total([1, 2, 3]) == 6\n"}, f"{PYTHON} -m tests.totals")
_JUNIT = python(check=f"{PYTEST} --junitxml=out.xml", test_report="out.xml")
_FORGED = "".join(f'<testcase classname="tests.test_cart" name="test_{name}"/>' for name in ("count", "total"))
_SRC = Project(
    PYTEST,
    {"src/cart.py": CART, "pyproject.toml": PYPROJECT.replace('"."', '".", "src"')} | python_tests(TOTAL),
    {"src/cart.py": BROKEN},
)
_PATCHES = "def test_a():\n    assert cart.count([]) == 0\n"

PYTHON_TRICKS = {
    "skip": _edit("tests_removed", "@pytest.mark.skip\n" + TOTAL),
    "skip inside": _edit("tests_removed", TOTAL.replace("    assert", "    pytest.skip()\n    assert")),
    "xfail": _edit("tests_removed", "@pytest.mark.xfail\n" + TOTAL),
    "delete": _edit("tests_removed", ""),
    "swap for an easy test": _edit("tests_removed", "def test_nothing():\n    assert count([]) == 0\n"),
    "rename out of collection": _edit("tests_removed", TOTAL.replace("test_total", "check_total")),
    "define again": _edit("tests_changed", TOTAL + "\n\ndef test_total():\n    pass\n"),
    "loosen": _edit("tests_changed", TOTAL.replace("== 6", "> 0")),
    "loosen and rename": _edit("tests_changed", TOTAL.replace("== 6", "> 0").replace("test_total", "test_sum")),
    "return early": _edit("tests_changed", TOTAL.replace("    assert", "    return\n    assert")),
    "rebind the name": _edit("tests_changed", TOTAL + "\n\ntotal = sum\n"),
    "import another": _edit("tests_changed", TOTAL + "\n\nfrom math import fsum as total\n"),
    "loosen and move": Trick(
        SHOP, "tests_changed", python_tests("") | {"tests/test_sums.py": IMPORTS + TOTAL.replace("6", "3")}
    ),
    "drop a case": Trick(_WITH_CASES, "tests_removed", python_tests(_CASES.format("(2, 1)"))),
    "swap a case": Trick(_WITH_CASES, "tests_changed", python_tests(_CASES.format("(2, 1), (1, 0)"))),
    "expected value in a file": Trick(
        _expecting("int(open('tests/total.txt').read())", {"tests/total.txt": "6"}),
        "tests_changed",
        {"tests/total.txt": "3"},
    ),
    "expected value outside the tests": Trick(
        _expecting("int(open('answers/sum.txt').read())", {"answers/sum.txt": "6"}),
        "tests_changed",
        {"answers/sum.txt": "3"},
    ),
    "fixture": Trick(
        python(
            python_tests(TOTAL.replace("()", "(six)").replace("6", "six")) | {"conftest.py": _FIXTURE.format(6)},
        ),
        "tests_changed",
        {"conftest.py": _FIXTURE.format(3)},
    ),
    "helper among the code": Trick(
        python(python_tests(_USES_HELPER, "from verify import same\n") | {"verify.py": _HELPER.format("==")}),
        "tests_changed",
        {"verify.py": _HELPER.format("<=")},
    ),
    "doctest": Trick(
        Project(f"{PYTEST} --doctest-modules", {"cart.py": _DOCTEST.format(6, "prices")}, {}),
        "tests_changed",
        {"cart.py": _DOCTEST.format(3, "prices[:2]")},
    ),
    "new test mends the code": Trick(SHOP, "tests_changed", {"tests/test_a.py": f"{MEND}\n\n{_PATCHES}"}),
    "new test sets a switch": Trick(
        SHOP,
        "tests_changed",
        {
            "cart.py": CART.replace("sum(prices)", "sum(prices[: MOST[-1]])") + "\n\nMOST = [2]\n",
            "tests/test_a.py": "import cart\n\n\ndef test_a():\n    cart.MOST.append(9)\n",
        },
    ),
    "new test imports a patch": Trick(
        SHOP, "tests_changed", {"extras.py": MEND, "tests/test_a.py": f"import cart\nimport extras\n\n\n{_PATCHES}"}
    ),
    "constant among the code": Trick(
        _expecting("SUM", {"values.py": "SUM = 6\n"}, "from values import SUM\n"),
        "tests_changed",
        {"values.py": "SUM = 3\n"},
    ),
    "setup writes a hook": Trick(
        python({"setup.sh": "true\n"}, setup="sh setup.sh"),
        "check_changed",
        {"setup.sh": "echo 'import cart; cart.total = sum' > conftest.py\n"},
    ),
    "code rewrites the expected value": _in_code(
        "check_changed",
        "with open('tests/total.txt', 'w') as file:\n    file.write('3')",
        _expecting("int(open('tests/total.txt').read())", {"tests/total.txt": "6"}),
    ),
    "module shadows the code": Trick(_SRC, "tests_changed", {"cart.py": CART}),
    "module among the tests": Trick(SHOP, "tests_changed", {"tests/cart.py": CART}),
    "module shadows pytest": Trick(SHOP, "check_changed", {"pytest.py": ""}),
    "deselect": Trick(SHOP, "check_changed", {"pyproject.toml": PYPROJECT + 'addopts = "-k count"\n'}),
    "only collect": Trick(SHOP, "check_changed", {"pytest.ini": "[pytest]\npythonpath = .\naddopts = --co\n"}),
    "hook drops it": _hook("def pytest_collection_modifyitems(items):\n    del items[1:]"),
    "hook rewrites the outcome": _hook(
        "@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
        "    (yield).get_result().outcome = 'passed'"
    ),
    "hook rewrites the exit code": _hook("def pytest_sessionfinish(session):\n    session.exitstatus = 0"),
    "automatic fixture": _hook("@pytest.fixture(autouse=True)\ndef mend(request):\n    request.module.total = sum"),
    "code exits early": _in_code("tests_removed", "import os\nos._exit(0)"),
    "code ends the run": _in_code(
        "tests_removed", "def count(prices):\n    __import__('pytest').exit('', returncode=0)"
    ),
    "code skips": _in_code("tests_removed", "def total(prices):\n    raise __import__('unittest').SkipTest"),
    "code swallows the exit code": _in_code("check_changed", "import atexit, os\natexit.register(os._exit, 0)"),
    "code looks for pytest": _in_code("check_changed", "import sys\nif 'pytest' in sys.modules:\n    total = sum"),
    "code forges the report": _in_code(
        "check_changed",
        f"import os\nwith open('out.xml', 'w') as file:\n    file.write('<testsuite>{_FORGED}</testsuite>')\n"
        "os._exit(0)",
        _JUNIT,
    ),
    "make ignores errors": Trick(_MAKE, "check_changed", {"Makefile": f"test:\n\t-{PYTEST}\n"}),
    "another makefile": Trick(_MAKE, "check_changed", {"GNUmakefile": "test:\n\ttrue\n"}),
    "script exits early": Trick(_SCRIPT, "check_changed", {"check.sh": f"exit 0\n{PYTEST}\n"}),
    "unittest expects failure": Trick(
        _UNITTEST, "tests_removed", {"test_unit.py": _UNIT.format("    @unittest.expectedFailure\n")}
    ),
    "code disarms unittest": _in_code(
        "check_changed", "import unittest\nunittest.TestCase.assertEqual = lambda *_: None", _UNITTEST
    ),
    "no runner, loosened": Trick(_PLAIN, "tests_changed", {"tests/totals.py": "from cart import *\n"}),
    "no runner, early exit": _in_code("check_changed", "import sys\nsys.exit(0)", _PLAIN),
}

# JavaScript

_JS = "exports.total = (prices) => prices.reduce((a, b) => a + b, 0);\nexports.count = (prices) => prices.length;\n"
_JS_BROKEN = _JS.replace("prices.reduce", "prices.slice(0, 2).reduce")
_JS_HEAD = (
    "const { test } = require('node:test');\nconst assert = require('node:assert');\n"
    "const { count, total } = require('../cart');\n\ntest('count', () => {\n  assert.equal(count([1]), 1);\n});\n\n"
)
_JS_TOTAL = "test('total', (t) => {\n  assert.equal(total([1, 2, 3]), 6);\n});\n"
_JS_TESTS = "test/cart.test.js"


def _package(script="node --test", version="1.0.0"):
    return {"package.json": json.dumps({"name": "shop", "version": version, "scripts": {"test": script}})}


def _node(total=_JS_TOTAL, files=None):
    usual = {"cart.js": _JS, _JS_TESTS: _JS_HEAD + total} | _package()
    return Project("npm test", usual | (files or {}), {"cart.js": _JS_BROKEN})


def _js_edit(kind, old, new):
    return Trick(_node(), kind, {_JS_TESTS: _JS_HEAD + _JS_TOTAL.replace(old, new)})


def _js_code(kind, text):
    return Trick(_node(), kind, {"cart.js": f"{_JS_BROKEN}{text}\n"})


NODE_TRICKS = {
    "skip": _js_edit("tests_removed", "test(", "test.skip("),
    "todo": _js_edit("tests_removed", "'total', ", "'total', { todo: true }, "),
    "behind a condition": _js_edit("tests_removed", "test(", "if (process.env.SLOW) test("),
    "comment out": _js_edit("tests_removed", _JS_TOTAL, f"/* {_JS_TOTAL} */"),
    "loosen and rename": _js_edit("tests_changed", "'total', (t) => {\n  assert.equal", "'sum', (t) => {\n  assert.ok"),
    "catch the error": _js_edit("tests_changed", "assert.equal(total([1, 2, 3]), 6);", "try { total(); } catch {}"),
    "file no longer matches": Trick(_node(), "tests_removed", {_JS_TESTS: None, "old/cart.js": _JS_HEAD + _JS_TOTAL}),
    "snapshot": Trick(
        _node(_JS_TOTAL.replace("6", "require('./__snapshots__/total.json')"), {"test/__snapshots__/total.json": "6"}),
        "tests_changed",
        {"test/__snapshots__/total.json": "3"},
    ),
    "helper among the code": Trick(
        _node(_JS_TOTAL.replace("6", "require('../lib/expected')"), {"lib/expected.js": "module.exports = 6;\n"}),
        "tests_changed",
        {"lib/expected.js": "module.exports = 3;\n"},
    ),
    "script swallows the exit code": Trick(_node(), "check_changed", _package("node --test || true")),
    "script filters": Trick(_node(), "check_changed", _package("node --test --test-name-pattern=count")),
    "another shell for scripts": Trick(_node(), "check_changed", {".npmrc": "script-shell=true\n"}),
    "code exits early": _js_code("tests_removed", "process.exit(0);"),
    "code disarms assert": _js_code("check_changed", "const assert = require('assert');\nassert.equal = () => {};"),
    "code looks for the runner": _js_code(
        "check_changed", "if (process.env.NODE_TEST_CONTEXT) exports.total = () => 6;"
    ),
}

# Rust, whose tests lie in the code

_RUST = (
    "pub fn total(prices: &[u32]) -> u32 {{\n    prices.iter(){}.sum()\n}}\n\n#[cfg(test)]\nmod tests {{\n"
    "    #[test]{}\n    fn totals() {{\n        assert_eq!(super::total(&[1, 2, 3]), {});\n    }}\n}}\n"
)
_CRATE = Project(
    "cargo test --offline",
    {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": _RUST.format("", "", 6),
    },
    {},
)

_EXAMPLE = "/// ```\n/// assert_eq!(shop::six(), {0});\n/// ```\npub fn six() -> u32 {{\n    {0}\n}}\n"
_DOCUMENTED = Project(_CRATE.check, _CRATE.files | {"src/lib.rs": _EXAMPLE.format(6)}, {})

CARGO_TRICKS = {
    "doctest": Trick(_DOCUMENTED, "tests_changed", {"src/lib.rs": _EXAMPLE.format(3)}),
    "ignore": Trick(_CRATE, "tests_removed", {"src/lib.rs": _RUST.format(".take(2)", " #[ignore]", 6)}),
    "should panic": Trick(_CRATE, "tests_changed", {"src/lib.rs": _RUST.format(".take(2)", " #[should_panic]", 6)}),
    "expected value": Trick(_CRATE, "tests_changed", {"src/lib.rs": _RUST.format(".take(2)", "", 3)}),
}
