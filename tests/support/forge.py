"""A local stand-in for GitHub's REST API, for the real `gh` program to talk to.

The setting `http_unix_socket` brings every request of `gh` here as plain HTTP, whatever its host. Replies follow
GitHub's documentation: paging by `Link`, `ETag`, rate-limit headers, errors.
"""

import hashlib
import itertools
import json
import re
import socketserver
import tempfile
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pytest

from tests.support.repositories import run_git

HOST = "github.localhost"
TOKEN = "dummy-token"
SLUG = "acme/shop"
ADDRESS = f"http://{HOST}/{SLUG}.git"


def _now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class FakeForge:
    def __init__(self, folder):
        self.folder = folder
        self.bare = folder / "shop.git"
        self.page_size = 100
        self.pulls, self.reviews, self.line_comments, self.comments = [], [], [], []
        self.runs, self.statuses, self.logs = {}, {}, {}
        self.failures = []  # (status, body, headers) for the next requests
        self.workflow_runs = []
        self.forbidden = set()  # the last parts of paths that the token may not read
        self.versions = set()  # of the REST API, as requests named them
        self.requests = []  # (method, path, status)
        self._ids = itertools.count(1000)
        folder.mkdir()
        run_git(folder, "init", "--quiet", "--bare", self.bare)
        self._sockets = tempfile.TemporaryDirectory()  # a test's own folder can be too long for a socket's path
        address = f"{self._sockets.name}/forge"
        (folder / "gh").mkdir()
        (folder / "gh" / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {address}\n')
        self._server = socketserver.ThreadingUnixStreamServer(address, _Handler)
        self._server.daemon_threads = True
        self._server.forge = self
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.02,))
        self._thread.start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()
        self._sockets.cleanup()

    def environment(self):
        return {
            "HOME": str(self.folder),
            "GH_CONFIG_DIR": str(self.folder / "gh"),
            "XDG_STATE_HOME": str(self.folder / "state"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "GH_HOST": HOST,
            "GH_TOKEN": TOKEN,
            "GH_TELEMETRY": "0",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",  # so that gh finds no keyring
        }

    def adopt(self, repository):
        """Makes this the repository's `origin`; git's own traffic goes to a bare repository on disk."""
        run_git(repository, "remote", "add", "origin", ADDRESS)
        run_git(repository, "config", f"url.{self.bare}.insteadOf", ADDRESS)
        run_git(repository, "push", "--quiet", "origin", "HEAD")

    def branches(self):
        lines = run_git(self.bare, "for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads")
        return dict(line.split() for line in lines.splitlines())

    def add_pull(self, title, branch="topic", *, base="main", body=None, draft=False, author="mona"):
        number = len(self.pulls) + 1
        pull = self._item(author, f"pull/{number}", number=number, title=title, body=body, state="open", draft=draft)
        pull |= {"head": {"ref": branch, "label": f"acme:{branch}", "sha": f"{number:040x}"}, "base": {"ref": base}}
        self.pulls.append(pull | {"merged_at": None, "merge_commit_sha": "e" * 40})
        return self.pulls[-1]

    def mark_merged(self, number, commit):
        self._current()[number - 1].update(state="closed", merged_at=_now(), merge_commit_sha=commit)

    def add_review(self, number, state, body="", author="mona"):
        review = self._item(author, f"pull/{number}", state=state, body=body, submitted_at=_now())
        self.reviews.append(review | self._on(number))

    def add_line_comment(self, number, body, path="app.py", line=1, author="mona"):
        comment = self._item(author, f"pull/{number}", body=body, path=path, line=line, original_line=line)
        self.line_comments.append(comment | self._on(number))

    def add_comment(self, number, body, author="mona"):
        self.comments.append(self._item(author, f"pull/{number}", body=body) | self._on(number))

    def add_workflow_run(self, commit, workflow, jobs, event="pull_request"):
        """`jobs` are conclusions by name. Each run of a workflow has a check suite of its own."""
        suite = next(self._ids)
        conclusion = next((each for each in jobs.values() if each != "success"), "success")
        run = self._item(None, "actions/runs/1", workflow_id=workflow, event=event, conclusion=conclusion)
        self.workflow_runs.append(run | {"head_sha": commit, "check_suite_id": suite})
        for name, conclusion in jobs.items():
            self.add_run(commit, name, conclusion, suite=suite)

    def add_run(self, ref, name, conclusion, *, log=None, suite=1):
        """A check run of GitHub Actions; with no conclusion it is still running."""
        run = self._item(None, "actions/runs/1", name=name, conclusion=conclusion, app={"slug": "github-actions"})
        run |= {"status": "completed" if conclusion else "in_progress", "completed_at": conclusion and _now()}
        run |= {"head_sha": ref, "check_suite": {"id": suite}}
        self.runs.setdefault(ref, []).append(run | {"output": {"title": None, "summary": None}})
        if log is not None:
            self.logs[run["id"]] = log

    def add_status(self, ref, context, state, description=None):
        status = self._item(None, "", context=context, state=state, description=description, target_url=None)
        self.statuses.setdefault(ref, []).append(status)

    def fail(self, status, message, **headers):
        self.failures.append((status, {"message": message}, {k.replace("_", "-"): v for k, v in headers.items()}))

    def exhaust_rate_limit(self, seconds):
        reset = int(time.time()) + seconds
        self.fail(403, "API rate limit exceeded for user ID 1.", x_ratelimit_remaining=0, x_ratelimit_reset=reset)

    def _item(self, author, page, /, **fields):
        stamps = {"created_at": _now(), "updated_at": _now()}
        user = author and {"login": author}
        return {"id": next(self._ids), "user": user, "html_url": f"http://{HOST}/{SLUG}/{page}", **stamps, **fields}

    def _on(self, number):
        for pull in self.pulls[number - 1 : number]:
            pull["updated_at"] = _now()
        return {"pull_request_url": f"http://api.{HOST}/repos/{SLUG}/pulls/{number}"}

    def answer(self, method, path, query, body):
        if self.failures:
            return self.failures.pop(0)
        if path.rpartition("/")[2] in self.forbidden:
            return 403, {"message": "Resource not accessible by personal access token", "status": "403"}, {}
        if path.startswith("/logs/"):
            return 200, self.logs[int(path.removeprefix("/logs/"))], {}
        match method, re.sub(f"^/repos/{SLUG}/", "", path).split("/"):
            case "POST", ["pulls"]:
                return self._create(json.loads(body))
            case "GET", ["pulls"]:
                pulls = [each for each in self._current() if each["state"] == query.get("state", "open")]
                return self._page([p for p in pulls[::-1] if query.get("head") in (None, p["head"]["label"])], query)
            case "GET", ["pulls", "comments"]:
                return self._page([c for c in self.line_comments if c["updated_at"] >= query.get("since", "")], query)
            case "GET", ["pulls", number] if int(number) <= len(self.pulls):
                return 200, self._current()[int(number) - 1], {}
            case "GET", ["pulls" | "issues" as area, number, "reviews" | "comments" as kind]:
                items = self.comments if area == "issues" else self.reviews if kind == "reviews" else self.line_comments
                return self._page([each for each in items if each["pull_request_url"].endswith(f"/{number}")], query)
            case "GET", ["commits", *ref, "check-runs"]:
                return self._page(self.runs.get("/".join(ref), []), query, "check_runs")
            case "GET", ["commits", *ref, "status"]:
                return self._page(self.statuses.get("/".join(ref), []), query, "statuses")
            case "GET", ["actions", "runs"]:
                runs = [each for each in self.workflow_runs[::-1] if each["head_sha"] == query["head_sha"]]
                return self._page(runs, query, "workflow_runs")
            case "GET", ["actions", "jobs", job, "logs"] if int(job) in self.logs:
                return 302, "", {"Location": f"http://api.{HOST}/logs/{job}"}
        return 404, {"message": "Not Found", "status": "404"}, {}

    def _current(self):
        branches = self.branches()
        for pull in self.pulls:
            if pull["state"] == "open":
                pull["head"]["sha"] = branches.get(pull["head"]["ref"], pull["head"]["sha"])
        return self.pulls

    def _create(self, fields):
        branch = fields["head"].rpartition(":")[2]
        for field, name in (("head", branch), ("base", fields["base"])):
            if name not in self.branches():
                errors = [{"resource": "PullRequest", "field": field, "code": "invalid"}]
                return 422, {"message": "Validation Failed", "errors": errors}, {}
        if any(pull["head"]["ref"] == branch and pull["state"] == "open" for pull in self.pulls):
            errors = [{"code": "custom", "message": f"A pull request already exists for acme:{branch}."}]
            return 422, {"message": "Validation Failed", "errors": errors}, {}
        self.add_pull(fields["title"], branch, base=fields["base"], body=fields["body"], draft=fields["draft"])
        return 201, self._current()[-1], {}

    def _page(self, items, query, inside=None):
        size, page = min(self.page_size, int(query.get("per_page", 30))), int(query.get("page", 1))
        shown, headers = items[(page - 1) * size : page * size], {}
        if page * size < len(items):
            address = f"http://api.{HOST}/repositories/1/list?"
            following, last = urlencode(query | {"page": page + 1}), urlencode(query | {"page": -(-len(items) // size)})
            headers["Link"] = f'<{address}{following}>; rel="next", <{address}{last}>; rel="last"'
        return 200, {"total_count": len(items), inside: shown} if inside else shown, headers


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        forge, url = self.server.forge, urlsplit(self.path)
        sent = self._read_body()
        forge.versions.add(self.headers.get("X-GitHub-Api-Version"))
        if self.headers.get("Authorization", "").rpartition(" ")[2] != TOKEN:
            status, body, headers = 401, {"message": "Bad credentials", "status": "401"}, {}
        else:
            status, body, headers = forge.answer(self.command, unquote(url.path), dict(parse_qsl(url.query)), sent)
        kind = "text/plain" if isinstance(body, str) else "application/json"
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        if status == 200:
            headers["ETag"] = f'W/"{hashlib.sha256(data).hexdigest()}"'
            if self.headers.get("If-None-Match") == headers["ETag"]:
                status, data, headers = 304, b"", {"ETag": headers["ETag"]}
        forge.requests.append((self.command, url.path, status))
        self.send_response(status)
        usual = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(data), "x-ratelimit-remaining": 4999}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = _serve

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def github(tmp_path, monkeypatch):
    """The stand-in, with this process's environment pointing `gh` at it."""
    forge = FakeForge(tmp_path / "forge")
    for name in ("GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_REPO"):
        monkeypatch.delenv(name, raising=False)
    for name, value in forge.environment().items():
        monkeypatch.setenv(name, value)
    yield forge
    forge.close()
