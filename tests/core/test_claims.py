"""`claims = "choose"`, case by case. The plain model checks whole games."""

import dataclasses
import pickle

import numpy as np
import pytest

import sequence_env as se
from sequence_env.opponents import GreedyBot, RandomBot
from sequence_env.record import dumps, loads
from sequence_env.variants import rules_from_dict, rules_to_dict

ACROSS, DOWN = ["b3", "c3", "d3", "f3", "g3"], ["e1", "e2", "e4", "e5", "e6"]


def placed(cells, **overrides):
    """The game after a wild card on e3, among the team's chips on those cells."""
    rules = se.load_rules("classic", **{"claims": "choose"} | overrides)
    game = se.Game.from_position(rules, dict.fromkeys(cells, 0), hands=[["J2"], ["2S"]])
    game.play("J2 e3")
    return game


def texts(game):
    return [str(move) for move in game.legal_moves()]


def test_the_player_picks_the_window_before_drawing():
    game = placed(ACROSS)
    assert (game.phase, game.to_move, game.turns, game.hands[0]) == ("lock", 0, 1, [])
    assert texts(game) == ["lock b3 f3", "lock c3 g3"]
    assert [move.action for move in game.legal_moves()] == [349 + 21, 349 + 22]
    assert game.view(1).legal_moves() == []
    assert str(GreedyBot(game.rules).choose(game.view())) == "lock b3 f3"
    assert {str(RandomBot(game.rules, s).choose(game.view())) for s in range(20)} == {*texts(game)}
    game.play("lock c3 g3")
    assert game.sequences == [(0, ["c3", "d3", "e3", "f3", "g3"])]
    assert (game.phase, game.to_move, game.turns, game.hand_sizes) == ("play", 1, 1, [1, 1])


@pytest.mark.parametrize("move", ["LOCK  G3 c3", "lock c3", 371, np.int64(371)])
def test_a_lock_is_read_as_people_type_it_and_kept_with_both_ends(move):
    game = placed(ACROSS)
    expected = game.legal_moves()[1]
    game.play(move)
    assert game.history[-1] == (0, expected)
    assert (expected.kind, expected.cell, expected.last_cell) == ("lock", "c3", "g3")


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("lock c3 c7", "choose between 'lock b3 f3' and 'lock c3 g3'"),
        ("lock d3 h3", "choose between"),
        ("pass", "choose between"),
        ("lock b3 g3", "not the ends of 5 in a row"),
        ("lock b3 c3 d3", "names its two ends"),
    ],
)
def test_any_other_move_is_refused(move, cause):
    with pytest.raises(se.IllegalMove, match=cause):
        placed(ACROSS).play(move)


def test_the_directions_are_taken_in_turn_and_survive_a_record():
    game = placed(ACROSS + DOWN, sequences_to_win=3, draw="manual")
    game.play("lock c3 g3")
    assert texts(game) == ["lock e1 e5", "lock e2 e6"]
    for copy in (game.view().sample(seed=0), pickle.loads(pickle.dumps(game))):
        copy = loads(dumps(copy))
        assert copy.view() == game.view()
        copy.play("lock e2 e6")
        assert (copy.phase, len(copy.sequences)) == ("draw", 2)
        assert loads(dumps(copy)).history == copy.history


@pytest.mark.parametrize(
    ("cells", "overrides", "sequences"),
    [
        (ACROSS + DOWN, {}, 2),  # a win
        (ACROSS, {"max_turns": 1}, 1),
        (ACROSS[:-1], {}, 1),
        (["a3", *ACROSS, "h3", "i3"], {"sequences_to_win": 3}, 2),
        (ACROSS, {"claims": "auto"}, 1),
    ],
)
def test_nobody_is_asked_where_there_is_nothing_to_choose(cells, overrides, sequences):
    game = placed(cells, **overrides)
    assert (game.phase, len(game.sequences)) == ("play", sequences)


def test_stored_rules_that_lack_a_newer_key_get_its_default():
    rules = se.load_rules("kids")
    assert "claims" not in rules_to_dict(rules)
    assert rules_from_dict(rules_to_dict(rules) | {"claims": "auto"}) == rules
    choosing = dataclasses.replace(rules, claims="choose")
    assert rules_from_dict(rules_to_dict(choosing)) == choosing
    with pytest.raises(se.RulesError, match="claims must be 'auto' or 'choose'"):
        se.load_rules("kids", claims="pick")
