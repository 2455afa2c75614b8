"""Which files are tests, and where in them the tests are."""

import pytest

from quarterdeck.runners.layout import role_of
from quarterdeck.runners.rust import split_tests, with_tests_of
from quarterdeck.runners.sources import tests_in as written_in

ROLES = {
    "test": "tests/test_a.py a_test.go src/a.spec.tsx test/cart.js crate/tests/all.rs src/test/java/a/CartTest.java",
    "test_data": "conftest.py tests/helpers.py tests/expected.json p/testdata/a.go src/__snapshots__/a.snap "
    "tests/common/mod.rs src/test/resources/a.txt test/fixtures/a.js",
    "code": "src/latest.py src/testing/tools.py test/server.go src/lib.rs src/main/java/test/Contest.java",
    "other": "README.md package.json",
}
RUST = """//! Sums.
#![allow(unused)]
pub fn add<'a>(a: i32) -> i32 { a + 1 } // '}'

#[cfg(not(test))]
fn real() {}

mod inner {
    const BRACE: char = '{';
    /// Tries it.
    #[test]
    fn direct() { assert_eq!("}", r#"}"#); }
}

#[cfg(test)]
mod tests {
    use super::*;
    #[tokio::test]
    #[should_panic(expected = "a]")]
    async fn adds() { assert_eq!(add(1), 2); }
}
"""
SOURCES = {
    "test_a.py": (
        "class TestCart:\n    @mark\n    def test_adds(self):\n        assert f(1)\n",
        "TestCart::test_adds",
        2,
        4,
    ),
    "a.test.ts": (
        "describe('cart', () => {\n it.each([2])('adds', () => {\n f(1, /[)]/, `}`)\n })\n})",
        "cart > adds",
        2,
        4,
    ),
    "a_test.go": ('package a\nfunc Test_adds(t *testing.T) {\n\tf(1, "}")\n}\n', "Test_adds", 2, 4),
    "a.rs": ("mod tests {\n#[test]\nfn adds() {\nf(1) }\n}", "tests::adds", 2, 4),
    "ATest.java": ("class ATest { class In {\n@Test @Timeout(5)\nvoid adds() {\nf(1); }\n} }", "In::adds", 2, 4),
}


@pytest.mark.parametrize("role", ROLES)
def test_a_files_role_follows_its_ecosystem(role):
    assert {path: role_of(path) for path in ROLES[role].split()} == dict.fromkeys(ROLES[role].split(), role)


def test_a_report_finds_tests_with_other_names_but_makes_no_test_of_a_module_with_doctests():
    reported = {"src/check_cart.py", "src/cart.py"}
    assert [role_of(path, reported) for path in sorted(reported)] == ["code", "test"]


@pytest.mark.parametrize("path", SOURCES)
def test_a_test_keeps_its_digest_when_renamed_and_loses_it_when_edited(path):
    text, *expected = SOURCES[path]
    [test] = written_in(path, text)
    assert [test.name, test.line, test.last_line] == expected
    assert test.gave(f"{test.name}[1]")
    assert not test.gave(f"{test.name}_more")
    assert written_in(path, text.replace("adds", "sums").replace("f(1", "f( 1"))[0].digest == test.digest
    assert written_in(path, text.replace("f(1", "f(2"))[0].digest != test.digest
    for length in range(len(text)):
        assert len(written_in(path, text[:length])) <= 1


def test_rusts_tests_are_taken_from_one_version_and_its_code_from_another():
    assert [test.name for test in written_in("a.rs", RUST)] == ["inner::direct", "tests::adds"]
    edited = RUST.replace("a + 1", "a + 5").replace("add(1), 2", "add(1), 6").replace("direct", "other")
    mixed = with_tests_of(edited, RUST)
    assert split_tests(mixed) == (split_tests(edited)[0], split_tests(RUST)[1])
    assert "fn real" in split_tests(mixed)[0]
    assert "Tries it" not in with_tests_of(RUST, "")
    assert written_in("a.rs", with_tests_of(RUST, "")) == []


def test_a_title_that_is_worked_out_fits_all_that_it_may_become():
    text = "describe('url', () => { test(`is ${a}`, () => {}); it.each(rows)('[%s] holds', f) }); test(word)"
    made, each = written_in("a.test.js", text)
    assert (made.name, each.name) == ("url > …", "url > […] holds")
    assert [each.gave(name) for name in ("url > [1] holds", "url > 1 holds")] == [True, False]
