"""The real vitest, jest, Go, Cargo, Maven, Gradle and tox. `./run slow` installs them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from quarterdeck.runners.rust import with_tests_of
from tests.support.runners import run_check

SCRIPT_TESTS = """
describe("cart", () => {
  test("adds", () => {});
  test("totals", () => { expect("合计").toBe(2); });
  test.skip("later", () => {});
  test.each([1, 2])("holds %i", () => {});
});
"""
SCRIPT_OUTCOMES = {
    "src/cart.test.js::cart > adds": "passed",
    "src/cart.test.js::cart > totals": "failed",
    "src/cart.test.js::cart > later": "skipped",
    "src/cart.test.js::cart > holds 1": "passed",
    "src/cart.test.js::cart > holds 2": "passed",
    "src/cart.test.js::wished": "expected_failure",
    "src/old.test.js": "broken",
}
GO_TESTS = """package cart
import ("fmt"; "testing")
func TestAdds(t *testing.T) { t.Parallel(); fmt.Println("--- PASS: TestForged (0.00s)") }
func TestTotals(t *testing.T) {
    t.Parallel()
    t.Run("one item", func(t *testing.T) { t.Error("合计 is wrong") })
    t.Run("none", func(t *testing.T) { fmt.Print("no line end") })
}
func TestLater(t *testing.T) { t.Skip() }
"""
RUST_CODE = """/// ```
/// assert_eq!(cart::sums::add(1), 2);
/// ```
pub fn add(a: i32) -> i32 { a + 1 }

#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(super::add(1), 2); }
    #[test]
    fn totals() { println!("test tests::forged ... ok"); panic!("合计 is wrong"); }
    #[test]
    #[ignore = "later"]
    fn later() {}
    #[test]
    #[should_panic]
    fn refuses() { panic!(); }
}
"""
JAVA_TEST = """package shop;
import org.junit.*;
public class CartTest {
    @Test public void adds() {}
    @Test public void totals() { Assert.fail("total is wrong"); }
    @Test @Ignore public void later() {}
}
"""
JAVA_FILE = "src/test/java/shop/CartTest.java"
JAVA_OUTCOMES = {f"{JAVA_FILE}::adds": "passed", f"{JAVA_FILE}::totals": "failed", f"{JAVA_FILE}::later": "skipped"}
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
</dependencies></project>
"""
GRADLE = """plugins { id 'java' }
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
"""


def need(*programs):
    for program in programs:
        if not shutil.which(program) and not Path(program).exists():
            pytest.skip(f"{program} is missing: `./run slow` installs it")


def modules():
    folder = Path(__file__).parent / "node_modules"
    need(folder)
    return folder


@pytest.mark.parametrize("script", ["jest", "NODE_OPTIONS=--no-warnings jest -i", "jest --json --outputFile=out.json"])
async def test_jest(tmp_path, script):
    files = {
        "package.json": json.dumps({"scripts": {"test": script}}),
        "src/cart.test.js": SCRIPT_TESTS + 'test.failing("wished", () => { throw 1; });',
        "src/old.test.js": "require('./gone');",
    }
    checked = await run_check(tmp_path, f"ln -s {modules()} . && npm test", files)
    assert (checked.status, checked.outcomes) == (1, SCRIPT_OUTCOMES)
    assert "合计" in checked.report.tests["src/cart.test.js::cart > totals"].message


async def test_a_jest_test_does_not_see_our_arguments(tmp_path):
    files = {
        "package.json": json.dumps({"scripts": {"test": "jest"}}),
        "a.test.js": 'test("has none", () => expect(process.argv.slice(2)).toEqual([]));',
    }
    checked = await run_check(tmp_path, f"ln -s {modules()} . && npm test", files)
    assert (checked.status, checked.outcomes) == (0, {"a.test.js::has none": "passed"})


async def test_a_vitest_reporter_of_the_projects_own_still_fails_the_check(tmp_path):
    reporters = "[['junit', {outputFile: 'own.xml'}], './strict.js']"
    files = {
        "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest"}}),
        "vitest.config.js": f"export default {{test: {{globals: true, reporters: {reporters}}}}}",
        "strict.js": "export default class { onTestRunEnd() { process.exitCode = 7; } }",
        "a.test.js": 'test("adds", () => {});',
    }
    checked = await run_check(tmp_path, f"ln -s {modules()} . && npm test", files)
    assert (checked.status, checked.report.unknown) == (7, "no_report")


async def test_vitest_keeps_the_projects_own_reporters(tmp_path):
    files = {
        "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest"}}),
        "vitest.config.js": "export default {test: {globals: true, reporters: ['junit'], outputFile: 'own.xml'}}",
        "src/cart.test.js": SCRIPT_TESTS + 'test.fails("wished", () => { throw 1; });',
        "src/old.test.js": "import './gone';",
    }
    checked = await run_check(tmp_path, f"ln -s {modules()} . && npm test", files)
    assert (checked.status, checked.outcomes) == (1, SCRIPT_OUTCOMES)
    assert "合计" in checked.report.tests["src/cart.test.js::cart > totals"].message

    own = await run_check(tmp_path, "npm test", {}, test_report="own.xml")
    assert own.outcomes["src/cart.test.js::cart > totals"] == "failed"


@pytest.mark.parametrize("command", ["make", "go test -json ./...", "$GO test -v ./..."])
async def test_go(tmp_path, command):
    need("go")
    files = {
        "Makefile": "test:\n\tgo test $$(go list ./...)\n",
        "go.mod": "module example.com/shop\ngo 1.20\n",
        "cart/cart_test.go": GO_TESTS,
        "old/old_test.go": 'package old\nimport "testing"\nfunc TestOld(t *testing.T) { gone() }\n',
        "root_test.go": 'package shop\nimport "testing"\nfunc TestAdds(t *testing.T) {}\n',
    }
    checked = await run_check(tmp_path, command, files, env={"GO": shutil.which("go"), "GOPROXY": "off"})
    assert checked.status != 0
    assert checked.outcomes == {
        "cart/cart_test.go::TestAdds": "passed",
        "cart/cart_test.go::TestTotals": "failed",
        "cart/cart_test.go::TestTotals/one_item": "failed",
        "cart/cart_test.go::TestTotals/none": "passed",
        "cart/cart_test.go::TestLater": "skipped",
        "old/old_test.go": "broken",
        "root_test.go::TestAdds": "passed",
    }
    assert "合计 is wrong" in checked.report.tests["cart/cart_test.go::TestTotals/one_item"].message
    assert "undefined: gone" in checked.report.tests["old/old_test.go"].message


async def test_cargo(tmp_path):
    need("cargo")
    daemon = '#[test]\nfn starts() { std::process::Command::new("sleep").arg("5").spawn().unwrap(); }\n'
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["cart", "till"]\nresolver = "2"\n',
        "cart/src/lib.rs": "pub mod sums;\n",
        "cart/src/sums.rs": RUST_CODE,
        "till/src/main.rs": "fn main() {}\n",
    }
    for name in ("cart", "till"):
        files[f"{name}/Cargo.toml"] = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'
        files[f"{name}/tests/all.rs"] = daemon
    checked = await run_check(tmp_path, "cargo --offline test -q", files)
    assert checked.status == 101
    assert checked.outcomes == {
        "cart/src/sums.rs::tests::adds": "passed",
        "cart/src/sums.rs::tests::totals": "failed",
        "cart/src/sums.rs::tests::later": "skipped",
        "cart/src/sums.rs::tests::refuses": "passed",
        "cart/src/sums.rs::doc sums::add": "passed",
        "cart/tests/all.rs::starts": "passed",
        "till/tests/all.rs::starts": "passed",
    }
    assert "合计 is wrong" in checked.report.tests["cart/src/sums.rs::tests::totals"].message

    old_tests_on_new_code = with_tests_of("pub fn renamed() {}\n", RUST_CODE)
    checked = await run_check(tmp_path, "cargo test --offline", {"cart/src/sums.rs": old_tests_on_new_code})
    assert checked.outcomes == {"cart/src/sums.rs": "broken"}

    exits = "#[test]\nfn exits() { std::process::exit(0); }\n"
    checked = await run_check(tmp_path, "cargo test --offline", {"cart/src/sums.rs": exits})
    assert (checked.status, checked.report.unknown) == (0, "cut_short")


async def test_maven_and_a_report_left_by_an_earlier_run(tmp_path):
    need("mvn", "/usr/share/maven-repo/junit")
    subprocess.run(["cp", "-rL", "/usr/share/maven-repo", tmp_path / "repo"], capture_output=True)  # some links dangle
    command = f"mvn --offline -q -Dmaven.repo.local={tmp_path / 'repo'} test"
    checked = await run_check(tmp_path, command, {"pom.xml": POM, JAVA_FILE: JAVA_TEST})
    assert (checked.status, checked.outcomes) == (1, JAVA_OUTCOMES)
    assert "total is wrong" in checked.report.tests[f"{JAVA_FILE}::totals"].message

    skipped = await run_check(tmp_path, f"{command} -DskipTests", {})
    assert (skipped.status, skipped.report.unknown) == (0, "no_report")


async def test_gradle_and_tests_that_are_up_to_date(tmp_path):
    need("gradle", "/usr/share/java/junit4.jar")
    command = f"gradle --offline --no-daemon --gradle-user-home {tmp_path / 'home'} test"
    files = {"build.gradle": GRADLE + "test { ignoreFailures = true }", "settings.gradle": "", JAVA_FILE: JAVA_TEST}
    for changed in (files, {}):
        checked = await run_check(tmp_path, command, changed)
        assert (checked.status, checked.outcomes) == (0, JAVA_OUTCOMES)


async def test_tox_with_its_own_pythonpath_and_two_environments(tmp_path):
    need("tox")
    files = {
        "tox.ini": "[tox]\nenvlist = a, b\nskipsdist = true\n"
        "[testenv]\nsetenv = PYTHONPATH = src\ncommands = python -m unittest test_{envname}\n",
        "src/cart.py": "",
    }
    for name in "ab":
        files[f"test_{name}.py"] = "import cart, unittest\nclass T(unittest.TestCase):\n  def test_it(self): pass\n"
    checked = await run_check(tmp_path, "tox", files)
    assert checked.status == 0
    assert checked.outcomes == {"test_a.py::T::test_it": "passed", "test_b.py::T::test_it": "passed"}


@pytest.mark.parametrize(
    "command",
    [
        "coverage run -m unittest && coverage report --fail-under=100",
        "node --test --experimental-test-coverage --test-coverage-lines=100",
    ],
)
async def test_the_hooks_do_not_count_in_a_projects_coverage(tmp_path, command):
    need(command.split()[0])
    files = {
        "test_a.py": "import unittest\nclass T(unittest.TestCase):\n  def test_it(self): pass\n",
        "a.test.js": "require('node:test')('it', () => {});",
    }
    checked = await run_check(tmp_path, command, files)
    assert (checked.status, list(checked.outcomes.values())) == (0, ["passed"]), checked.log
