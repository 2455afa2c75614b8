"""One turn's tokens, from what agents report."""

from quarterdeck.agents.meter import Meter


def used(tokens):
    return {"usage": {"totalTokens": tokens}}


def test_a_count_across_the_session_is_booked_once():
    fresh, resumed = Meter(), Meter(inherits=True)
    assert [fresh.tokens(used(total), per_turn=False) for total in (100, 250, 40)] == [100, 150, 40]
    assert [resumed.tokens(used(total), per_turn=False) for total in (900, 950)] == [None, 50]


def test_subagents_count():
    models = [{"token_count": {"totalTokens": tokens}} for tokens in (100, 700)]
    assert Meter().tokens(used(100) | {"_meta": {"quota": {"model_usage": models}}}, per_turn=True) == 800
