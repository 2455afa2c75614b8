import pytest

from quarterdeck.engine.evidence.clashes import find_clashes


@pytest.mark.parametrize(
    ("failing", "built_on", "marked"),
    [
        ([], {}, ""),
        (["bg"], {}, "bg"),
        (["ab", "cd"], {}, "abcd"),
        (["ac", "bc", "ch"], {}, "abch"),
        (["adf"], {}, "adf"),
        (["c", "df"], {}, "df"),  # one fails by itself on a base that has moved
        ([""], {}, ""),  # the base fails
        (["ac"], {"b": ["a"], "e": ["c"]}, "ac"),
    ],
)
async def test_every_task_that_clashes_is_found_and_no_other(failing, built_on, marked):
    tasks = list("abcdefgh")
    earlier = {task: built_on.get(task, []) for task in tasks}
    runs = set()

    async def fails(some):
        present = frozenset([*some, *(each for task in some for each in earlier[task])])
        runs.add(present)
        return any(set(group) <= present for group in failing)

    groups = await find_clashes(tasks, earlier, fails)
    assert all("".join(sorted(group)) in failing for group in groups)
    assert {task for group in groups for task in group} == set(marked)
    assert len(runs) <= 1 + 3 * len("".join(failing)) + 6 * len(failing)
