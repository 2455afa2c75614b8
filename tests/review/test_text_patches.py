"""The one diff behind permission requests and the edits in a transcript."""

import random

import pytest

from quarterdeck.present.patch import parse_patch
from quarterdeck.text.patches import hunk_lines

NUMBERED = [f"line {number}" for number in range(5000)]


def changes(old, new):
    """The added and removed lines, once it is seen that they turn `old` into `new`."""
    patch = "\n".join(hunk_lines("".join(f"{line}\n" for line in old), "".join(f"{line}\n" for line in new)))
    lines = [line for hunk in parse_patch(patch) for line in hunk.lines]
    assert all(old[line.old - 1] == line.text for line in lines if line.old)
    removed = {line.old for line in lines if line.sign == "-"}
    result = [text for number, text in enumerate(old, 1) if number not in removed]
    for line in lines:
        if line.sign == "+":
            result.insert(line.new - 1, line.text)
    assert result == new
    return [line.sign + line.text for line in lines if line.sign != " "]


def test_a_very_large_edit_shows_its_moved_and_repeated_lines():
    new = [line + "!" * (number % 2) for number, line in enumerate(NUMBERED)]
    new.append(new.pop(10))
    new.insert(100, "line 4000")
    assert {"-line 10", "+line 10", "+line 4000"} <= set(changes(NUMBERED, new))


@pytest.mark.parametrize("middle", [NUMBERED, ["same"] * 5000])
def test_two_changes_far_apart_are_not_buried_in_the_lines_between(middle):
    assert changes(["a", *middle, "y"], ["b", *middle, "z"]) == ["-a", "+b", "-y", "+z"]


@pytest.mark.parametrize("size", [0, 1, 8, 900])
def test_any_edit_is_shown_whole(size):
    chance = random.Random(size)
    for kinds in (2, 30, 5000):
        old = [str(chance.randrange(kinds)) for _ in range(size)]
        assert changes(old, old) == []
        changes(old, chance.sample(old, size))
        changes(old, [line for line in old if chance.random() < 0.9] + ["new"])
