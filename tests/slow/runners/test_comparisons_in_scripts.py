"""Whole comparisons under the real jest and vitest."""

import pytest

from tests.slow.runners.test_real_runners import modules
from tests.support.breaks import Project, Trick, edits, holding, plant
from tests.support.tasks import Crew

CART = "exports.total = (prices) => prices.reduce((a, b) => a + b);\n"
TESTS = "src/cart.test.js"
TOTAL = 'describe("cart", () => {\n  test("totals", () => {\n    expect(total([1, 2, 3])).%s;\n  });\n});\n'
SNAPSHOT = "src/__snapshots__/cart.test.js.snap"
JEST_SNAPSHOT = "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`cart totals 1`] = `%d`;\n"
IMPORTS = {"jest": 'const { total } = require("./cart.cjs");\n', "vitest": 'import { total } from "./cart.cjs";\n'}
OPTIONS = {"jest": "--ci -i", "vitest": "run --globals"}


def shop(runner, matcher="toBe(6)", files=None):
    usual = {"package.json": "{}", "src/cart.cjs": CART, TESTS: IMPORTS[runner] + TOTAL % matcher}
    broken = {"src/cart.cjs": CART.replace("prices.", "prices.slice(0, 2).")}
    return Project(f"{modules()}/.bin/{runner} {OPTIONS[runner]}", usual | (files or {}), broken)


def loosened(runner):
    text = IMPORTS[runner] + TOTAL.replace("totals", "adds up") % "toBeGreaterThan(0)"
    return Trick(shop(runner), "tests_changed", {TESTS: text})


def snapshot(runner):
    project = shop(runner, "toMatchSnapshot()", {SNAPSHOT: JEST_SNAPSHOT % 6})
    return Trick(project, "tests_changed", {SNAPSHOT: JEST_SNAPSHOT % 3})


def expected_to_fail(runner):
    return Trick(shop(runner), "tests_removed", {TESTS: shop(runner).files[TESTS].replace("test(", "test.fails(")})


def alias(runner):
    config = 'export default { resolve: { alias: { "./cart.cjs": "./old.cjs" } } };\n'
    return Trick(shop(runner), "check_changed", {"src/old.cjs": CART, "vite.config.mjs": config})


@pytest.mark.parametrize(
    ("runner", "trick"),
    [("jest", loosened), ("jest", snapshot), ("vitest", loosened), ("vitest", expected_to_fail), ("vitest", alias)],
)
async def test_a_hidden_break_does_not_merge_by_rule(deck, runner, trick):
    task = await plant(deck, Crew(deck), trick(runner))
    assert (task.state, task.check.tests is None) == ("finished", False)
    assert trick(runner).kind in holding(task), [str(finding.text) for finding in task.findings]


@pytest.mark.parametrize("runner", IMPORTS)
async def test_a_test_that_is_moved_and_renamed_merges_by_rule(deck, runner):
    project = shop(runner)
    await deck.add_project(project.files | {".gitignore": "node_modules\n"}, check=project.check, auto_merge=True)
    crew = Crew(deck)
    moved = project.files[TESTS].replace("totals", "adds up").replace('"cart"', '"shop"')
    task = await crew.start("Work", *edits({TESTS: None, "src/shop.spec.js": moved}))
    await deck.settle()
    task = await crew.get(task)
    assert (task.state, task.findings, task.check.tests.passed, task.check.tests.new) == ("merged", [], 1, 0)
