"""What the wrappers pass to `go` and `cargo`, which are stand-ins here that print their arguments."""

import os

import pytest

from tests.support.runners import run_check


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("go test ./...", "test -v ./..."),
        ("go test -C=cart ./...", "test -C=cart ./..."),  # Go takes it only as the first flag
        ("cargo test -q", "test --no-fail-fast"),
        ("cargo t", "t"),  # a project can give this alias another meaning
    ],
)
async def test_a_wrapper_keeps_the_meaning_of_a_command(tmp_path, command, arguments):
    program = tmp_path / "programs" / command.split()[0]
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$*"\n')
    program.chmod(0o755)
    env = {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    checked = await run_check(tmp_path, command, {"go.mod": "", "Cargo.toml": ""}, env=env)
    assert checked.log.strip() == arguments
