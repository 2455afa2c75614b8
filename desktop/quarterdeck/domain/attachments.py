"""Which attachments an agent takes."""

from typing import Literal

from quarterdeck.domain.agents import Capabilities

AttachmentKind = Literal["image", "audio", "pdf", "text"]


def attachment_kind(media_type: str) -> AttachmentKind:
    """How a file is sent. Any other type goes as text, so the sender must refuse it if it does not decode."""
    if media_type.startswith("image/") and media_type != "image/svg+xml":
        return "image"
    if media_type.startswith("audio/"):
        return "audio"
    if media_type == "application/pdf":
        return "pdf"
    return "text"


def is_taken(kind: AttachmentKind, capabilities: Capabilities) -> bool:
    taken = {"image": capabilities.images, "audio": capabilities.audio, "pdf": capabilities.embedded_files}
    return kind == "text" or taken[kind]
