"""How a message that the person did not write is headed and shown: a brief, or one from the engine."""

from quarterdeck.domain.fences import is_from_engine
from quarterdeck.present.evidence import Record
from quarterdeck.text.i18n import tr, translate


def brief_heading(entry: Record) -> str:
    """Entries that the first release stored have no subject."""
    fallback = tr("chat.from_engine" if is_from_engine(entry["text"]) else "chat.brief")
    subject = entry.get("subject")
    return translate(subject["key"], subject["params"], fallback=fallback) if subject else fallback
