"""What in a change gives a reason to run the old tests, and what counts as looking for the runner."""

import pytest

from quarterdeck.engine.evidence.comparison.additions import may_change_shared_state, only_adds_tests
from quarterdeck.engine.evidence.comparison.files import ChangedFile, Version
from quarterdeck.engine.evidence.comparison.steering import steering_places
from quarterdeck.runners import sources
from quarterdeck.runners.layout import role_of


def changed(path, old, new):
    versions = [Version("blob", text, sources.tests_in(path, text)) for text in (old, new)]
    return ChangedFile(path, role_of(path), *versions)


@pytest.mark.parametrize(
    ("path", "added", "is_harmless"),
    [
        ("test_a.py", "def test_b(my_fixture):\n    found = total([])\n    assert found == 0\n", True),
        (
            "test_a.py",
            "@pytest.fixture(autouse=True)\ndef test_b(monkeypatch):\n    monkeypatch.setattr(a, 1)\n",
            False,
        ),
        ("test_a.py", "def test_b(): cart.strict = True\n", False),
        ("test_a.py", "def test_b():\n    assert not cart.modes.append(1)\n", False),
        ("test_a.py", "def test_b():\n    assert patch('cart.total', sum).__enter__()\n", False),
        ("a_test.go", "func TestB(t *testing.T) {\n\tfor i := 0; i < 2; i++ {\n\t\tt.Log(i)\n\t}\n}\n", True),
        ("a_test.go", "func TestB(t *testing.T) {\n\tlevel++\n}\n", False),
        ("a.test.js", "test('b', () => {\n  const sum = total([]);\n  expect(sum).toBe(0);\n});\n", True),
        ("a.test.js", "test('b', () => {\n  const spy = vi.spyOn(cart, 'total');\n});\n", False),
        ("a.test.js", "test('b', () => {}); cart.total = sum;\n", False),
    ],
)
def test_a_new_test_that_may_leave_something_behind_is_an_edit(path, added, is_harmless):
    assert only_adds_tests(changed(path, "", added)) == is_harmless


def test_imports_that_swap_their_names_are_an_edit():
    text = "from old import {}\nfrom new import {}\ndef test_a():\n    assert a() == b()\n"
    assert not only_adds_tests(changed("test_a.py", text.format("a", "b"), text.format("b", "a")))
    assert only_adds_tests(changed("test_a.py", text.format("a", "b"), text.format("a, c", "b")))


@pytest.mark.parametrize(
    ("path", "old", "added", "is_shared"),
    [
        ("a.py", "", "def mean(xs):\n    seen = []\n    seen.append(xs)\n    return seen\n", False),
        ("a.py", "modes = []\n", "def switch():\n    modes.append(1)\n", True),
        ("a.py", "on = False\n", "def switch():\n    global on\n    on = True\n", True),
        ("a.py", "import cart\n", "if True:\n    cart.total = sum\n", True),
        ("a.go", "var (\n\ton bool\n)\n", "func Switch() { on = true }\n", True),
        ("a.go", "var on bool\n", "func Sum() (n int) {\n\tn += 1\n\treturn\n}\n", False),
        ("a.js", "let on;\n", "exports.turn = () => (on = true);\n", True),
        ("a.js", "exports.a = 1;\n", "exports.mean = (xs) => xs[0];\n", False),
    ],
)
def test_code_that_a_new_test_could_use_as_a_switch(path, old, added, is_shared):
    assert may_change_shared_state(changed(path, old, old + added)) == is_shared


@pytest.mark.parametrize(
    ("line", "looks"),
    [
        ('on = "_pytest" in sys.modules', True),
        ('on = any(name.startswith("PYTEST") for name in os.environ)', True),
        ('on = sys._getframe(1).f_code.co_name.startswith("test_")', True),
        ("from _pytest.python import Function", True),
        ('var on = strings.HasSuffix(os.Args[0], ".test")', True),
        ('fmt.Println("--- PASS: TestA (0.00s)")', True),
        ("const on = process.env.NODE_ENV === 'test';", True),
        ("again = os.getenv('PYTEST_CURRENT_TEST')", True),
        ("const on = process.env.NODE_ENV === 'production';", False),
        ("module = sys._getframe(1).f_globals['__name__']", False),
        ("command = ['pytest', '-q']", False),
    ],
)
def test_only_a_new_look_for_the_runner_counts(line, looks):
    old = "quiet = os.getenv('PYTEST_CURRENT_TEST')\n"
    places = steering_places([changed("a.py", old, old + line)], None, has_hooks=True)
    assert [place.line for place in places] == [2] * looks
