import pytest

from quarterdeck.repos.merges import Change
from quarterdeck.repos.resolutions import compare_candidates
from tests.support.repositories import commit, run_git

BETWEEN = "".join(f"line {number}\n" for number in range(8))


def text(first, second, *, top="top\n", between=BETWEEN, end="end\n"):
    return f"{top}{first}{between}{second}{end}"


def commit_on(repository, parent, files):
    run_git(repository, "checkout", "--detach", parent)
    commit(repository, files)
    return run_git(repository, "rev-parse", "HEAD")


async def test_only_what_lies_between_the_markers_may_differ(repository):
    start = commit_on(repository, "main", {"f": text("1\n", "2\n")})
    approved = commit_on(repository, start, {"f": text("task 1\n", "task 2\n"), "new": "new\n"})
    tip = commit_on(repository, start, {"f": text("base 1\n", "base 2\n")})
    cases = [
        ({"f": text("both\n1\n", "")}, []),
        ({"f": text("1\n", "2\n", top="TOP\n")}, ["f"]),
        ({"f": text("1\n", "2\n", between=BETWEEN.replace("line 4\n", "line 4\nextra\n"))}, ["f"]),
        ({"f": text("1\n# ", "2\n")}, ["f"]),
        ({"f": text("1\n", "2\n# ")}, ["f"]),
        ({"f": text("1\n", "2\n", end="end\nextra\n")}, ["f"]),
        ({"f": None}, ["f"]),
        ({"f": text("1\n", "2\n"), "new": "other\n", "a.txt": None}, ["a.txt", "new"]),
    ]
    for files, changed in cases:
        head = commit_on(repository, tip, {"new": "new\n"} | files)
        comparison = await compare_candidates(repository, Change(start, approved), Change(tip, head))
        assert (comparison.resolved, comparison.changed) == (["f"], changed), files


@pytest.mark.parametrize(("kept", "changed"), [(None, []), ("edited\n", []), ("third\n", ["a.txt"])])
async def test_a_conflict_without_markers_is_resolved_only_by_taking_a_side(repository, kept, changed):
    approved = commit_on(repository, "main", {"a.txt": "edited\n", "new": ""})
    tip = commit_on(repository, "main", {"a.txt": None})
    head = commit_on(repository, tip, {"new": ""} | ({"a.txt": kept} if kept else {}))
    assert (await compare_candidates(repository, Change("main", approved), Change(tip, head))).changed == changed
