import asyncio
import dataclasses
import os
import shlex
import signal
from asyncio.subprocess import PIPE

import psutil

from quarterdeck.system.processes import ProcessId, end_tree, identify, is_running, spawn
from tests.support.agent_host import until

STUBBORN = "trap '' TERM; sleep 600 >/dev/null & echo $!"


async def start(script):
    """A shell that prints the id of a descendant."""
    process, identity = await spawn(["sh", "-c", script], stdout=PIPE)
    return process, identity, identify(int(await process.stdout.readline()))


async def test_an_orphan_that_ignores_sigterm_ends_with_the_agent(bench):
    await bench.play({"grandchild": True})
    orphan = identify(int(bench.agent.results("grandchild")[0]))
    agent = bench.connections[0].process
    assert os.getsid(orphan.pid) != agent.pid != psutil.Process(orphan.pid).ppid()

    # As a later engine would, knowing only what was stored.
    await end_tree(ProcessId(*dataclasses.astuple(agent)), grace=0.05)
    assert not is_running(orphan)
    assert not is_running(agent)


async def test_a_crash_is_noticed_and_cleaned_up_while_a_grandchild_holds_the_pipes(bench):
    error = await bench.error(bench.play({"grandchild": True}, {"crash": "boom"}))
    assert error.code == "AGENT_CRASHED"
    assert not is_running(identify(int(bench.agent.results("grandchild")[0])))


async def test_an_orphan_that_dropped_its_environment_is_found_by_its_session():
    process, identity, orphan = await start(f"env -i /bin/sh -c {shlex.quote(STUBBORN)}; sleep 600")
    await end_tree(identity, grace=0.05)
    await process.communicate()
    assert not is_running(orphan)


async def test_the_tree_ends_even_when_its_root_is_long_gone():
    process, identity, orphan = await start(STUBBORN)
    await process.communicate()
    assert is_running(orphan)
    await end_tree(identity, grace=0.05)
    assert not is_running(orphan)


async def test_a_process_that_reuses_the_id_is_left_alone():
    process, identity, child = await start("sleep 600 & echo $!; wait")
    earlier = ProcessId(identity.pid, identity.started - 1, "ANOTHER")
    assert not is_running(earlier)
    await end_tree(earlier, grace=0)
    assert is_running(identity)
    assert is_running(child)
    await end_tree(identity)
    await process.communicate()
    assert process.returncode in (-signal.SIGTERM, 0)


async def test_closing_one_agent_leaves_its_sibling_and_can_be_repeated(bench):
    first, second = await bench.start(), await bench.start()
    await asyncio.gather(first.close(), first.close())
    await first.close()
    assert (is_running(first.process), is_running(second.process)) == (False, True)
    assert bench.host.exits == []


async def test_an_idle_agent_that_is_killed_is_reported(bench):
    connection = await bench.start()
    os.kill(connection.process.pid, signal.SIGKILL)
    await until(lambda: bench.host.exits)
    assert not connection.alive
    assert (await bench.error(connection.new_session(bench.spec()))).code == "AGENT_CRASHED"
