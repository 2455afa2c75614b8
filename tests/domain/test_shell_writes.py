import os

import pytest

from quarterdeck.domain.shell_writes import writes_of

pytestmark = pytest.mark.skipif(os.name == "nt", reason="POSIX paths")


@pytest.mark.parametrize(
    "command",
    [
        "echo x > /shop/a",
        "cd /shop && echo x >>a",
        "D=/shop; sed -i s/a/b/ $D/a",
        "bash -lc 'cp a /shop'",
        "cat <<EOF | tee /shop/a\nx\nEOF",
        """python -c "open('/shop/a', 'w')" """,
        "touch ~/a",
    ],
)
def test_a_write_is_suspected_however_it_is_spelled(command):
    assert "/shop/a" in writes_of(command, "/work", "/shop").files


@pytest.mark.parametrize(
    "command",
    ["cat /shop/a > b", "cp /shop/a .", "sed -n 1p /shop/a", "git -C /shop log 2>&1", "cat > b <<EOF\nrm /shop/a\nEOF"],
)
def test_reading_is_no_write(command):
    writes = writes_of(command, "/work", "/home")
    assert not [path for path in (*writes.files, *writes.removed, *writes.folders) if path.startswith("/shop")]
