import os
import stat

import pytest

from quarterdeck.system.atomic import write_atomically


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch):
    def disk_full(_descriptor):
        raise OSError(28, "No space left on device")

    folder = tmp_path / "folder"
    folder.mkdir()
    path = folder / "keys.json"
    write_atomically(path, b"old", private=True)
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", disk_full)
        write_atomically(path, b"new")
    assert [(each.name, each.read_bytes()) for each in folder.iterdir()] == [("keys.json", b"old")]
