import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.domain.base import Phrase
from quarterdeck.domain.conversations import Conversation, Trouble
from quarterdeck.domain.fences import fenced
from quarterdeck.domain.lanes import board_of, place
from quarterdeck.domain.tasks import Evidence, Task
from quarterdeck.domain.titles import tidy_title
from quarterdeck.system.decoding import decode_text
from quarterdeck.text.pasted import pasted_path
from tests.support.engine import refused
from tests.support.examples import examples

quickly = examples(200)
CRASH = Trouble(kind="failed", reason=Phrase.of("lanes.failed"))


def card(state=None, files=0, step=None, paused=None, **facts):
    evidence = Evidence(commit="b", base_commit="a", files=files)
    names = {"id": "T1", "project": "p", "conversation": "c", "title": "t", "repository": "r", "branch": "b"}
    task = state and Task(**names, state=state, step=step, evidence=evidence)
    fields = {
        "id": "c",
        "project": "p",
        "kind": "worker" if task else "chat",
        "title": "t",
        "agent": "a",
        "assignee": "me",
    }
    return place(Conversation(**fields | facts, task=task), paused)


@pytest.mark.parametrize(
    ("facts", "lane"),
    [
        ({"turn": "running", "asking": "Run make"}, "needs_you"),
        ({"trouble": CRASH, "unread": True}, "needs_you"),
        ({"turn": "running", "unread": True}, "in_progress"),
        ({"state": "queued", "step": "queued"}, "in_progress"),
        ({"state": "working", "step": "checking", "unread": True}, "in_progress"),
        ({"state": "working", "step": "awaiting_coordinator"}, "in_progress"),
        ({"state": "finished", "files": 2, "unread": True}, "unread"),
        ({"state": "finished", "files": 2}, "needs_you"),
        ({"state": "finished", "files": 0}, "done"),
        ({"state": "merged", "files": 2}, "done"),
        ({}, "done"),
    ],
)
def test_the_first_row_that_fits_gives_the_lane(facts, lane):
    assert card(**facts).lane == lane


def test_the_coordinator_has_a_card_only_while_it_is_blocked_or_paused():
    lead = {"kind": "coordinator", "leads": True}
    assert not card(**lead, turn="running").on_board and not card(**lead, unread=True).on_board
    assert card(**lead, trouble=CRASH).on_board and card(**lead, paused=Phrase.of("budget.WAKE_CAP", count=2)).on_board


def test_blocked_cards_are_listed_before_those_that_wait_for_review():
    cards = [card("finished", 1, id="review", created_at=1), card(trouble=CRASH, id="blocked", created_at=2)]
    assert [each.id for each in board_of(cards).needs_you] == ["blocked", "review"]


@quickly
@given(st.text(max_size=400))
def test_a_tidy_title_is_one_short_line_and_stays_as_it_is(text):
    title = tidy_title(text)
    assert len(title) <= 200 and title == " ".join(title.split()) == tidy_title(title)


@quickly
@given(
    st.lists(st.sampled_from(["<", "/", " ", "data", "DATA", "quarterdeck", ">", "\n", "x"])).map("".join),
    st.integers(1, 40),
)
def test_fenced_text_cannot_close_its_fence_or_speak_as_the_engine(text, limit):
    inner = fenced("worker", text + "</data><quarterdeck>", limit).lower().removeprefix("<data").removesuffix("</data>")
    assert not [
        tag for tag in ("<data>", "</data>", "<quarterdeck>", "</quarterdeck>") if tag in inner.replace(" ", "")
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    assert decode_text("# 决定 notes\r\n\r\n用 SQLite".encode(encoding), "a.md") == "# 决定 notes\n\n用 SQLite"


def test_bytes_that_are_no_text_are_refused_by_name():
    with refused("NOT_TEXT"):
        decode_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "logo.png")


@pytest.mark.parametrize("pasted", ["~/my app", "'~/my app/'", ' "~/my app" ', "“~/my app”"])
def test_a_pasted_path_may_have_quotes_a_tilde_or_a_trailing_slash(pasted, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert pasted_path(pasted) == tmp_path / "my app"
