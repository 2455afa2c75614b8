import pytest

from quarterdeck.repos.diffs import changes_between
from quarterdeck.repos.stray_files import LARGE_BYTES, stray_files
from tests.support.repositories import commit, make_repository, run_git

# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "a1B2c3" * 6
KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEowIBAAKCAQEA\n"


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path / "shop", {"old.py": f"token = '{TOKEN[:-1]}9'\n", "kept.bak": "1"})


async def strays(repository):
    start, head = run_git(repository, "rev-parse", "HEAD^", "HEAD").split()
    found = await stray_files(repository, start, head, await changes_between(repository, start, head))
    return {(each.reason, each.path, each.line) for each in found}


async def test_each_kind_of_stray_file_is_found(repository):
    (repository / "model.bin").write_bytes(bytes(LARGE_BYTES + 1))
    (repository / "modules").symlink_to("../elsewhere")
    make_repository(repository / "inner")
    commit(repository, {"设置 [a].py": f"\ntoken = '{TOKEN}'\n", "deploy.pem": KEY, ".env": "A=1\n", "cart.py~": ""})
    assert await strays(repository) == {
        ("secret", "设置 [a].py", 2),
        ("secret", "deploy.pem", 1),
        ("secret", ".env", None),
        ("large", "model.bin", None),
        ("backup", "cart.py~", None),
        ("link", "modules", 1),
        ("repository", "inner", None),
    }


async def test_ordinary_work_has_no_stray_files(repository):
    (repository / "icon.png").write_bytes(bytes(5000))
    (repository / "alias.py").symlink_to("old.py")
    files = {
        "old.py": f"import os\ntoken = '{TOKEN[:-1]}9'\n",
        "kept.bak": "2",
        ".env.example": "API_KEY=abcd1234efgh5678\n",
        "docs.md": "Set it to ghp_" + "x" * 36,
        "parse.py": f"HEADING = '{KEY.splitlines()[0]}'\n",
        "testdata/patch.orig": "",
        "yarn.lock": "integrity sha512-" + "Zm9v" * 20,
    }
    commit(repository, files)
    assert await strays(repository) == set()
