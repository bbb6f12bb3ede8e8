"""The luck that the all-hands value measures: of mean zero, and most of a game's variance."""

import itertools
import pickle

import numpy as np
import pytest
from reference.setups import BOARDS, made_up_rules

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.arena.luck import FOLDER, find_luck
from sequence_agents.network.all_hands import vocabulary
from sequence_agents.network.all_hands.gradient import add_gradient
from sequence_agents.network.all_hands.value import AllHandsValue, load_value
from sequence_agents.training.all_hands import play_games, train_value

TINY, KIDS = se.load_rules("tiny"), se.load_rules("kids")


def nonsense(rules):
    """A value with strong and arbitrary opinions, which would show any bias plainly."""
    shape = vocabulary.ROWS, vocabulary.WIDTH
    return AllHandsValue(rules, np.random.default_rng(0).normal(0, 0.2, shape).astype(np.float32))


def every_order_of_the_deck(rules):
    orders, seeds = set(itertools.permutations(rules.cards[:-1])), itertools.count()
    while orders:
        game = se.Game(rules, next(seeds))
        if (order := (*game.hands[0], *game.hands[1], *game.draft, *game.deck)) in orders:
            orders.remove(order)
            yield game


def every_course(game, chance=1.0):
    """Of a lopsided bot, which also forfeits, half the time, when it holds the wild card."""
    if game.is_over:
        yield game, chance
        return
    if game.rules.wild in game.view().hand:
        yield game, (chance := chance / 2)
    moves = game.legal_moves()
    weights = np.arange(1, len(moves) + 1) ** 2
    for move, weight in zip(moves, weights / weights.sum(), strict=True):
        after = game.clone()
        after.play(move)
        yield from every_course(after, chance * weight)


def as_arrays(games):
    actions = [move.action for game in games for _, move in game.history]
    return [game.seed for game in games], actions, [len(game.history) for game in games]


@pytest.mark.parametrize(
    "overrides", [{}, {"draw": "manual", "max_turns": 3}, {"draft": 1, "heart": "a1 b1"}]
)
@pytest.mark.parametrize("make", [nonsense, find_luck])
def test_on_tiny_the_mean_luck_is_exactly_zero(make, overrides):
    rules = se.load_rules("tiny", **overrides)
    courses = [course for deal in every_order_of_the_deck(rules) for course in every_course(deal)]
    games, chances = zip(*courses, strict=True)
    luck = make(rules).measure(*as_arrays(games))
    assert sum(chances) == pytest.approx(24)
    assert np.abs(chances @ luck).max() < 1e-12
    assert np.abs(luck).max() > 0.02


def played(rules, bots, games, seed=0):
    batch = se.Batch(rules, games, autoreset=False)
    line_ups = np.tile(np.arange(rules.teams) % len(bots), (games, 1))
    players = [make_bot(name, rules) for name in bots]
    return play_games(batch, players, line_ups, np.random.default_rng(seed)), batch


@pytest.mark.parametrize(
    "overrides",
    [
        {"reshuffle": True, "max_turns": 12, "chip_supply": 9, "exchanges": 1},
        {"reshuffle": True, "max_turns": 12, "draw": "manual", "exchanges": 1},
        {"reshuffle": True, "line": 2, "sequences_to_win": 6, "claims": "choose", "max_turns": 12},
        {"reshuffle": True, "max_turns": 12, "exchanges": 1, "draft": 1},
        {"deck": {"copies": 3}, "exchanges": 1, "draft": 3, "sequences_to_win": 2},
    ],
)
def test_the_mean_stays_zero_through_reshuffles_on_nearly_every_turn(overrides):
    rules = se.load_rules("tiny", **overrides)
    luck = nonsense(rules).measure(*played(rules, ["greedy", "random"], 20_000)[0])
    assert (np.abs(luck.mean(axis=0)) < 4 * luck.std(axis=0) / len(luck) ** 0.5).all()


def test_a_games_luck_sums_to_zero_and_depends_on_no_other_game():
    rules = se.load_rules("classic", players=6, teams=3)
    (seeds, actions, lengths), _ = played(rules, ["greedy"], 3)
    value = pickle.loads(pickle.dumps(find_luck(rules)))
    luck = value.measure(seeds, actions, lengths)
    assert np.abs(luck.sum(axis=1)).max() < 1e-9 < np.abs(luck).min()
    assert np.array_equal(value.measure(seeds[2:], actions[-lengths[2] :], lengths[2:]), luck[2:])
    twice = seeds[[0, 0]], np.tile(actions[: lengths[0]], 2), lengths[[0, 0]]
    assert np.array_equal(value.measure(*twice), luck[[0, 0]])


def test_the_value_never_sees_the_order_of_the_deck():
    by_hands = {}
    for game in every_order_of_the_deck(TINY):
        by_hands.setdefault(str(game.hands), []).append(game)
    for games in by_hands.values():
        for game in games:
            game.play(game.legal_moves()[0])  # Seat 1 looks at its hand, and has drawn nothing.
        first, second = nonsense(TINY).measure(*as_arrays(games))
        assert games[0].deck != games[1].deck and np.array_equal(first, second)


@pytest.mark.parametrize(
    "table",
    [
        ("classic", 2),
        ("classic", 3),
        ("classic", 4),
        ("travel", 2),
        ("melbourne", 2),
        *[("kids", n) for n in (2, 3, 4)],
    ],
    ids=str,
)
def test_the_shipped_values_explain_most_of_the_variance(table):
    rules = se.load_rules(table[0], players=table[1])
    games, batch = played(rules, ["heuristic"], 120)
    scores = np.where(batch.winner < 0, 1 / rules.teams, batch.winner == 0)
    assert (scores - find_luck(rules).measure(*games)[:, 0]).var() < 0.4 * scores.var()


def test_a_board_of_another_size_is_refused_unless_a_value_is_named():
    rules = made_up_rules(**BOARDS["holes"])
    assert find_luck(se.load_rules("kids", deck={"wild": 0})).digest == find_luck(KIDS).digest
    with pytest.raises(se.InputError, match=r"no shipped value.*--luck-value"):
        find_luck(rules)
    assert find_luck(rules, FOLDER / "kids.safetensors").rules == rules
    with pytest.raises(se.InputError, match="no file"):
        find_luck(rules, "missing.safetensors")


@pytest.mark.parametrize("change", [lambda a: a + 10**6, lambda a: -a - 1, lambda a: a[::-1]])
def test_moves_that_were_not_played_are_refused(change):
    (seeds, actions, lengths), _ = played(KIDS, ["greedy"], 2)
    with pytest.raises(se.InputError, match="game 0: a move is illegal"):
        find_luck(KIDS).measure(seeds, change(actions), lengths)


def test_the_gradient_is_the_losss_slope():
    rules = se.load_rules("kids", players=3, draft=2, heart="c3 d4")
    value = find_luck(rules)
    moments = value.study(*played(rules, ["greedy"], 4)[0], decay=1.0)[1]
    chosen, gradient = np.arange(len(moments)), np.zeros_like(value.matrix)
    add_gradient(rules.table, value.matrix, moments, chosen, gradient)
    bounds = [0, vocabulary.CELL_ROWS, vocabulary.COUNT_ROWS, vocabulary.FIRST_LAYER_ROWS]
    bounds += [vocabulary.HEART_ROWS, None]
    for first, stop in itertools.pairwise(bounds):
        step = np.zeros_like(gradient)
        step[first:stop] = 1e-3 * gradient[first:stop] / np.linalg.norm(gradient[first:stop])
        above, below = (
            add_gradient(rules.table, value.matrix + way * step, moments, chosen, step * 0)
            for way in (1, -1)
        )
        assert (above - below) / 2 == pytest.approx((gradient * step).sum(), rel=0.03)


@pytest.mark.slow
def test_training_learns_repeats_and_overwrites_nothing(tmp_path):
    first, second = tmp_path / "first.safetensors", tmp_path / "second.safetensors"
    for file in (first, second):
        assert train_value(KIDS, file, steps=15_000)["steps"] >= 15_000
    assert load_value(first).digest == load_value(second).digest
    games, batch = played(KIDS, ["heuristic"], 300, seed=1)
    scores = batch.winner == 0
    assert (scores - load_value(first).measure(*games)[:, 0]).var() < 0.75 * scores.var()
    with pytest.raises(se.InputError, match="exists already"):
        train_value(KIDS, first, steps=1)
