from quarterdeck.domain.checked_tests import EditedTest
from quarterdeck.domain.diffs import ChangedFile, Diff
from quarterdeck.domain.finding_kinds import tests_removed_finding as removed_finding
from quarterdeck.domain.findings import Place
from quarterdeck.present.changed_file import ShownFile
from quarterdeck.present.diff_marks import marks_by_path
from quarterdeck.present.diff_rows import DiffRows

PATCH = """@@ -1,7 +1,4 @@
 def test_a():
     assert one
-    assert two
 def test_b():
     assert three
-def test_c():
-    assert four
"""
EDITED = "Existing test, edited: test_a"
GONE = "A test is gone: test_c"


def rows(*, state="finished", split=False):
    finding = removed_finding("gone", ["old.py::test_c"], "head", [Place(path="old.py", line=6, side="old")])
    file = ChangedFile(path="new.py", old_path="old.py", change="renamed", patch=PATCH)
    edited = EditedTest(name="test_a", path="new.py", line=1, last_line=2)
    diff = Diff(base="start", commit="head", files=[file], edited_tests=[edited])
    shown = ShownFile(file)
    shown.marks = marks_by_path({"state": state, "findings": [finding.model_dump()]}, diff)["new.py"]
    kept = [row for row in DiffRows([shown], [], split).rows if row.kind in ("line", "mark")]
    return [row.text or row.line("new").text.strip() for row in kept]


def test_a_mark_stands_under_the_line_concerned_even_one_that_was_removed():
    for texts in (rows(), rows(split=True)):
        assert texts[texts.index(EDITED) - 1] == "assert two"
        assert texts[texts.index(GONE) - 1] == "def test_c():"


def test_marks_go_to_the_top_of_the_file_while_its_lines_may_be_moving():
    assert rows(state="working")[:2] == [GONE, EDITED]
