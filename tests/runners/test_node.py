"""The real `node --test`."""

import json

import pytest

from tests.support.runners import run_check

TESTS = """
const { describe, it, test } = require("node:test");
const assert = require("node:assert");
describe("cart", () => {
  it("adds", () => {});
  it("adds", () => {});
  it("totals", () => assert.equal(1, 2, "合计 <b>"));
  it.skip("later", () => {});
});
test("outer", async (t) => { await t.test("inner", () => {}); });
test("wished", { todo: true }, () => assert.fail());
"""


@pytest.mark.parametrize(
    "command", ["npm test --silent", "NODE_OPTIONS=--no-warnings node --test --test-reporter=dot test/*.js"]
)
async def test_node_reports_each_test_with_its_file(tmp_path, command):
    files = {
        "package.json": json.dumps({"scripts": {"test": "node --test"}}),
        "test/cart.js": TESTS,
        "test/old.js": "require('./gone');",
    }
    checked = await run_check(tmp_path, command, files)
    assert checked.status == 1
    assert checked.outcomes == {
        "test/cart.js::cart > adds": "passed",
        "test/cart.js::cart > adds #2": "passed",
        "test/cart.js::cart > totals": "failed",
        "test/cart.js::cart > later": "skipped",
        "test/cart.js::outer": "passed",
        "test/cart.js::outer > inner": "passed",
        "test/cart.js::wished": "expected_failure",
        "test/old.js": "broken",
    }
    assert "合计 <b>" in checked.report.tests["test/cart.js::cart > totals"].message
    assert "Cannot find module './gone'" in checked.report.tests["test/old.js"].message
    assert '"runner"' not in checked.log


@pytest.mark.parametrize(
    ("command", "passed"),
    [
        ("NODE_OPTIONS=${NODE_OPTIONS:---expose-gc} node --test", []),
        ("node --env-file=options.env --test", ["a.test.js::frees"]),
    ],
)
async def test_a_checks_own_default_for_node_options_still_holds(tmp_path, monkeypatch, command, passed):
    monkeypatch.delenv("NODE_OPTIONS", raising=False)
    files = {"options.env": "NODE_OPTIONS=--expose-gc\n", "a.test.js": "require('node:test')('frees', () => gc());"}
    checked = await run_check(tmp_path, command, files)
    assert (checked.status, checked.report.passed) == (0, passed)
