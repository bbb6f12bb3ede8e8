"""Seeds, copies and pickles give the same games, everywhere and in every release."""

import copy
import json
import os
import pickle
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from reference import digests
from reference.setups import SAMPLE, everything, finished, label, midgame
from scipy.stats import chisquare

import sequence_env as se

# A change here changes users' results, and so needs a new environment version.
VERSION_0 = {
    "travel": ["edaeab2d8f2568e2", "fff0981f34fbfba9"],
    "kids": ["7f1509a4ada2af2a", "0bf830b2d38d1c60"],
    "classic": ["463e2222532a7ea2", "646f6066f6881ac8"],
}


def test_version_0_deals_and_observes_as_it_always_has():
    assert digests.promised() == VERSION_0


def test_another_process_plays_the_same_games():
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-P", digests.__file__], env=environment)
    assert json.loads(printed) == [VERSION_0, digests.repeatable()]


def test_the_global_generators_are_neither_read_nor_moved():
    results = set()
    for seed in (1, 2):
        random.seed(seed)
        np.random.seed(seed)
        before = pickle.dumps((random.getstate(), np.random.get_state()))
        results.add(digests.repeatable())
        se.Game(se.load_rules("kids")).view().sample()
        assert pickle.dumps((random.getstate(), np.random.get_state())) == before
    assert len(results) == 1


@pytest.mark.parametrize(("variant", "overrides"), SAMPLE, ids=label)
@pytest.mark.parametrize(
    "duplicate",
    [se.Game.clone, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))],
    ids=["clone", "copy", "deepcopy", "pickle"],
)
def test_a_copy_goes_on_identically_and_independently(variant, overrides, duplicate):
    game = midgame(
        variant, overrides | {"reshuffle": True, "sequences_to_win": 6, "max_turns": 120}
    )
    twin, before = duplicate(game), everything(game)
    finished(game, seed=1)
    assert sum(map(len, game.discards)) < game.turns / 2, "the game should have had a reshuffle"
    assert everything(twin) == before
    assert everything(finished(twin, seed=1)) == everything(game)


def test_deals_are_uniform_and_unseeded_ones_differ():
    rules = se.load_rules("kids")
    games = [se.Game(rules, seed) for seed in range(2100)]
    places = [(game.hands[0][0], game.hands[1][-1], game.deck[0], game.deck[-1]) for game in games]
    for cards in zip(*places, strict=True):
        assert chisquare([cards.count(card) for card in rules.cards]).pvalue > 1e-5
    assert se.Game(rules).deck != se.Game(rules).deck


@pytest.mark.parametrize(("variant", "players"), [("travel", 2), ("kids", 3), ("classic", 12)])
def test_the_cut_favours_no_seat(variant, players):
    rules = se.load_rules(variant, players=players, first="cut")
    starts = Counter(se.Game(rules, seed).to_move for seed in range(2400))
    assert chisquare([starts[seat] for seat in range(players)]).pvalue > 1e-5


def test_the_lowest_cut_deals_and_the_next_seat_starts():
    rules, ties = se.load_rules("classic", players=6, first="cut"), 0
    for seed in range(100):
        game, cutting = se.Game(rules, seed), list(range(6))
        for cards in game.cut:
            assert list(cards) == cutting
            ranks = {seat: "23456789TJQKA".index(card[0]) for seat, card in cards.items()}
            cutting = [seat for seat in cutting if ranks[seat] == min(ranks.values())]
            ties += len(cutting) > 1
        assert cutting == [(game.to_move - 1) % 6]
    assert ties
