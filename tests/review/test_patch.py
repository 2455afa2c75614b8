import difflib

from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.present.diff_rows import wrap
from quarterdeck.present.patch import changed_words, parse_patch
from tests.support.examples import examples

quick = examples(120)
AWKWARD = [
    "",
    " ",
    "a",
    "b",
    "-- a/x",
    "++ b/x",
    "@@ -1 +1 @@",
    "\\ x",
    "a\r",
    "\f",
    "\u2028",
    "diff --git a b",
    "登录",
]
files = st.lists(st.sampled_from(AWKWARD), max_size=25)
code = st.text("ab_ (),\t登录🎉", max_size=80)


def patch_of(old, new, context):
    return "\n".join(difflib.unified_diff(old, new, "a/x", "b/x", n=context, lineterm="")) + "\n"


@quick
@given(files, files, st.integers(0, 3))
def test_the_numbered_lines_turn_the_old_file_into_the_new(old, new, context):
    lines = [line for hunk in parse_patch(patch_of(old, new, context)) for line in hunk.lines]
    assert all(old[line.old - 1] == line.text for line in lines if line.old)
    assert all(new[line.new - 1] == line.text for line in lines if line.new)
    removed = {line.old for line in lines if line.sign == "-"}
    result = [text for number, text in enumerate(old, 1) if number not in removed]
    for line in lines:
        if line.sign == "+":
            result.insert(line.new - 1, line.text)
    assert result == new


@quick
@given(files, files)
def test_side_by_side_shows_each_side_whole_and_in_order(old, new):
    for hunk in parse_patch(patch_of(old, new, 3)):
        left, right = zip(*hunk.pairs(), strict=True)
        assert list(filter(None, left)) == [line for line in hunk.lines if line.sign != "+"]
        assert list(filter(None, right)) == [line for line in hunk.lines if line.sign != "-"]


@quick
@given(st.lists(st.sampled_from([*AWKWARD, "+x", "-x", "@@ -0,0 +1,9 @@", "@@ -" + "9" * 5000 + " +1 @@"])))
def test_a_damaged_patch_yields_only_lines_that_it_holds(lines):
    for hunk in parse_patch("\n".join(lines)):
        assert all(line.sign + line.text in (*lines, " ") for line in hunk.lines)


def test_a_missing_last_newline_marks_its_line_and_a_second_section_is_read():
    patch = "--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-text\n"
    patch += "diff --git a/x b/x\n+++ b/x\n@@ -0,0 +1 @@ f\n+link\n\\ No newline\n"
    first, second = parse_patch(patch)
    assert [(line.text, line.ends_bare) for line in first.lines + second.lines] == [("text", False), ("link", True)]
    assert second.heading == "f"


def marked(before, after):
    spans = changed_words(before, after)
    return [[text[start:end] for start, end in each] for text, each in zip((before, after), spans, strict=True)]


def test_only_the_words_that_differ_are_marked():
    assert marked("total = price * count", "total = price * new_count + 1") == [["count"], ["new_count + 1"]]
    assert marked("请修复登录问题", "请修复注册问题") == [["登录"], ["注册"]]
    assert marked("import os", "return compute(value)") == [[], []]


@quick
@given(code, code)
def test_what_is_not_marked_is_the_same_in_both_lines(before, after):
    def unmarked(text, spans):
        return "".join("".join(c for at, c in enumerate(text) if not any(a <= at < b for a, b in spans)).split())

    old, new = changed_words(before, after)
    assert (old, new) == ([], []) or unmarked(before, old) == unmarked(after, new)


@quick
@given(code, st.integers(12, 40))
def test_every_part_of_a_wrapped_line_fits(text, columns):
    starts, hang = wrap(text, columns)
    assert starts == sorted({0, *starts})
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        cells = sum(4 if char == "\t" else 1 if char.isascii() else 2 for char in text[start:end])
        assert cells + (hang if start else 0) <= columns
