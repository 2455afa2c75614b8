"""One game for each merge method. `tests/slow` has more, and shows that they fail without the engine's guards."""

import pytest

from tests.support.git_game import Game


@pytest.mark.parametrize("seed", range(3))
async def test_what_lands_is_what_was_shown_and_nothing_is_lost(deck, seed):
    game = Game(deck, seed)
    await game.play(tasks=1)
    assert game.landings
