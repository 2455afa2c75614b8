import pytest

from quarterdeck.api.methods.tasks import ApproveTasks
from tests.support.tasks import Crew, writes


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("auto_merge", [False, True])
async def test_ten_tasks_that_add_no_tests_take_at_most_eighteen_checks(deck, tmp_path, auto_merge, workers):
    crew = Crew(deck)
    runs = tmp_path / "runs"
    await deck.add_project(check=f"echo >> {runs}", auto_merge=auto_merge, max_workers=workers, max_unreviewed=20)
    tasks = [await crew.start(f"Work {number}", *writes({f"{number}.py": "x = 1\n"})) for number in range(10)]
    await deck.settle()
    await deck.call(ApproveTasks(project="shop", ready=True))
    await deck.settle()
    assert {(await crew.get(task)).state for task in tasks} == {"merged"}
    print(f"{len(runs.read_text())} checks")
    assert len(runs.read_text()) <= 18
