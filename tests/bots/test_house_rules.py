"""The bots under a draft, a heart, blocked cells and breakable sequences."""

import numpy as np
import pytest
from reference.setups import label, long_run, random_play

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.search.guide import Roots
from sequence_agents.search.heuristic_guide import HeuristicGuide
from sequence_env.game import game_from_state

pytestmark = pytest.mark.filterwarnings("ignore:.*plays other rules")

THINKERS = ["heuristic", "search@simulations=40", "expert", "champion@simulations=24"]
MELBOURNE = se.load_rules("melbourne")
DULL = ["2S", "9S", "AD", "6D"]  # on the board's edges


def score_against_greedy(name, rules, games):
    batch, bots = se.Batch(rules, games, seed=1, autoreset=False), [name, "greedy"]
    bots, teams = [make_bot(each, rules) for each in bots], np.arange(games) % 2
    while len(running := np.flatnonzero(~batch.is_over)):
        actions = [bot.choose_many(batch.views(running), running) for bot in bots]
        batch.advance(np.where(batch.to_move[running] % 2 == teams[running], *actions), running)
    return np.where(batch.winner < 0, 0.5, batch.winner == teams).mean()


@pytest.mark.parametrize(
    "overrides",
    [{"draft": 5}, {"heart": "e5 f5 e6 f6"}, {"breakable": True}, {"free_spaces": False}],
    ids=label,
)
def test_heuristic_beats_greedy_under_each_rule(overrides):
    assert score_against_greedy("heuristic", se.load_rules("classic", **overrides), 1000) > 0.54


@pytest.mark.parametrize(("players", "least"), [(2, 0.7), (4, 0.65)])
def test_expert_learnt_melbourne_at_both_tables(players, least):
    rules = se.load_rules("melbourne", players=players)
    assert not make_bot("expert", rules).other_rules
    assert score_against_greedy("expert", rules, 400) > least


@pytest.mark.parametrize("name", [*THINKERS, "ppo", "greedy"])
def test_the_heart_is_won_and_defended(name):
    for holder in (0, 1):
        chips = dict.fromkeys(["e5", "f5", "e6"], holder)
        hands = [["3H", *DULL], ["3H", "3S", "8S"]]
        position = {"hands": hands, "draft": ["4S", "7D"], "known": [[], ["3H"]]}
        game = se.Game.from_position(MELBOURNE, chips, **position)
        assert game.winning_cells(holder) == ["f6"]
        assert str(make_bot(name, MELBOURNE).choose(game.view())) == "3H f6"


@pytest.mark.parametrize("name", [*THINKERS, "ppo", "greedy"])
def test_the_card_that_would_win_for_a_rival_is_taken(name):
    chips, hands = dict.fromkeys(["e5", "f5", "e6"], 1), [DULL, ["3S", "8S"]]
    cards = {"hands": hands, "known": [[], hands[1]], "draft": ["4S", "3H", "7D"]}
    game = se.Game.from_position(MELBOURNE, chips, **cards)
    game.play("2S b1")
    assert str(make_bot(name, MELBOURNE).choose(game.view())) == "take 3H"


@pytest.mark.parametrize("name", THINKERS[:2])
def test_a_sequence_is_broken_but_not_into_two(name):
    game = long_run()
    game.play(make_bot(name, game.rules).choose(game.view()))
    assert game.winner is None
    row = ["c3", "d3", "e3", "f3", "g3"]
    rules, chips = se.load_rules("classic", breakable=True), dict.fromkeys([*row, "b9"], 1)
    game = se.Game.from_position(rules, chips, [(1, row)], [["J1"], DULL])
    assert make_bot(name, rules).choose(game.view()).cell in row


@pytest.mark.parametrize("name", THINKERS)
def test_a_take_is_analysed_like_any_move(name):
    games = (game.clone() for game in random_play(se.Game(MELBOURNE, 1), 1))
    view = next(game for game in games if game.phase == "take" and game.turns > 5).view()
    bot = make_bot(name, MELBOURNE)
    values = bot.analyse(view).values
    assert list(values) == view.legal_moves() and len(set(values.values())) > 1
    assert values[bot.choose(view)] == max(values.values())


def test_a_search_keeps_the_known_cards_in_the_hands_that_it_imagines():
    games = (game.clone() for game in random_play(se.Game(MELBOURNE, 1), 1))
    view = next(game for game in games if game.turns == 6 and game.phase == "play").view()
    assert 0 < len(view.known[1]) < 6
    roots = Roots.of(view.packed, np.zeros(1, np.uint64))
    for deal in HeuristicGuide(MELBOURNE).deal(roots, np.zeros(50, int), np.arange(50)):
        assert np.array_equal(game_from_state(MELBOURNE, deal[None]).view().packed, view.packed)
