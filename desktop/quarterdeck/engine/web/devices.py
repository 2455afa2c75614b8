"""Pairing codes, and the credentials that they are traded for."""

import hashlib
import hmac
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass

from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.web import Admission, Device
from quarterdeck.engine.web.saved import WebFile

CODE_SECONDS = 300
GUESSES = 5
_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none that can be mistaken for another
_NAME_CHARACTERS = 60
_SEEN_SECONDS = 600


@dataclass
class Invitation:
    code: str
    expires_at: float
    guesses_left: int = GUESSES


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _letters(code: str) -> bytes:
    """As a person may type it: in either case, with or without the dash."""
    return "".join(filter(str.isalnum, code)).upper().encode()


class Devices:
    """The paired devices, and the one open invitation."""

    def __init__(self, file: WebFile) -> None:
        self._file = file
        self._invitation: Invitation | None = None

    def all(self) -> list[Device]:
        return list(self._file.saved.devices.values())

    def invite(self) -> Invitation:
        letters = "".join(secrets.choice(_ALPHABET) for _ in range(8))
        self._invitation = Invitation(f"{letters[:4]}-{letters[4:]}", time.time() + CODE_SECONDS)
        return self._invitation

    def end_invitation(self) -> None:
        self._invitation = None

    async def admit(self, code: str, name: str) -> Admission:
        self._use_code(code)
        token = secrets.token_urlsafe(32)
        now = time.time()
        identifier = secrets.token_hex(4)
        name = "".join(filter(str.isprintable, name)).strip()[:_NAME_CHARACTERS]
        device = Device(id=identifier, name=name or identifier, paired_at=now, seen_at=now)
        async with self._file.changing() as saved:
            saved.devices[_hash(token)] = device
        return Admission(device=device, token=token)

    def _use_code(self, code: str) -> None:
        """Every refusal reads alike, so that a stranger cannot tell when a code is open."""
        invitation = self._invitation
        if invitation is None or invitation.guesses_left == 0 or time.time() > invitation.expires_at:
            raise KnownError("web.CODE_REFUSED")
        invitation.guesses_left -= 1
        if not hmac.compare_digest(_letters(code), _letters(invitation.code)):
            raise KnownError("web.CODE_REFUSED")
        self.end_invitation()

    async def identify(self, token: str) -> Device:
        key = _hash(token)
        device = self._file.saved.devices.get(key)
        if device and time.time() - device.seen_at > _SEEN_SECONDS:
            with suppress(KnownError):  # a full disk locks nobody out
                async with self._file.changing() as saved:
                    if key in saved.devices:
                        saved.devices[key].seen_at = time.time()
        if key not in self._file.saved.devices:
            raise KnownError("web.NOT_PAIRED")
        return self._file.saved.devices[key]

    async def revoke(self, identifier: str) -> Device:
        async with self._file.changing() as saved:
            key = next((key for key, each in saved.devices.items() if each.id == identifier), None)
            if key is None:
                raise KnownError("web.DEVICE_NOT_FOUND", device=identifier)
            return saved.devices.pop(key)
