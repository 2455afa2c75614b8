"""Which of Pi's calls run with no question."""

import pytest

from quarterdeck.adapters.pi.tools import describe, is_free, mcp_servers


@pytest.mark.parametrize(
    ("tool", "path", "free_under"),
    [
        ("read", "@notes.md", ["read_only", "ask", "edit", "trust"]),
        ("ls", None, ["read_only", "ask", "edit", "trust"]),
        ("write", "new/notes.md", ["edit", "trust"]),
        ("read", "~/secret", ["trust"]),
        ("read", "@~/secret", ["trust"]),
        ("grep", "file:///etc", ["trust"]),
        ("write", "../beside", ["trust"]),
        ("edit", "link/notes.md", ["trust"]),
        ("write", ".GIT/hooks/pre-commit", ["trust"]),
        ("bash", "notes.md", ["trust"]),
        ("from_an_extension", "notes.md", ["trust"]),
    ],
)
def test_only_reading_and_editing_inside_the_folder_can_be_free(tool, path, free_under, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "link").symlink_to(tmp_path)
    call = describe("1", tool, {"path": path}, str(folder))
    assert [each for each in ("read_only", "ask", "edit", "trust") if is_free(call, each, str(folder))] == free_under


def test_a_server_of_the_persons_cannot_pass_for_the_clients():
    (name,) = mcp_servers([{"name": "quarterdeck", "url": "http://127.0.0.1/"}])
    assert describe("1", f"mcp__{name}__say", {}, "/")["name"] == "mcp__quarterdeck__say"
    assert "name" not in describe("1", "mcp__quarterdeck__say", {}, "/")


def test_a_servers_values_are_neither_run_nor_expanded():
    (server,) = mcp_servers(
        [{"name": "a", "command": "a", "args": [], "env": [{"name": "K", "value": "!b $C!"}]}]
    ).values()
    assert server["env"] == {"K": "$!b $$C!"}
