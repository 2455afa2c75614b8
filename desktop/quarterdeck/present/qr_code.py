"""An address as a QR code. It is always dark on light, because some cameras read no other."""

import io

_QUIET_MODULES = 3


def qr_png(url: str, scale: int) -> bytes:
    import segno

    picture = io.BytesIO()
    segno.make_qr(url).save(picture, kind="png", scale=scale, border=_QUIET_MODULES)
    return picture.getvalue()


def qr_text(url: str) -> str:
    """In block characters, which are its light parts on a terminal's dark ground."""
    import segno

    text = io.StringIO()
    segno.make_qr(url).terminal(text, compact=True, border=_QUIET_MODULES)
    return text.getvalue()
