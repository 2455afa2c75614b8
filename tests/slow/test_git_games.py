"""A worker and a person use git at random. `QUARTERDECK_FUZZ=5` plays five times as many games."""

import os
from dataclasses import replace

import pytest

from quarterdeck.engine.merging.batches import Batches
from quarterdeck.repos import candidate_history, candidates, merges
from quarterdeck.repos.refs import tree_of
from tests.support.git_game import Game

GAMES = 30 * int(os.environ.get("QUARTERDECK_FUZZ", 1))


@pytest.mark.parametrize("seed", range(3, 3 + GAMES))
async def test_what_lands_is_what_was_shown_and_nothing_is_lost(deck, seed):
    await Game(deck, seed).play(tasks=2)


async def long_game(deck):
    await Game(deck, seed=0).play(tasks=12)


async def test_the_long_game_passes_with_every_guard_in(deck):
    await long_game(deck)


async def fails_with(deck, complaint):
    with pytest.raises(AssertionError, match=complaint):
        await long_game(deck)


async def test_it_fails_if_a_landing_merges_the_branch_and_not_the_diff(deck, monkeypatch):
    async def merge_the_branch(repository, tip, onto, change):
        return await merges._merge_trees(repository, tip, change.head)

    monkeypatch.setattr(merges, "_apply_unless_merged", merge_the_branch)
    await fails_with(deck, "did not gain the diff")


async def test_it_fails_if_the_merged_tree_is_not_checked(deck, monkeypatch):
    async def skip(*_, **__):
        pass

    monkeypatch.setattr(Batches, "check", skip)
    await fails_with(deck, "was not checked")


async def test_it_fails_if_a_workers_commits_are_kept_whatever_they_hold(deck, monkeypatch):
    async def holds_nothing_more(*_):
        return False

    monkeypatch.setattr(candidate_history, "_holds_more", holds_nothing_more)
    await fails_with(deck, "history gained what was not shown")


async def test_it_fails_if_work_off_the_branch_is_not_brought_back(deck, monkeypatch):
    async def leave_behind(source, tip, strayed):
        return replace(strayed, commit=tip, tree=await tree_of(source.folder, tip))

    monkeypatch.setattr(candidates, "_bring_back", leave_behind)
    await fails_with(deck, "work was lost")
