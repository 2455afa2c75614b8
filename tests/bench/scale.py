"""Many workers at once on one repository, among many projects, beside a tenth of both."""

from dataclasses import dataclass
from statistics import quantiles

from tests.bench.figures import Figure
from tests.bench.rig import PATIENCE, cpu_ms, elapsed_ms, pss_mb, until_quiet, wait_for
from tests.bench.texts import delegation

_WORKERS = 50
_PROJECTS = 20
_IN_PROPORTION = 12  # ten times the work, and a fifth for noise, as in the other rows that grow


@dataclass
class _Cost:
    seconds: float
    cpu_seconds: float
    memory: float
    stalls: list[float]


def _cost(rig, workers, projects):
    """Every project has a coordinator. No worker goes on until all are in their turn, and each is then checked."""
    site = rig.site().start()
    shop = site.add_project(max_workers=workers, check="true")["id"]
    site.say("Hello")
    for number in range(1, projects):
        site.say("Hello", site.add_project(f"other{number}")["id"])
    start, work = delegation(workers)
    arrived = site.folder / "arrived"
    arrived.mkdir()
    work["steps"][:0] = [{"write": f"{arrived}/${{unique}}"}, {"gate": "go"}]
    site.agent.script([start, work])
    memory = []

    def run_all():
        site.call("coordinator.say", project=shop, text="Delegate")
        wait_for(lambda: len(list(arrived.iterdir())) == workers, 0.1)
        memory.append(pss_mb(site.pid))
        site.agent.open_gate("go")
        site.call("project.wait", project=shop, timeout=PATIENCE)
        memory.append(pss_mb(site.pid))

    with site.window() as window:
        window.ask("open", shop, site.chat())  # from elsewhere, so that the next one paints
        window.ask("open", shop, "")
        until_quiet(site.pid, window.pid)
        window.ask("watch_stalls")
        cpu_before = cpu_ms(site.pid)
        spent = elapsed_ms(run_all)
        cost = _Cost(spent / 1000, (cpu_ms(site.pid) - cpu_before) / 1000, max(memory), window.ask("stalls"))
    assert [task["state"] for task in site.call("task.list", project=shop)] == ["finished"] * workers
    site.stop()
    return cost


def measure_scale(rig):
    whole = []
    tenth = []
    for _ in range(rig.rounds(3)):
        tenth.append(_cost(rig, _WORKERS // 10, _PROJECTS // 10))
        whole.append(_cost(rig, _WORKERS, _PROJECTS))
    for what, unit, field in (
        ("50 workers at once and 20 projects: until all have finished", "s", "seconds"),
        ("… the engine's CPU", "s", "cpu_seconds"),
        ("… the engine's memory", "MB", "memory"),
    ):
        samples, floor = ([getattr(cost, field) for cost in side] for side in (whole, tenth))
        yield Figure(what, unit, samples, "a tenth", floor, at_most=_IN_PROPORTION)
    waits = [quantiles(cost.stalls, n=100)[-1] for cost in whole]
    yield Figure("… the window's wait between events, p99", "ms", waits, under=100)
    yield Figure("… its longest", "ms", [max(cost.stalls) for cost in whole])
