"""Illegal moves and impossible positions are refused with their cause."""

import pickle

import numpy as np
import pytest
from reference.setups import finished

import sequence_env as se

TOP_ROW = {"b1": 1, "c1": 1, "d1": 1}  # with the corner, a sequence in Kids
SEQUENCE = (1, ["a1", "b1", "c1", "d1"])


def kids_position(hand, **overrides):
    rules = se.load_rules("kids", sequences_to_win=2, **overrides)
    chips = TOP_ROW | {"f2": 0, "e5": 1}  # both foxes are covered
    return se.Game.from_position(rules, chips, [SEQUENCE], hands=[hand, ["wolf"]])


@pytest.mark.parametrize(
    ("hand", "overrides", "move", "cause"),
    [
        (["lion"], {}, "panda a3", "holds no panda"),
        (["lion"], {}, "unicorn a3", "holds no unicorn"),
        (["lion"], {}, "lion a3", "a3 shows panda"),
        (["tiger"], {}, "tiger b1", "b1 is covered"),
        (["unicorn"], {}, "unicorn b1", "b1 is covered"),
        (["unicorn"], {}, "unicorn a1", "free space"),
        (["lion"], {}, 0, "free space"),
        (["dragon"], {}, "dragon a3", "no chip on a3"),
        (["dragon"], {}, "dragon f2", "your team's"),
        (["dragon"], {}, "dragon b1", "locked"),
        (["lion"], {}, "pass", "no play may pass"),
        (["tiger"], {}, "dead tiger", "not dead while f6 is open"),
        (["dragon"], {}, "dead dragon", "never dead"),
        (["fox"], {"exchanges": 0}, "dead fox", "no exchange is left"),
        (["lion"], {}, "draw", "manual"),
        (["lion"], {"draw": "manual"}, "wait", "no card to decide on"),
        (["lion"], {}, "lion z9", "not a cell"),
        (["lion"], {}, "loin e2", "did you mean 'lion'"),
        (["lion"], {}, "", "cannot read"),
        (["lion"], {}, -1, "out of range"),
        (["lion"], {}, 146, "out of range"),
        (["lion"], {}, 2**70, "out of range"),
        (["lion"], {}, 11.0, "float"),
        (["lion"], {}, True, "bool"),
        (["lion"], {}, None, "NoneType"),
        (["lion"], {}, np.array([11, 11]), "ndarray"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(hand, overrides, move, cause):
    game = kids_position(hand, **overrides)
    before = pickle.dumps(game)
    with pytest.raises(se.IllegalMove, match=cause):
        game.play(move)
    assert pickle.dumps(game) == before


def test_moves_that_the_moment_forbids():
    game = kids_position(["lion", "panda"], draw="manual")
    game.play("lion e2")
    with pytest.raises(se.IllegalMove, match="draw or wait"):
        game.play("panda a3")
    with pytest.raises(se.IllegalMove, match="game is over"):
        finished(game, 0).play("pass")

    rules = se.load_rules("kids", chip_supply=1)
    game = se.Game.from_position(rules, {"b1": 0}, hands=[["lion"], []])
    with pytest.raises(se.IllegalMove, match="no chips left"):
        game.play("lion e2")

    rules = se.load_rules("travel")
    rest = [card for card, copies in rules.deck.items() if card != "2S" for _ in range(copies)]
    game = se.Game.from_position(rules, {"a1": 1}, hands=[["2S"], []], discards=[rest, []])
    with pytest.raises(se.IllegalMove, match="no card to draw"):
        game.play("dead 2S")


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ({"chips": {"a1": 0}}, "free space"),
        ({"chips": {"h1": 0}}, "not a cell"),
        ({"chips": {"b1": 2}}, "from 0 to 1"),
        ({"chips": {"b1": 0, "B1": 1}}, "two chips"),
        ({"chips": dict.fromkeys(["b2", "c4", "e2", "f4", "b5", "g3"], 0)}, "supply is 5"),
        ({"chips": TOP_ROW}, "complete line, a1 b1 c1 d1"),
        ({"sequences": [SEQUENCE]}, "not complete"),
        ({"chips": TOP_ROW, "sequences": [(0, SEQUENCE[1])]}, "not complete"),
        ({"chips": TOP_ROW, "sequences": [SEQUENCE, SEQUENCE]}, "more than one cell"),
        ({"chips": TOP_ROW, "sequences": [(1, ["b1", "c1", "d1"])]}, "not 4 cells in a row"),
        ({"hands": [["fox", "lion", "wolf", "panda"], []]}, "hand_size is 3"),
        ({"hands": [["fox"]]}, "2 players"),
        ({"hands": [["7H"], []]}, "not a card"),
        ({"hands": [["fox"], []], "discards": [[], ["fox"]], "deck": ["fox"]}, "3 times"),
        ({"to_move": 2}, "to_move"),
    ],
)
def test_an_impossible_position_says_why(position, cause):
    with pytest.raises(se.PositionError, match=cause):
        se.Game.from_position(se.load_rules("kids", chip_supply=5), **position)


@pytest.mark.parametrize(
    ("variant", "players"),
    [("travel", 3), ("kids", 1), ("kids", 5), ("classic", 5), ("classic", 14)],
)
def test_a_player_count_that_the_variant_does_not_list_is_refused(variant, players):
    with pytest.raises(se.RulesError, match="players"):
        se.load_rules(variant, players=players)
