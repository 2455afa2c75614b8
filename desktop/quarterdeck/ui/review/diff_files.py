"""Makes a diff's files ready to be shown."""

import asyncio

from quarterdeck.domain.diffs import Diff
from quarterdeck.present.changed_file import ShownFile
from quarterdeck.ui.review.tree import tree_order

_UNFOLDED_LINES = 60_000  # files past this many lines start folded
_LINES_AT_ONE_GO = 200


async def prepare_files(diff: Diff, earlier: dict[str, ShownFile]) -> list[ShownFile]:
    """A file that has not changed keeps its fold, its colours and the cursor."""
    files = []
    lines = 0
    for file in diff.files:
        lines += file.added + file.removed
        shown = earlier.get(file.path)
        if shown and file.patch and shown.file.patch == file.patch:
            file.viewed = shown.file.viewed  # our mark may still be on its way to the engine
        if shown is None or shown.file != file:
            shown = ShownFile(file)
            shown.folded = shown.folded or lines > _UNFOLDED_LINES
        files.append(shown)
    files.sort(key=tree_order)
    for shown in files:
        if not shown.folded and shown.hunks and shown.file.added + shown.file.removed > _LINES_AT_ONE_GO:
            await asyncio.sleep(0)  # parsing is lazy, and this lets the window paint between large files
    return files
