"""Brings the unchanged lines around a diff's hunks into view."""

from collections.abc import Sequence

from quarterdeck.api.methods.tasks import GetDiff
from quarterdeck.domain.diffs import LineComment
from quarterdeck.domain.errors import KnownError
from quarterdeck.present.changed_file import UNKNOWN_END, ShownFile
from quarterdeck.present.diff_rows import locate, shown_lines
from quarterdeck.ui.link import EngineLink

_AROUND = 3


def around(number: int) -> range:
    return range(number - _AROUND, number + _AROUND + 1)


def has_hidden_lines(file: ShownFile) -> bool:
    return bool(file.hunks) and (file.hunks[0].new_start > 1 or len(file.hunks) > 1 or bool(file.hidden_after()))


async def learn_whole(link: EngineLink, query: GetDiff, file: ShownFile) -> None:
    """`query` is the one that gave `file`."""
    if file.whole is not None:
        return
    paths = [file.path, *filter(None, [file.file.old_path])]
    diff = await link.call(query.model_copy(update={"paths": paths, "context": UNKNOWN_END}))
    if not any(file.learn(each.patch) for each in diff.files if each.path == file.path):
        raise KnownError("reading.FILE_MOVED_ON", path=file.path)


def _is_shown(comment: LineComment, file: ShownFile) -> bool:
    """One from the command line quotes nothing, and is known by its number alone."""
    if comment.quote:
        return locate(comment, shown_lines(file)) is not None
    return any(line.new == comment.line for line in shown_lines(file))


async def reveal_comments(link: EngineLink, query: GetDiff, file: ShownFile, comments: Sequence[LineComment]) -> bool:
    """Shows the unchanged lines that have comments on them. False if there were none to show."""
    own = [each for each in comments if each.path == file.path and each.side == "new"]
    astray = [each for each in own if not _is_shown(each, file)]
    if not astray or not has_hidden_lines(file):
        return False
    await learn_whole(link, query, file)
    found = [(locate(each, file.whole or []) if each.quote else None, each) for each in astray]
    before = sum(1 for _ in shown_lines(file))
    file.reveal(*(around((line and line.new) or comment.line) for line, comment in found))
    return sum(1 for _ in shown_lines(file)) > before
