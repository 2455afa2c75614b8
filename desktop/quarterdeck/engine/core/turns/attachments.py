"""Files sent with a message. They are kept by the hash of their bytes, so forks and retries share them."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from quarterdeck.agents.session import PromptFile
from quarterdeck.domain import limits
from quarterdeck.domain.agents import Agent
from quarterdeck.domain.entries import Attachment
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.atomic import write_atomically
from quarterdeck.text.decoding import decode_text


def accepted(files: Sequence[PromptFile], agent: Agent) -> list[PromptFile]:
    """The files as they will be sent, text in UTF-8. Refuses what is too large or what the agent does not take."""
    if sum(len(file.data) for file in files) > limits.ATTACHMENTS_BYTES:
        raise KnownError("conversations.ATTACHMENTS_TOO_LARGE", limit=limits.ATTACHMENTS_BYTES // limits.MB)
    return [_accepted(file, agent) for file in files]


def _accepted(file: PromptFile, agent: Agent) -> PromptFile:
    takes = agent.handshake.capabilities if agent.handshake else None
    family = file.media_type.partition("/")[0]
    if family in ("image", "audio") and file.media_type != "image/svg+xml":
        if takes and (takes.images if family == "image" else takes.audio):
            return file
    elif family == "text":  # a failure names the encoding as the cause
        return PromptFile(file.name, file.media_type, decode_text(file.data, file.name).encode())
    elif file.media_type != "application/pdf":
        if (text := _as_text(file)) is not None:
            return PromptFile(file.name, "text/plain", text.encode())
    elif takes and takes.embedded_files:
        return file
    raise KnownError("conversations.ATTACHMENT_UNSUPPORTED", name=file.name, agent=agent.label)


def _as_text(file: PromptFile) -> str | None:
    try:
        return decode_text(file.data, file.name)
    except KnownError:
        return None


def keep(home: Path, file: PromptFile) -> Attachment:
    digest = hashlib.sha256(file.data).hexdigest()
    path = attachment_path(home, digest)
    path.parent.mkdir(exist_ok=True)
    if not path.exists():
        write_atomically(path, file.data)
    return Attachment(id=digest, name=file.name, media_type=file.media_type, size=len(file.data))


def load(home: Path, attachment: Attachment) -> PromptFile:
    return PromptFile(attachment.name, attachment.media_type, read(home, attachment.id))


def read(home: Path, attachment_id: str) -> bytes:
    if re.fullmatch("[0-9a-f]{64}", attachment_id) and (path := attachment_path(home, attachment_id)).is_file():
        return path.read_bytes()
    raise KnownError("conversations.ATTACHMENT_NOT_FOUND")


def attachment_path(home: Path, digest: str) -> Path:
    return home / "attachments" / digest
