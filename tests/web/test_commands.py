import subprocess

import pytest

from quarterdeck.system.platforms import own_command
from tests.support.web import first_page


def test_start_pair_devices_revoke_and_stop(qd_inline):
    qd = qd_inline
    assert qd.error("web", "start", "--host", "192.0.2.7")["code"] == "HTTPS_NEEDED"
    assert qd.error("web", "start", "--cert", "missing.pem")["code"] == "CERTIFICATE_UNUSABLE"
    url = qd.json("web", "start", "--port", "0")["url"]
    assert url.startswith("http://127.0.0.1:") and url in qd.text("web", "start")
    pairing = qd.json("web", "pair")
    assert pairing["url"] == f"{url}/pair#{pairing['code']}"
    assert "Nothing needs you" in first_page(url, pairing["code"])
    (device,) = qd.json("web", "devices")
    assert device["id"] in qd.text("web", "devices")
    assert "can no longer get in" in qd.text("web", "revoke", device["id"])
    assert qd.json("web", "devices") == []
    assert qd.text("web", "stop") == qd.text("web", "status") == "The web client is off.\n"


@pytest.mark.parametrize("words", [("web", "serve"), ("deliver",)], ids=" ".join)
def test_a_process_whose_engine_died_before_telling_it_anything_ends_quietly(words):
    done = subprocess.run(own_command(*words), input=b"", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (1, b"", b"")
