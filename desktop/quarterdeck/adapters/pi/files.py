"""Pi's session files, in the format and the places that its manual gives, so that `pi --resume` finds ours too."""

import json
import os
import re
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from quarterdeck.adapters.wire import MALFORMED, Json
from quarterdeck.domain.errors import KnownError
from quarterdeck.system.atomic import write_atomically
from quarterdeck.system.decoding import read_text

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_TITLE_CHARACTERS = 100


def _agent_folder() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


def _chosen_folder(cwd: str) -> Path | None:
    chosen = os.environ.get("PI_CODING_AGENT_SESSION_DIR")
    with suppress(OSError, KnownError, *MALFORMED):  # Pi itself reports settings that it cannot read
        chosen = chosen or json.loads(read_text(_agent_folder() / "settings.json"))["sessionDir"]
    return cwd / Path(chosen).expanduser() if chosen else None


def folder_for(cwd: str) -> Path:
    name = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", os.path.realpath(cwd)))
    return _chosen_folder(cwd) or _agent_folder() / "sessions" / f"--{name}--"


def _matching(pattern: str, cwd: str) -> list[Path]:
    """The latest first."""
    chosen = _chosen_folder(cwd)
    paths = {*(_agent_folder() / "sessions").glob(f"*/{pattern}"), *(chosen.glob(pattern) if chosen else [])}
    return sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True)


def find(session_id: str, cwd: str) -> Path:
    """Pi would open an empty session in place of one that is missing."""
    paths = _matching(f"*_{session_id}.jsonl", cwd) if _ID.fullmatch(session_id) else []
    if not paths or not read(paths[0]):
        raise KnownError("adapters.SESSION_UNKNOWN", session=session_id)
    return paths[0]


def read(path: Path) -> list[Json]:
    """The header, then the entries. Empty until Pi saves the first message. Like Pi, it skips a damaged line."""
    records: list[Json] = []
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(*MALFORMED):
                record = json.loads(line)
                if record["type"]:
                    records.append(record)
    return records if records and records[0]["type"] == "session" else []


def current_branch(records: list[Json]) -> list[Json]:
    """The entries that lead to the last one. Others are branches that the person left."""
    unvisited = {entry.get("id"): entry for entry in records[1:]}
    branch = []
    entry = unvisited.pop(records[-1].get("id"), None) if records else None
    while entry:
        branch.append(entry)
        entry = unvisited.pop(entry.get("parentId"), None)
    return branch[::-1]


def fork(source: Path, cwd: str, last_entry: str | None) -> Path:
    """Pi's own `fork` command cannot change the folder, and drops an extension that fails to load again."""
    header, *entries = read(source)
    if last_entry is not None:
        ids = [entry.get("id") for entry in entries]
        if last_entry not in ids:
            raise KnownError("adapters.PARAMS_INVALID", cause=f"cursorId: {last_entry}")
        entries = entries[: ids.index(last_entry) + 1]
    return _save(header | {"id": str(uuid.uuid4()), "timestamp": _now(), "parentSession": str(source)}, entries, cwd)


def move_to(path: Path, cwd: str) -> Path:
    """Pi works in the folder that the file names, wherever it is started."""
    header, *entries = read(path)
    if os.path.realpath(header["cwd"]) == os.path.realpath(cwd):
        return path
    moved = _save(header, entries, cwd)
    if moved != path:
        path.unlink()
    return moved


def rename(path: Path, title: str) -> None:
    records = read(path)
    parent = records[-1].get("id") if records[1:] else None
    entry = {"type": "session_info", "id": uuid.uuid4().hex[:8], "parentId": parent, "timestamp": _now(), "name": title}
    with path.open("ab") as file:
        file.write(b"\n" + _line(entry))  # the last line may have been cut short


def inherited_cost(records: list[Json]) -> float:
    """What a fork's copied entries cost. Its parent has already reported that."""
    if not records or not records[0].get("parentSession"):
        return 0
    copied = [entry for entry in records[1:] if entry["timestamp"] <= records[0]["timestamp"]]
    usages = [entry.get("message", entry).get("usage") for entry in copied]
    return float(sum(usage["cost"]["total"] for usage in usages if usage))


def listing(cwd: str | None) -> list[Json]:
    """As `session/list` gives them."""
    paths = folder_for(cwd).glob("*.jsonl") if cwd else _matching("*.jsonl", os.getcwd())
    sessions = []
    for path in paths:
        with suppress(OSError, *MALFORMED):
            records = read(path)
            header = records[0]
            if cwd is None or os.path.realpath(header["cwd"]) == os.path.realpath(cwd):
                about = {"title": _title(records), "updatedAt": records[-1]["timestamp"]}
                sessions.append({"sessionId": header["id"], "cwd": header["cwd"], **about})
    return sorted(sessions, key=lambda session: session["updatedAt"], reverse=True)


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


def _title(records: list[Json]) -> str:
    names = [entry.get("name") for entry in records if entry["type"] == "session_info"]
    if names and names[-1]:
        return str(names[-1])
    messages = (entry["message"] for entry in records if entry["type"] == "message")
    first = next((text_of(message["content"]) for message in messages if message["role"] == "user"), "")
    return first[:_TITLE_CHARACTERS]


def _save(header: Json, entries: list[Json], cwd: str) -> Path:
    folder = folder_for(cwd)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{re.sub('[:.]', '-', header['timestamp'])}_{header['id']}.jsonl"
    write_atomically(path, b"".join(map(_line, [header | {"cwd": cwd}, *entries])), private=True)
    return path


def _line(record: Json) -> bytes:
    return json.dumps(record).encode() + b"\n"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
