"""Notices a worker that has edited the person's checkout instead of its own worktree."""

import asyncio
from contextlib import suppress
from pathlib import Path

from quarterdeck.domain.base import Phrase
from quarterdeck.engine.tasks.context import TaskContext
from quarterdeck.repos.diffs import touched_paths
from quarterdeck.repos.wording import name_some
from quarterdeck.store.entries import Transcript
from quarterdeck.store.store import Store
from quarterdeck.store.transaction import Tx


def _modified_since(root: Path, paths: list[str], moment: float) -> list[str]:
    found = []
    for path in paths:
        with suppress(OSError):
            if (root / path).lstat().st_mtime >= moment:
                found.append(path)
    return found


async def edits_in_checkout(store: Store, context: TaskContext, *, unchanged: bool) -> Phrase | None:
    """The person edits their checkout too, so it takes a second sign: a tool call that names it, or no other work."""

    def names_checkout(tx: Tx) -> bool:
        entries = Transcript(tx, context.conversation).of_roles("tool", start=context.worker.turn_start, last=500)
        calls = (entry.tool for entry in entries if entry.tool and entry.tool.kind not in ("read", "search"))
        texts = (text for call in calls for text in (call.input, *call.paths, *(edit.path for edit in call.edits)))
        return any(str(context.root) in text.replace(str(context.folder), "") for text in texts)

    named = await store.read(names_checkout)
    if not (named or unchanged):
        return None
    edited = await asyncio.to_thread(
        _modified_since, context.root, await touched_paths(context.root), context.task.turn_began
    )
    key = "tasks.edited_checkout" if named else "tasks.checkout_changed"
    return Phrase.of(key, folder=context.root, files=name_some(edited)) if edited else None
