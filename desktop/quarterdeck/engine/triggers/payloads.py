"""Reads a webhook request: its signature, its identity and its body."""

import hashlib
import hmac
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote_to_bytes

from pydantic_core import from_json

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.errors import KnownError
from quarterdeck.domain.limits import JSON_DEPTH
from quarterdeck.engine.triggers.transactions import Incoming

SIGNATURE = "X-Hub-Signature-256"
_RETRY_SECONDS = 600  # without a delivery id, the same body within this time is a retry
_GITHUB_NOISE = re.compile(r"(?!html_url).*url|_links|node_id|gravatar_id")


def is_signed(secret: str, body: bytes, signature: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), signature.strip().lower().encode(errors="replace"))


def is_sent_once(headers: Mapping[str, str]) -> bool:
    """GitHub never sends a refused delivery again by itself."""
    return "X-GitHub-Delivery" in headers


def read_event(headers: Mapping[str, str], body: bytes) -> Incoming:
    delivery = headers.get("X-GitHub-Delivery") or headers.get("Idempotency-Key")
    digest = hashlib.sha256(body).hexdigest()
    key = hashlib.sha256(delivery.encode(errors="replace")).hexdigest() if delivery else digest
    kind = re.sub(r"[^\w.-]", "", headers.get("X-GitHub-Event", ""), flags=re.ASCII)[:60]
    media = headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if kind and media == "application/x-www-form-urlencoded" and body.startswith(b"payload="):
        body = unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
        media = "application/json"
    if media.endswith(("/json", "+json")) and body.strip():
        value = _parsed(body)
        text = json.dumps(_gist(value) if kind else value, ensure_ascii=False, separators=(",", ":"))
    else:
        text = body.decode(errors="replace")
    title = Phrase.of("triggers.hook_event", event=kind) if kind else Phrase.of("triggers.hook_called")
    forget_after = None if delivery else _RETRY_SECONDS
    return Incoming(key, title, text, forget_after=forget_after, digest=digest, sent_once=is_sent_once(headers))


def _parsed(body: bytes) -> Any:
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)  # its limit on nesting is ours
    except ValueError as error:
        if "recursion limit" in str(error):
            raise KnownError("triggers.HOOK_TOO_DEEP", limit=JSON_DEPTH) from None
        raise KnownError("triggers.HOOK_NOT_JSON", cause=error) from None


def _gist(value: Any) -> Any:
    """Most of a GitHub payload is API addresses and whole records of accounts and repositories."""
    if isinstance(value, list):
        return [_gist(each) for each in value]
    if not isinstance(value, dict):
        return value
    if isinstance(name := value.get("full_name") or value.get("login"), str):
        return name
    return {key: _gist(each) for key, each in value.items() if each is not None and not _GITHUB_NOISE.fullmatch(key)}
