"""What is known about single files and lines of a diff: findings, comments, edited tests and uncommitted edits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from quarterdeck.domain.diffs import Diff, LineComment
from quarterdeck.present.evidence import Fact, Record
from quarterdeck.present.findings import finding_fact
from quarterdeck.present.patch import Hunk, Line
from quarterdeck.present.plain_text import one_line, visible
from quarterdeck.present.verdicts import comment_fact
from quarterdeck.text.i18n import Tr


@dataclass(frozen=True)
class DiffMark:
    """A sentence about some lines of a file, or about all of it."""

    fact: Fact
    lines: range | None = None
    side: str = "new"
    comment: LineComment | None = None  # one that the person has sent

    def locate(self, hunks: Sequence[Hunk]) -> Line | None:
        """The last changed line among its own, or else the last that the diff shows."""
        if self.lines is None:
            return None
        inside = []
        for hunk in hunks:
            number = hunk.old_start if self.side == "old" else hunk.new_start
            for line in hunk.lines:
                own = getattr(line, self.side)
                number = own or number  # a line that only the other side has counts with the one before it
                if number in self.lines and (own or len(self.lines) > 1):
                    inside.append(line)
        changed = [line for line in inside if line.sign != " "]
        return (changed or inside)[-1] if inside else None


def uncommitted_words(state: str) -> Tr:
    """Until a task has finished, the edits may be its worker's."""
    return Tr("findings.uncommitted" if state == "finished" else "reading.not_committed")


def sent_mark(comment: LineComment) -> DiffMark:
    fact = Fact(Tr("reading.sent_comment", text=visible(comment.text.strip())), "muted", "send")
    return DiffMark(fact, range(comment.line, comment.line + 1), comment.side, comment)


def marks_by_path(task: Record, diff: Diff, *, since_review: bool = False) -> dict[str, list[DiffMark]]:
    """Where line numbers may have shifted since the engine looked, a mark goes to the top of its file."""
    marks: dict[str, list[DiffMark]] = defaultdict(list)
    renamed = {file.old_path: file.path for file in diff.files if file.old_path and file.change == "renamed"}

    def lines(path: str, first: int | None, last: int | None) -> range | None:
        shifted = task["state"] == "working" or path in diff.uncommitted
        return range(first, (last or first) + 1) if first and not shifted else None

    for finding in task["findings"]:
        fact = finding_fact(task, finding)
        for place in finding["places"]:
            path = renamed.get(place["path"], place["path"])
            exact = finding["commit"] == diff.commit and not (since_review and place["side"] == "old")
            marks[path].append(DiffMark(fact, lines(path, place["line"], None) if exact else None, place["side"]))
    review = task.get("review") or {}
    for comment in review.get("comments", []):
        exact = review["commit"] == diff.commit and not (since_review and comment["side"] == "old")
        place = lines(comment["path"], comment["line"], None) if exact else None
        marks[comment["path"]].append(DiffMark(comment_fact(review, comment), place, comment["side"]))
    for test in diff.edited_tests:
        fact = Fact(Tr("findings.edited_test", name=one_line(test.name)), "accent", "pencil")
        marks[test.path].append(DiffMark(fact, lines(test.path, test.line, test.last_line)))
    for sent in diff.sent_comments:
        marks[renamed.get(sent.path, sent.path)].append(sent_mark(sent))
    uncommitted = uncommitted_words(task["state"])
    for path in diff.uncommitted:
        marks[path].append(DiffMark(Fact(uncommitted, "muted", "square-pen")))
    return marks
