"""A project's board."""

from quarterdeck.cli.context import Cli, Json
from quarterdeck.cli.facts import in_a_line
from quarterdeck.cli.registry import command
from quarterdeck.cli.requests import open_requests, show_request
from quarterdeck.cli.terminal import Cell, blocks, phrase, styled, table
from quarterdeck.present.cards import card_footnotes
from quarterdeck.present.evidence import change_facts
from quarterdeck.present.findings import is_from_trial_merge
from quarterdeck.text.i18n import tr

SHORT_ID = 8
_DONE_SHOWN = 10
MARKS: dict[str, Cell] = {
    "asking": ("◆", "waiting"),
    "failed": ("✗", "failed"),
    "working": ("◐", "accent"),
    "queued": ("○", "muted"),
    "unread": ("●", "accent"),
    "review": ("◇", "waiting"),
    "done": ("✓", "muted"),
}


def _card(conversation: Json) -> Json:
    task = conversation["task"]
    findings = task.get("findings", []) if task else []
    return {
        "conversation": conversation["id"],
        "task": task and task["id"],
        "title": conversation["title"],
        "manual": conversation["kind"] != "worker" and not conversation["leads"],
        "reason": phrase(conversation["reason"]) or None,
        "mark": conversation["mark"],
        "state": task and task["state"],
        "agent": conversation["agent"],
        "assignee": conversation["assignee"],
        "evidence": task and task["evidence"],
        "check": task and task["check"],
        "activity": phrase(conversation.get("activity")) or None,
        "model": conversation.get("model"),
        "cost": conversation.get("cost"),
        "cost_is_partial": conversation.get("cost_is_partial", False),
        "findings": [phrase(finding["text"]) for finding in findings],
        "conflict": next((phrase(each["text"]) for each in findings if is_from_trial_merge(each)), None),
    }


def _cards(board: Json) -> Json:
    """`earlier`, which counts the done cards that are left out, is there only if some are."""
    return {key: value if key == "earlier" else [_card(each) for each in value] for key, value in board.items()}


def _reason(card: Json) -> str | None:
    if card["activity"] and card["mark"] == "working":
        return str(card["activity"])
    if card["conflict"] and card["reason"] == tr("lanes.conflicts"):
        return str(card["conflict"])  # which also names the files
    return card["reason"] and str(card["reason"])


def _row(card: Json) -> list[Cell]:
    line_counts = [fact for fact in change_facts(card["evidence"]) if fact.joined]
    failed = ((card["check"] or {}).get("tests") or {}).get("failed")
    reason = _reason(card)
    findings = [each for each in card["findings"] if each != reason]
    remarks = [
        reason,
        tr("evidence.tests_failed_unnamed", failed=failed) if failed else None,
        *findings[:1],
        tr("cli_board.manual") if card["manual"] else None,
        *card_footnotes(card | {"evidence": None}),
    ]
    return [
        MARKS.get(card["mark"], ""),
        (card["task"] or card["conversation"][:SHORT_ID], "code"),
        (card["title"], "bold" if card["mark"] == "unread" else ""),
        (in_a_line(line_counts), "muted"),
        (" · ".join(filter(None, remarks)), "muted"),
    ]


def _show(board: Json) -> str:
    board = dict(board)
    earlier = board.pop("earlier", 0)
    totals = {lane: len(cards) + (earlier if lane == "done" else 0) for lane, cards in board.items()}
    shown = {lane: cards[:_DONE_SHOWN] if lane == "done" else cards for lane, cards in board.items() if cards}
    # One table for all the lanes, so that their columns line up.
    lines = iter(table([_row(card) for cards in shown.values() for card in cards], indent=2, whole=2).split("\n"))
    lanes = []
    for lane, cards in shown.items():
        heading = f"{styled(tr(f'cli_board.{lane}'), 'bold')} {styled(str(totals[lane]), 'muted')}"
        hidden = totals[lane] - len(cards)
        more = ["  " + styled(tr("cli_board.more", count=hidden), "muted")] if hidden else []
        lanes.append("\n".join([heading, *(next(lines) for _ in cards), *more]))
    return blocks(*lanes) or tr("cli_board.empty")


def _show_with_requests(board: Json) -> str:
    """So that the next command can be the answer."""
    return blocks(_show(board), *(show_request(each) for card in board["needs_you"] for each in card["requests"]))


@command("board PROJECT [--all]", "cli_board.board", show=_show)
def board(cli: Cli, project: str, all: bool) -> Json:
    return _cards(cli.call("board", project=project, everyone=all))


@command("wait PROJECT [--timeout S]", "cli_board.wait", show=_show_with_requests)
def wait(cli: Cli, project: str, timeout: float | None) -> Json:
    cards = _cards(cli.call("project.wait", project=project, timeout=timeout))
    requests = open_requests(cli) if cards["needs_you"] else []
    for card in cards["needs_you"]:
        card["requests"] = [each for each in requests if each["conversation"] == card["conversation"]]
    return cards
