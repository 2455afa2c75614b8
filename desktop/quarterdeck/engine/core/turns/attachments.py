"""Files sent with a message. They are kept by the hash of their bytes, so forks and retries share them."""

import hashlib
import re
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from quarterdeck.agents.session import PromptFile
from quarterdeck.domain import limits
from quarterdeck.domain.agents import Agent, Capabilities
from quarterdeck.domain.attachments import attachment_kind, is_taken
from quarterdeck.domain.entries import Attachment
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.atomic import write_atomically
from quarterdeck.system.decoding import decode_text

_RECENT_SECONDS = 600  # a file is kept before the message that refers to it is saved
_changing = threading.Lock()


def accepted(files: Sequence[PromptFile], agent: Agent) -> list[PromptFile]:
    """The files as they will be sent, text in UTF-8. Refuses what is too large or what the agent does not take."""
    if sum(len(file.data) for file in files) > limits.ATTACHMENTS_BYTES:
        raise KnownError("conversations.ATTACHMENTS_TOO_LARGE", limit=limits.ATTACHMENTS_BYTES // limits.MB)
    return [_accepted(file, agent) for file in files]


def _accepted(file: PromptFile, agent: Agent) -> PromptFile:
    refusal = KnownError("conversations.ATTACHMENT_UNSUPPORTED", name=file.name, agent=agent.label)
    kind = attachment_kind(file.media_type)
    if not is_taken(kind, agent.handshake.capabilities if agent.handshake else Capabilities()):
        raise refusal
    if kind != "text":
        return file
    if file.media_type.startswith("text/"):  # a failure names the encoding as the cause
        return PromptFile(file.name, file.media_type, decode_text(file.data, file.name).encode())
    try:
        return PromptFile(file.name, "text/plain", decode_text(file.data, file.name).encode())
    except KnownError:
        raise refusal from None


def keep(home: Path, file: PromptFile) -> Attachment:
    digest = hashlib.sha256(file.data).hexdigest()
    path = attachment_path(home, digest)
    path.parent.mkdir(exist_ok=True)
    with _changing:
        if path.exists():
            path.touch()  # recent again, so it is not deleted before its message is saved
        else:
            write_atomically(path, file.data)
    return Attachment(id=digest, name=file.name, media_type=file.media_type, size=len(file.data))


def load(home: Path, attachment: Attachment) -> PromptFile:
    return PromptFile(attachment.name, attachment.media_type, read(home, attachment.id))


def read(home: Path, attachment_id: str) -> bytes:
    path = attachment_path(home, attachment_id)
    if re.fullmatch("[0-9a-f]{64}", attachment_id) and path.is_file():
        return path.read_bytes()
    raise KnownError("conversations.ATTACHMENT_NOT_FOUND")


def attachment_path(home: Path, digest: str) -> Path:
    return home / "attachments" / digest


def stored_ids(home: Path) -> set[str]:
    return {path.name for path in (home / "attachments").glob("*")}


def delete_unless_recent(home: Path, attachment_ids: set[str]) -> None:
    for attachment_id in attachment_ids:
        path = attachment_path(home, attachment_id)
        with _changing, suppress(OSError):  # one that is in use, as Windows refuses, goes next time
            if time.time() - path.stat().st_mtime > _RECENT_SECONDS:
                path.unlink()
