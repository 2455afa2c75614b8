"""A copy of the ACP registry on loopback, with its downloads."""

import hashlib
import io
import json
import shlex
import stat
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from quarterdeck.agents.registry.entries import this_platform


class Link(str):
    """A symbolic link's target, as a member of an archive."""


class Redirect(str):
    pass


def tar(members, compression="gz"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Link):
                member.type = tarfile.SYMTYPE
                member.linkname = str(content)
                archive.addfile(member)
            else:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK if isinstance(content, Link) else stat.S_IFREG) << 16
            archive.writestr(member, content)
    return data.getvalue()


def program_of(agent):
    return f"#!/bin/sh\nexec {shlex.join(agent.command())}\n".encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files.get(self.path)
        self.server.asked.append(self.path)
        if content is None and self.path == "/registry.json":
            content = json.dumps({"version": "1.0.0", "agents": list(self.server.entries.values())}).encode()
        if content is None:
            self.send_error(404)
        elif isinstance(content, Redirect):
            self.send_response(302)
            self.send_header("Location", content)
            self.end_headers()
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class RegistryCopy(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.entries = {}
        self.files = {}
        self.asked = []

    def list(self, name, distribution, **fields):
        usual = {"id": name, "name": name.title(), "version": "1.0.0", "description": f"The {name} agent"}
        self.entries[name] = usual | {"distribution": distribution} | fields

    def publish(self, name, file, content, *, version="1.0.0", **target):
        self.files[f"/{file}"] = content
        usual = {"archive": f"{self.url}/{file}", "cmd": "./agent", "sha256": hashlib.sha256(content).hexdigest()}
        self.list(name, {"binary": {this_platform(): usual | target}}, version=version)


@pytest.fixture
def registry(monkeypatch):
    with RegistryCopy() as copy:
        monkeypatch.setenv("QUARTERDECK_REGISTRY", f"{copy.url}/registry.json")
        threading.Thread(target=copy.serve_forever, args=(0.01,), daemon=True).start()
        yield copy
        copy.shutdown()
