"""The pieces that each language is made of. Joined at random, they reach far more of a reader than noise does."""

from hypothesis import strategies as st

_ANYWHERE = ("\n", "\n", " ", "\t", "\r\n", "\x0c", "\0", "中", "²", "\u2028", "\\", "'", '"', "a", "1")
_BRACKETS = ("(", ")", "{", "}", "[", "]", ",", ";", ":", "=", ".")

PYTHON = (
    *("def test_a():\n", "class TestA:\n", "    pass\n", "    def test_b(self): assert 1\n", "@pytest.mark.skip\n"),
    *('    """>>> 1\n    1"""\n', '"""中"""', "# note\n", "x: int = 1\n", "collect_ignore = [x]\n", "import a\n"),
    *("def pytest_collection_modifyitems(items):\n", "async ", "lambda: ", "if x:\n", *_BRACKETS),
)
SCRIPT = (
    *("test(", "it.each", "describe(", "it.skip(", "'name'", "`a${", "`", "() => {", "})", "//", "/*", "*/", "/a/"),
    *("test:", "include", "export default ", "<a>", *_BRACKETS),
)
RUST = (
    *("#[test]\n", "#[cfg(test)]\n", "#![", "#[", "mod tests {", "mod a;", "fn a() {", "fn ", "mod ", "use a::b;"),
    *("/// ```\n", "/// a\n", "//! a\n", "impl A {", 'r#"', "'a", "//", "/*", "*/", "pub ", *_BRACKETS),
)
GO = ("func TestA(t *testing.T) {", "func ", "TestB", "t.Run(", "t.Skip()", "`", "//", "/*", *_BRACKETS)
JVM = ("@Test ", "@Disabled ", "@", "class A {", "class ", "void a() {", "fun `a b`() {", "fun ", "test {", *_BRACKETS)
SETTINGS = (
    *("[test]\n", "[a.b]\n", "test = 1\n", "test", "  more\n", "key\n", "#", '{"test":', "null", "1e999", "1979-05-27"),
    *("<project>", "</project>", "<test>", "</test>", "<?xml version='1.0' encoding='x'?>", "&a;", *_BRACKETS),
)
MAKE = (
    *("test: a\n", "a: test\n", "\tpytest $(A)\n", "A = $(A) $(B)\n", "B += $(A)$(A)\n", "$(", "$(call A,", "%"),
    *("ifdef A\n", "else\n", "endif\n", "define A\n", "endef\n", "include ", "export ", "#", "\\\n", *_BRACKETS),
)
SHELL = (
    *("cd ", "rm -rf ", "cp ", "mv ", "tee ", "sed -i ", "git ", "-C ", "commit", "bash -c ", "python ", "env ", "-t "),
    *("a=b ", "$a", "${a}", "$(", "`", "~", "/", "..", ">", ">>", "2>&1", "<<EOF\n", "\nEOF\n", "|", "&&", "-", "*"),
    *("| head", "| grep ", " -n ", "make ", "npm run ", "tox -e ", "./run ", "pip install ", "-r ", *_BRACKETS),
)
PROSE = (
    *("```commit\n", "```\n", "~~~", "`", "*", "**", "_", "- ", "1. ", "> ", "# ", "|", "---\n", "<", ">", "&", "!"),
    *("<!channel>", "https://a.test/", "src/a.py", ":12", "/", "T1: ", "&#60;", *_BRACKETS),
)
TERMINAL = ("\x1b[", "\x1b]", "\x1b", "\x07", "m", "K", "0", "31", "38;5;", "38;2;", "999", ";", ":", "\r", "\b")
GO_LOG = (
    *("=== RUN   TestA\n", "=== RUN   TestA/b\n", "=== PAUSE TestA\n", "=== CONT  \n", "--- PASS: TestA (0.0s)\n"),
    *("    --- FAIL: TestA/b (0.0s)\n", "ok  \tshop/a\n", "FAIL\tshop [build failed]\n", "FAIL\t/\n", "# shop\n"),
    *("panic: a\n", '{"Action":"output","Package":"shop","Output":', "}\n", "null"),
)
CARGO_LOG = (
    *("     Running unittests src/lib.rs (target/debug/deps/shop-1a)\n", "     Running /a.rs (b-1)\n", "ok\n"),
    *("   Doc-tests shop\n", "running 1 test\n", "running 0 tests\n", "test a::b ... ", "FAILED\n", "failures:\n"),
    *("test src/lib.rs - a (line 1) ... ok\n", "---- a::b stdout ----\n", "error: a\n --> /src/lib.rs:1:1\n"),
    *("test result: ok. 1 passed; 0 failed; 0 ignored\n", "\nerror: could not compile"),
)
JUNIT = (
    *("<testsuite>", "</testsuite>", "<testsuite errors='²'>", "<testcase name='a'>", "</testcase>", "<skipped/>"),
    *("<testcase classname='/.a' file='../a'/>", "<testcase classname='src.lib'/>", "<failure>", "</failure>"),
    *("<![CDATA[", "]]>", "<!ENTITY", "&a;", "<?xml version='1.0' encoding='x'?>", "\x1b[0m"),
)

_LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4)


def made_of(pieces):
    return st.lists(st.sampled_from(pieces) | st.sampled_from(pieces + _ANYWHERE), max_size=25).map("".join)


def json_with(*words):
    """Any JSON value whose keys, and some of whose strings, are these."""
    known = st.sampled_from(words)
    return st.recursive(
        known | _LEAVES,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(known, inner, max_size=5),
        max_leaves=10,
    )
