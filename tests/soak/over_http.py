"""The acts that reach the engine over HTTP: a webhook, and the forms of the web client."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

from quarterdeck.domain.errors import KnownError
from tests.soak.stage import Violation
from tests.support.triggers import signature


def _post(address, body, headers):
    url = urlsplit(address)
    try:
        with closing(http.client.HTTPConnection(url.hostname, url.port)) as connection:
            connection.request("POST", url.path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
    except (OSError, http.client.HTTPException):
        raise KnownError("api.DISCONNECTED") from None


def call_hook(client, act):
    trigger = client.query("trigger.get", project="shop", trigger="hook")
    if trigger["problem"]:  # another program may have taken the port
        raise KnownError("api.DISCONNECTED")
    body = act.params["text"].encode()
    status, _ = _post(trigger["url"], body, {"Idempotency-Key": act.request_id, "X-Hub-Signature-256": signature(body)})
    if status == 503:
        raise KnownError("common.DISK_FULL")
    if status not in (200, 202):
        raise Violation(f"a webhook was answered with {status}")


def pair(client):
    """Returns the device's token."""
    code = client.command("web.pair")["code"]
    return _submit(client, "pair", "pairing", {"code": code, "name": "Phone"}, {})["token"]


def form_of(act):
    """The web client's action and its fields, or None if it has no form for this act."""
    params = act.params
    match act.method:
        case "coordinator.say" | "conversation.send":
            return "send", params
        case "task.start" if not params["spec"]["after"]:
            return "start_task", {"project": params["project"], **params["spec"]}
        case "task.approve" if len(params.get("tasks", [])) == 1:
            return "approve", {"project": params["project"], **params["tasks"][0]}
    return None


def submit(client, act):
    action, fields = form_of(act)
    _submit(client, action, act.request_id, fields, {"Authorization": f"Bearer {act.token}"})


def _submit(client, action, request_id, fields, headers):
    web = client.query("web.status")
    if not web["running"]:
        raise KnownError("api.DISCONNECTED")
    form = {"id": request_id, "fields": {name: [str(value)] for name, value in fields.items() if value}}
    status, body = _post(f"{web['url']}/do/{action}", json.dumps(form), {"Content-Type": "application/json", **headers})
    answer = json.loads(body)
    if status != 200:
        raise KnownError(f"web.{answer['code']}")
    return answer
