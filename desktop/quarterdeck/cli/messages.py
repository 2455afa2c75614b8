"""What the commands that send a message share."""

from pathlib import Path

from quarterdeck.cli.context import Cli, Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import ATTACHMENTS_BYTES, MB
from quarterdeck.text.i18n import tr


def uploads(paths: list[Path]) -> list[Json]:
    if not paths:
        return []
    import base64
    import mimetypes

    found = []
    room = ATTACHMENTS_BYTES
    for path in paths:
        try:
            with path.open("rb") as file:
                data = file.read(room + 1)
        except OSError as error:
            raise KnownError("cli.FILE_UNREADABLE", path=path, cause=error.strerror) from error
        if (room := room - len(data)) < 0:
            raise KnownError("cli.ATTACHMENTS_TOO_LARGE", limit=ATTACHMENTS_BYTES // MB)
        media_type = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
        found.append({"name": path.name, "media_type": media_type, "data": base64.b64encode(data).decode()})
    return found


def with_answer(cli: Cli, sent: Json, wait: bool) -> Json:
    """With `wait`, adds how the message's turn ended, and fails if that did."""
    cli.partial = sent
    return {**sent, **cli.call("conversation.wait", message=sent["message"])} if wait else sent


def show_sent(sent: Json) -> str:
    delivery = tr(f"conversations.delivery_{sent['delivery']}") if sent.get("delivery") else ""
    if "answer" in sent:
        answer = str(sent["answer"]) or tr("cli_chat.no_answer")
        return f"{delivery}\n\n{answer}" if sent.get("delivery") == "unsupported" else answer
    return delivery or tr("cli_chat.sent", id=sent["conversation"][:8])
