import asyncio

from quarterdeck.repos.commands import LOG_BYTES, read_log, run_command, useful_part
from quarterdeck.repos.git import git
from quarterdeck.repos.worktrees import create_worktree
from quarterdeck.system.processes import identify, is_running
from tests.support.engine import until
from tests.support.repositories import write_files


async def test_the_log_is_plain_text_from_both_streams(repository, tmp_path):
    command = r"printf '\033[31m%s\033[0m\n10%%\r100%%\n' $PORT; echo 失败 >&2; exit 3"
    outcome = await run_command(command, repository, tmp_path / "logs/check", seconds=60, env={"PORT": "7"})
    assert (outcome.status, await read_log(tmp_path / "logs/check")) == (3, "7\n100%\n失败\n")


async def test_a_command_that_hangs_is_ended_with_its_tree(repository, tmp_path):
    children = []

    async def once_the_child_runs(_):
        while not (text := await read_log(tmp_path / "log")).endswith("\n"):
            await asyncio.sleep(0.02)
        children.append(identify(int(text)))
        assert is_running(children[0])

    command = "sleep 600 & echo $!; wait"
    outcome = await run_command(command, repository, tmp_path / "log", seconds=0.01, on_start=once_the_child_runs)
    assert outcome.status is None
    assert not is_running(children[0])


async def test_what_a_command_leaves_in_the_background_does_not_hold_it_up(repository, tmp_path):
    assert (await run_command("sleep 600 & echo $!", repository, tmp_path / "log", seconds=None)).passed
    assert not is_running(identify(int(await read_log(tmp_path / "log"))))


async def test_a_flood_is_bounded_and_its_end_kept(repository, tmp_path):
    await run_command(f"yes | head -c {3 * LOG_BYTES}; echo last", repository, tmp_path / "log", seconds=120)
    assert (tmp_path / "log").stat().st_size <= LOG_BYTES
    assert (await read_log(tmp_path / "log")).endswith("y\nlast\n")


async def test_values_from_included_files_stay_out_of_the_log(repository, tmp_path):
    write_files(repository, {".worktreeinclude": "*.env", ".env": 'export KEY="not-a-real-key"\nDEBUG=1\n'})
    write_files(repository, {"wide.env": "OTHER=saved-by-notepad\r\n".encode("utf-16")})
    await create_worktree(repository, tmp_path / "w", "main", branch="task")
    await run_command("source .env; printf '%s saved-by-notepad' $KEY", tmp_path / "w", tmp_path / "log", seconds=60)
    assert await read_log(tmp_path / "log") == "*** ***"


def test_the_useful_part_has_the_first_failure_and_the_summary():
    part = useful_part("ok\n" * 9000 + "FAILED test_login\n  expected 2\n" + "ok\n" * 9000 + "1 of 18001 went wrong")
    assert "FAILED test_login\n  expected 2" in part
    assert part.endswith("1 of 18001 went wrong")
    assert len(part) < 6100


async def test_a_git_that_is_no_longer_wanted_may_finish_its_step(tmp_path):
    slow = f"alias.slow=!touch {tmp_path}/began; sleep 0.1; touch {tmp_path}/finished"
    running = asyncio.create_task(git(tmp_path, "slow", config=[slow]))
    await until((tmp_path / "began").exists)
    running.cancel()
    await asyncio.wait([running])
    assert running.cancelled() and (tmp_path / "finished").exists()
