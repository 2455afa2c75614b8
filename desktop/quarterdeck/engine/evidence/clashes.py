"""Finds, in few runs, which tasks make a check fail together."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

Fails = Callable[[Sequence[str]], Awaitable[bool]]


async def find_clashes(tasks: Sequence[str], built_on: Mapping[str, Sequence[str]], fails: Fails) -> list[list[str]]:
    """Groups that fail, and pass without any one of their tasks. `tasks` have predecessors first.

    Every task that clashes is in a group, though not every pair is tried. A task that fails alone is in none.
    """
    groups: list[list[str]] = []
    rest = list(tasks)
    suspects: list[list[str]] = [[]]  # each is tried with all that are left
    for suspect in suspects:
        while others := [task for task in rest if not any(task in built_on[each] for each in suspect)]:
            if len(suspect) + len(others) < 2 or not await fails([*suspect, *others]):
                break
            if not suspect and await fails([]):
                return []
            group = await _fewest_that_fail(suspect, others, fails)
            if group == suspect:
                break
            fresh = [task for task in group if task in rest]
            if len(group) > 1:
                groups.append(group)
                suspects += [[task] for task in fresh]
            rest = [task for task in rest if task not in fresh and not any(each in built_on[task] for each in fresh)]
    return groups


async def _fewest_that_fail(given: list[str], candidates: list[str], fails: Fails) -> list[str]:
    """`given` and all the `candidates` fail. Each round bisects to the last candidate that this needs."""
    needed = list(given)
    while candidates and not (needed and await fails(needed)):
        passing = 0
        failing = len(candidates)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if await fails([*needed, *candidates[:middle]]):
                failing = middle
            else:
                passing = middle
        needed.append(candidates[passing])
        candidates = candidates[:passing]
    return needed
