import pytest
from hypothesis import HealthCheck, given
from hypothesis import strategies as st

from quarterdeck.repos.diffs import HUGE_FILE_BYTES, read_diff
from quarterdeck.repos.patches import decode_patch
from tests.support.examples import examples
from tests.support.repositories import commit, run_git


async def test_each_file_is_shown_for_what_it_is(repository):
    story = "".join(f"line {number}\n" for number in range(30))
    old = commit(repository, {"old.txt": story, "wide.txt": "甲\n".encode("utf-16"), "becomes-link": "x\n"})
    (repository / "becomes-link").unlink()
    (repository / "becomes-link").symlink_to("a.txt")
    new = commit(
        repository,
        {
            ".gitattributes": "made.c linguist-generated\n",
            "b.txt": None,
            "caf\udce9.txt": "déjà vu, élan\n".encode("latin-1"),
            "gbk.txt": "登录页面\n".encode("gbk"),
            "huge.csv": "x" * HUGE_FILE_BYTES + "\n",
            "image.png": b"\x89PNG\0\0",
            "made.c": "int a;\n",
            "old.txt": None,
            "uv.lock": "v\n",
            "wide.txt": "乙\n".encode("utf-16"),
            "新.txt": story + "more\n",
        },
    )
    run_git(repository, "config", "diff.external", "false")
    files = {file.path: file for file in (await read_diff(repository, old, new)).files}
    assert {
        path: (file.change, file.kind, file.encoding, file.added, file.removed) for path, file in files.items()
    } == {
        ".gitattributes": ("added", "text", None, 1, 0),
        "b.txt": ("deleted", "text", None, 0, 1),
        "becomes-link": ("type", "link", None, 1, 1),
        "caf\\xe9.txt": ("added", "text", "Latin-1", 1, 0),
        "gbk.txt": ("added", "text", "GBK", 1, 0),
        "huge.csv": ("added", "huge", None, 0, 0),
        "image.png": ("added", "binary", None, 0, 0),
        "made.c": ("added", "generated", None, 1, 0),
        "uv.lock": ("added", "generated", None, 1, 0),
        "wide.txt": ("modified", "text", "UTF-16", 1, 1),
        "新.txt": ("renamed", "text", None, 1, 0),
    }
    assert files["新.txt"].old_path == "old.txt"
    for path, line in {
        "gbk.txt": "+登录页面",
        "caf\\xe9.txt": "+déjà vu, élan",
        "wide.txt": "+乙",
        "新.txt": "+more",
    }.items():
        assert line in files[path].patch.split("\n")
    assert files["huge.csv"].patch == files["image.png"].patch == ""


_names = st.text(' \t\n"\\:-*é登a', min_size=1, max_size=6)
_lines = st.lists(
    st.sampled_from(["diff --git a/x b/x", "@@ -1 +1 @@", "--- a", "", "\r", "文"]), min_size=1, max_size=4
)


@examples(15, suppress_health_check=list(HealthCheck))
@given(files=st.dictionaries(_names, _lines, min_size=1, max_size=5))
async def test_every_file_gets_its_own_patch_whatever_its_name_and_text(repository, files):
    old = run_git(repository, "rev-list", "--max-parents=0", "HEAD")
    run_git(repository, "reset", "--hard", old)
    new = commit(repository, {name: "\n".join(lines) + "\n" for name, lines in files.items()})
    diff = await read_diff(repository, old, new)
    added = {file.path: [line[1:] for line in file.patch.split("\n")[-file.added - 1 : -1]] for file in diff.files}
    assert added == files


@examples(200)
@given(st.binary())
def test_any_bytes_decode_with_their_lines_intact(data):
    text, _ = decode_patch(data)
    assert text.encode().count(b"\n") == data.count(b"\n")


@pytest.mark.parametrize(
    ("old", "old_encoding", "new", "new_encoding", "label"),
    [
        ("Größe", "cp1252", "Größe", "utf-8", "Latin-1"),
        ("登录页面", "gbk", "登录页面", "utf-8", "GBK"),
        ("déjà vu", "latin-1", "登录页面", "gbk", "GBK"),
        ("plain", "ascii", "caf\xe9 \x81 au lait", "latin-1", "Latin-1"),
    ],
)
def test_each_side_of_a_patch_has_its_own_encoding(old, old_encoding, new, new_encoding, label):
    header = "--- a/说明.txt\n+++ b/说明.txt\n@@ -1 +1 @@\n"
    patch = header.encode() + f"-{old}\n".encode(old_encoding) + f"+{new}\n".encode(new_encoding)
    assert decode_patch(patch) == (f"{header}-{old}\n+{new}\n", label)
