"""The compiled core against the plain model in `reference/`, move by move."""

import random
from collections import Counter

import numpy as np
import pytest
from reference.greedy_model import greedy_moves, score
from reference.observation_model import observation, observed_parts
from reference.rules_model import RulesModel
from reference.setups import BOARDS, DRAFTING, SAMPLE, SETUPS, label, made_up_rules
from reference.soak import FEW_GAMES, compare_variant
from scipy.stats import chisquare

import sequence_env as se
from sequence_env.core.tables import MANY_GAMES
from sequence_env.opponents import GreedyBot, RandomBot


def play_both(game, model, move):
    """The model cannot know a reshuffle's order, so it copies that, checking the cards."""
    seat = game.to_move
    game.play(move)

    def shuffle(cards, hand):
        drawn = Counter(game.draft if game.rules.draft else game.hands[seat]) - Counter(hand)
        deck = [*drawn.elements(), *game.deck]
        assert sorted(deck) == sorted(cards)
        return deck

    model.play(move, shuffle)


def assert_same_position(game, model):
    for name in ("to_move", "phase", "turns", "is_over", "truncated", "winner", "ending"):
        assert getattr(game, name) == getattr(model, name), name
    assert game.chips == model.chips
    assert sorted(game.sequences) == sorted(model.sequences)
    assert list(map(sorted, game.hands)) == list(map(sorted, model.hands))
    assert sorted(game.draft) == sorted(model.draft)
    assert list(map(sorted, game.known)) == list(map(sorted, model.known))
    assert game.discards == model.discards
    assert game.deck == model.deck
    assert np.abs(np.subtract(game.rewards, model.rewards)).max() < 1e-6


def assert_conserved(game):
    rules = game.rules
    piles = (*game.hands, *game.discards, game.deck, game.draft)
    assert Counter(card for pile in piles for card in pile) == Counter(rules.deck)
    placed = Counter(game.chips.values())
    in_all = [left + placed[team] for team, left in enumerate(game.chips_left)]
    assert in_all == list(rules.chip_supply)


def assert_same_sight(game, model, legal, seat):
    view = game.view(seat)
    seen = view.observation()
    assert seen.tolist() == observation(model, seat)
    assert (seen * se.observation_layout(game.rules).scale).max() <= 1
    expected = sorted(map(model.action_number, legal)) if seat == model.to_move else []
    assert np.flatnonzero(view.action_mask()).tolist() == expected


def compare_one_game(rules, seed):
    """Greedy makes some of the moves, since random play alone makes few sequences."""
    rng, game, greedy = random.Random(seed), se.Game(rules, seed), GreedyBot(rules, seed)
    model, greed = RulesModel(game), (0.2, 0, 0.7)[seed % 3]
    assert game.hand_sizes == [rules.hand_size] * rules.players
    assert rules.first in ("cut", game.to_move)
    while True:
        legal = model.legal_moves()
        assert {str(move) for move in game.legal_moves()} == legal
        assert_same_position(game, model)
        assert_conserved(game)
        assert_same_sight(
            game, model, legal, rng.choice([game.to_move, rng.randrange(rules.players)])
        )
        if game.is_over:
            return model.events
        stray = rng.randrange(rules.action_count)
        if stray not in map(model.action_number, legal):
            with pytest.raises(se.IllegalMove):
                game.play(stray)
        if rng.random() < greed:
            move = str(greedy.choose(game.view()))
            assert move in greedy_moves(model)
        else:
            move = rng.choice(sorted(legal))
        play_both(game, model, move)


@pytest.mark.parametrize(("variant", "overrides", "events"), SETUPS, ids=label)
def test_games_agree_move_by_move(variant, overrides, events):
    rules = se.load_rules(variant, **overrides)
    seen = Counter()
    for seed in range(40):
        seen += compare_one_game(rules, seed)
        if seed >= (2 if variant == "classic" else 7) and all(seen[event] for event in events):
            return
    pytest.fail(f"the games never reached all of {events}, only {seen}")


@pytest.mark.parametrize("board", BOARDS)
def test_games_agree_on_boards_at_the_limits(board):
    rules = made_up_rules(**BOARDS[board])
    assert sum((compare_one_game(rules, seed) for seed in range(3)), Counter())


@pytest.mark.parametrize("seed", range(6))
def test_a_batch_agrees_on_a_random_variant(seed):
    assert compare_variant(seed, FEW_GAMES, steps=60)["moves"] == FEW_GAMES * 60


@pytest.mark.slow
def test_kernels_that_are_compiled_for_one_variant_agree():
    assert compare_variant(7, MANY_GAMES, steps=30)["greedy's moves"] > 50


@pytest.mark.parametrize("method", ["exchanges", "locked", "claim"])
def test_the_comparison_notices_a_rule_that_is_left_out(method, monkeypatch):
    monkeypatch.setattr(RulesModel, method, lambda *_, **__: set())
    with pytest.raises((AssertionError, KeyError, se.PositionError)):
        for seed in range(6):
            compare_variant(seed, FEW_GAMES, steps=60)


@pytest.mark.parametrize(("variant", "overrides"), [*SAMPLE, DRAFTING], ids=label)
def test_a_batch_reports_what_the_model_sees(variant, overrides):
    rules = se.load_rules(variant, **overrides)
    batch = se.Batch(rules, size=3, seed=1, autoreset=False)
    step = batch.reset()
    games = [batch.game(slot) for slot in range(3)]
    models = list(map(RulesModel, games))
    while not all(model.is_over for model in models):
        actions, running = batch.random_actions(), [not model.is_over for model in models]
        step = batch.step(actions, out=step)
        for slot in np.flatnonzero(running):
            game, model = games[slot], models[slot]
            moves = {model.action_number(move): move for move in model.legal_moves()}
            play_both(game, model, moves[actions[slot]])
            legal = sorted(map(model.action_number, model.legal_moves()))
            assert np.flatnonzero(step.action_mask[slot]).tolist() == legal
            assert step.observation[slot].tolist() == observation(model, model.to_move)
            assert step.to_move[slot] == model.to_move
            assert step.rewards[slot].tolist() == pytest.approx(model.rewards)
            assert step.truncated[slot] == model.truncated
            assert step.terminated[slot] == (model.is_over and not model.truncated)


@pytest.mark.parametrize(("variant", "overrides"), [*SAMPLE, DRAFTING], ids=label)
def test_split_observation_names_the_right_parts(variant, overrides):
    game = se.Game(se.load_rules(variant, **overrides), 0)
    model, rng = RulesModel(game), random.Random(0)
    for _ in range(15):
        play_both(game, model, rng.choice(sorted(model.legal_moves())))
    parts = se.split_observation(game.rules, game.view(1).observation())
    assert {name: part.ravel().tolist() for name, part in parts.items()} == observed_parts(model, 1)
    assert parts["chips"].shape == (game.rules.teams, game.rules.rows, game.rules.columns)


def assert_uniform_over(bot, game, moves):
    rolls = 60 * len(moves)
    actions = bot.choose_many(np.repeat(game.view().packed, rolls, axis=0), np.arange(rolls))
    counts = Counter(actions.tolist())
    assert {str(move) for move in game.legal_moves() if move.action in counts} == moves
    assert len(counts) == len(moves)
    assert len(moves) == 1 or chisquare(list(counts.values())).pvalue > 1e-6


@pytest.mark.parametrize(
    ("variant", "overrides"), [*SAMPLE, DRAFTING, ("kids", {"players": 4})], ids=label
)
def test_greedy_and_random_choose_uniformly(variant, overrides):
    rules = se.load_rules(variant, **overrides)
    greedy, ties = GreedyBot(rules), 0
    for seed in range(3):
        rng, game = random.Random(seed), se.Game(rules, seed)
        model = RulesModel(game)
        while not game.is_over:
            best = greedy_moves(model)
            ties += len(best) > 1
            assert_uniform_over(greedy, game, best)
            if game.turns % 10 == 0:
                assert_uniform_over(RandomBot(rules), game, model.legal_moves())
            play_both(game, model, rng.choice(sorted(best if seed else model.legal_moves())))
    assert ties >= 2


def test_greedy_tells_apart_scores_too_high_for_its_vectors():
    rules = se.load_rules("classic")
    # Two crosses of chips, with gaps at e5 and g7 that would each complete many windows.
    first = [f"{column}5" for column in "abcdfghi"] + [
        f"e{row}" for row in (1, 2, 3, 4, 6, 7, 8, 9)
    ]
    second = [f"{column}7" for column in "cdefhij"] + [f"g{row}" for row in (3, 4, 5, 6, 8, 9, 10)]
    chips = dict.fromkeys([*first, *second, "h8", "i9"], 0)
    game = se.Game.from_position(rules, chips, hands=[["J2"], []])
    model = RulesModel(game)
    scores = sorted(
        4 * (score(model, move) + 128) for move in model.plays()
    )  # before the jack's cost
    assert 2**16 < scores[-2] < scores[-1]
    assert_uniform_over(GreedyBot(rules), game, greedy_moves(model))
