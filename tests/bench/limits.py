"""Each limit: a tenth of it, just below it and just past it, on an engine whose memory is capped."""

import base64
import http.client
import json
import re
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from quarterdeck.domain import limits
from quarterdeck.domain.errors import KnownError
from quarterdeck.web.actions import FORM_BYTES, MESSAGE_BYTES
from tests.bench.figures import Figure
from tests.bench.rig import elapsed_ms, until_quiet
from tests.bench.texts import markdown
from tests.soak.over_http import pair
from tests.support.triggers import SECRET, signature

CAP_BYTES = 1024 * limits.MB
_TEXT = markdown(50_000).encode("ascii", "ignore").decode()


def _text(size):
    return (_TEXT * (size // len(_TEXT) + 1))[: size - 1] + "."


def _command(site, method, **params):
    def attempt():
        try:
            site.client.command(method, **params)
        except KnownError as error:
            return error.code

    return attempt


def _turn(site, *steps):
    """An agent's message that is too much is left out, with a notice."""
    conversation = site.chat()
    site.agent.script([{"when": "Go", "steps": steps}])

    def attempt():
        site.send(conversation, "Go")
        entries = site.call("conversation.entries", conversation=conversation, limit=2)["entries"]
        return next(iter(re.findall(r"MESSAGE_TOO_\w+", json.dumps(entries))), None)

    return attempt


def agent_message(site, size):
    return _turn(site, {"tool": "cat", "output": "x", "repeat": size})


def nesting(site, depth):
    update = '{"sessionUpdate": "tool_call", "toolCallId": "1", "title": "Deep", "rawInput": %s}'
    nested = update % ("[" * (depth - 3) + "]" * (depth - 3))
    line = '{"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "${session}", "update": %s}}\n'
    return _turn(site, {"stdout": line % nested})


def persons_text(site, size):
    return _command(site, "conversation.send", conversation=site.chat(), text=_text(size))


def attachments(site, size):
    file = {"name": "notes.txt", "media_type": "text/plain", "data": base64.b64encode(_text(size).encode()).decode()}
    return _command(site, "conversation.send", conversation=site.chat(), text="See", files=[file])


def memory_file(site, size):
    return _command(site, "memory.write", project="shop", path="note.md", text=_text(size - 1) + "\n")


def tasks(site, count):
    """They wait for a worker that never ends, so that only the call is measured."""
    specs = [{"title": f"Part {number}", "brief": "Wait."} for number in range(count)]
    start = {"match": r"Delegate\s*$", "steps": [{"mcp": "start_tasks", "arguments": {"tasks": specs}}]}
    site.agent.script([start, {"coordinator": False, "steps": [{"hang": True}]}])

    def attempt():
        sent = site.call("coordinator.say", project="shop", text="Delegate")
        site.call("conversation.wait", message=sent["message"])
        return "refused" if "None was started" in site.agent.results("mcp")[-1] else None

    return attempt


def webhook(site, size):
    name, source, body = "hook", {"kind": "webhook", "port": 0}, _text(size).encode()
    site.call(
        "trigger.save", project="shop", name=name, instruction="Look.", source=source, secrets={"webhook": SECRET}
    )
    url = urlsplit(site.call("trigger.get", project="shop", trigger=name)["url"])
    headers = {"X-Hub-Signature-256": signature(body)}

    def attempt():
        with closing(http.client.HTTPConnection(url.hostname, url.port)) as connection:
            with suppress(ConnectionError):  # the refusal does not wait for the body
                connection.request("POST", url.path, body, headers)
            return None if (status := connection.getresponse().status) == 202 else status

    return attempt


def web_form(site, size, action="continue_project"):
    """The cap is on the web process too. The memory that is counted is still the engine's."""
    web = site.call("web.start", settings={"port": 0})
    psutil.Process(web["pid"]).rlimit(psutil.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {pair(site.client)}"}
    form = {"id": "1", "fields": {"project": ["shop"], "conversation": [site.chat()], "text": ["See"]}}
    if action == "send":
        data = base64.b64encode(_text(size * 2 // 3 - 1).encode()).decode()
        form["files"] = [{"name": "notes.txt", "media_type": "text/plain", "data": data}]
    body = json.dumps(form).ljust(size)
    url = urlsplit(web["url"])

    def attempt():
        with closing(http.client.HTTPConnection(url.hostname, url.port)) as connection:
            with suppress(ConnectionError):
                connection.request("POST", f"/do/{action}", body, headers)
            return None if (status := connection.getresponse().status) == 200 else status

    return attempt


def web_message(site, size):
    return web_form(site, size, "send")


# What, its size just below the limit and just past it, and the refusal to expect.
LIMITS = (
    ("An agent's message", agent_message, 63 * limits.MB, limits.AGENT_MESSAGE_BYTES, "MESSAGE_TOO_LARGE"),
    ("JSON nesting", nesting, limits.JSON_DEPTH, limits.JSON_DEPTH + 1, "MESSAGE_TOO_DEEP"),
    ("Your text", persons_text, limits.PERSON_TEXT_BYTES, limits.PERSON_TEXT_BYTES + 1, "MESSAGE_TOO_LARGE"),
    ("Attachments", attachments, limits.ATTACHMENTS_BYTES, limits.ATTACHMENTS_BYTES + 1, "ATTACHMENTS_TOO_LARGE"),
    ("A memory file", memory_file, limits.MEMORY_FILE_BYTES, limits.MEMORY_FILE_BYTES + 1, "FILE_TOO_LARGE"),
    ("Tasks in one call", tasks, limits.TASKS_IN_ONE_CALL, limits.TASKS_IN_ONE_CALL + 1, "refused"),
    ("A webhook", webhook, limits.WEBHOOK_BYTES, limits.WEBHOOK_BYTES + 1, 413),
    ("A form on the web", web_form, FORM_BYTES, FORM_BYTES + 1, 413),
    ("A message on the web", web_message, MESSAGE_BYTES, MESSAGE_BYTES + 1, 413),
)


def _status_mb(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


def _cost(rig, prepare, size, expected):
    """The milliseconds, and the rise of the engine's peak memory. A fresh engine has no freed memory to hide it in."""
    site = rig.site().start()
    site.add_project(max_workers=1)
    site.say("Hello")
    psutil.Process(site.pid).rlimit(psutil.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    attempt, answers = prepare(site, size), []
    until_quiet(site.pid)
    Path(f"/proc/{site.pid}/clear_refs").write_text("5")  # resets the peak
    before = _status_mb(site.pid, "VmRSS")
    spent = elapsed_ms(lambda: answers.append(attempt()))
    assert answers == [expected], (prepare.__name__, size, answers)
    until_quiet(site.pid)
    rise = _status_mb(site.pid, "VmHWM") - before
    site.stop()
    return spent, max(rise, 0.1)


def measure_limits(rig):
    for what, prepare, below, past, refusal in LIMITS:
        (small_ms, small_mb), (large_ms, large_mb), (refusal_ms, _) = (
            zip(*(_cost(rig, prepare, size, expected) for _ in range(rig.rounds(3))), strict=True)
            for size, expected in ((below // 10, None), (below, None), (past, refusal))
        )
        yield Figure(f"{what}, just below the limit", "ms", large_ms, "a tenth", small_ms, at_most=12)
        yield Figure("… the rise in peak memory", "MB", large_mb, "a tenth", small_mb)
        yield Figure("… refused, just past it", "ms", refusal_ms, under=2000)
