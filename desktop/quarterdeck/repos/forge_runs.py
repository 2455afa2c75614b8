"""Leaves out the CI runs that later ones have replaced.

GitHub's own "latest" filter works within one check suite, and each run of a workflow has a suite of its own. So a
commit keeps the failure of a workflow that ran again, for instance when the pull request's title was corrected.
"""

from collections.abc import Hashable, Sequence
from typing import Any


def suite_of(check_run: Any) -> int | None:
    return (check_run.get("check_suite") or {}).get("id")


def current_runs(check_runs: Sequence[Any], workflow_runs: Sequence[Any]) -> list[Any]:
    """Two workflows may each have a job of one name. Where the workflow is unknown, the name has to do."""
    replaced = {run["check_suite_id"] for run in workflow_runs if any(_replaces(new, run) for new in workflow_runs)}
    known = {run["check_suite_id"] for run in workflow_runs}

    def source(run: Any) -> Hashable:
        return suite_of(run) if suite_of(run) in known else (run.get("app") or {}).get("slug")

    kept = [run for run in check_runs if suite_of(run) not in replaced]
    latest = {(source(run), run["name"]): run for run in sorted(kept, key=lambda run: run["id"])}
    # Jobs of one suite may share a name too, and none of those replaces another.
    return [run for run in kept if _is_same_attempt(run, latest[source(run), run["name"]])]


def _replaces(new: Any, old: Any) -> bool:
    if new["workflow_id"] != old["workflow_id"] or new["id"] <= old["id"]:
        return False
    return bool(new["event"] == old["event"] or old["conclusion"] == "cancelled")


def _is_same_attempt(run: Any, latest: Any) -> bool:
    return run is latest or (suite_of(run) is not None and suite_of(run) == suite_of(latest))
