"""A server on loopback that stands for a notification service, or for a push service and its browser."""

import base64
import json
import os
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.support.engine import until


@dataclass
class Received:
    path: str
    headers: object
    body: bytes

    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.received = []
        self.statuses = []  # of its next answers; then 200

    def at(self, path):
        return [each for each in self.received if each.path == path]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.received.append(Received(self.path, self.headers, body))
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *arguments):
        pass


@contextmanager
def receiving():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


def _encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def _public_key(point):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)


class Subscriber:
    """A browser's keys. It decrypts by RFC 8291, without the library that encrypted."""

    def __init__(self, receiver, name):
        self._receiver = receiver
        self._path = f"/push/{name}"
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._point = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        self._auth = os.urandom(16)
        self.subscription = {
            "endpoint": f"http://{receiver.host}{self._path}",
            "p256dh": _encoded(self._point),
            "auth": _encoded(self._auth),
        }

    def messages(self, server_key):
        """Each must be signed with the key that the browser subscribed with."""
        signer = _public_key(base64.urlsafe_b64decode(server_key + "=="))
        for each in self._receiver.at(self._path):
            token = each.headers["Authorization"].removeprefix("vapid t=").removesuffix(f",k={server_key}")
            jwt.decode(token, signer, algorithms=["ES256"], audience=f"http://{self._receiver.host}")
            assert each.headers["Content-Encoding"] == "aes128gcm"
            assert int(each.headers["TTL"]) > 0
        return [self._decrypt(each.body) for each in self._receiver.at(self._path)]

    def _decrypt(self, body):
        salt, sender, record = body[:16], body[21:86], body[86:]
        shared = self._key.exchange(ec.ECDH(), _public_key(sender))
        secret = HKDF(SHA256(), 32, self._auth, b"WebPush: info\0" + self._point + sender).derive(shared)
        key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(secret)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(secret)
        return json.loads(AESGCM(key).decrypt(nonce, record, None).rstrip(b"\0").removesuffix(b"\2"))


async def until_all_is_sent(deck):
    async def is_quiet():
        return not await deck.engine.notifications.has_work()

    await until(is_quiet)
