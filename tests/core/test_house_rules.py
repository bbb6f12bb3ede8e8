"""Positions and refusals of the house rules. Whole games are compared with the plain model."""

import pytest
from reference.setups import DRAFTING, long_run, random_play

import sequence_env as se
from sequence_env import record
from sequence_env.variants import rules_from_dict, rules_to_dict

CLASSIC, MELBOURNE = se.load_rules("classic"), se.load_rules("melbourne")


def test_melbourne_is_classic_with_four_changes():
    changes = {"hand_size": 6, "draft": 5, "heart": "f6,e5, E6 f5", "reshuffle": False}
    assert rules_to_dict(se.load_rules(**changes)) == rules_to_dict(MELBOURNE) | {"name": "classic"}
    assert rules_from_dict(rules_to_dict(MELBOURNE)) == MELBOURNE
    assert se.load_rules(MELBOURNE, heart="none").heart == ()
    assert {"free_spaces", "draft", "heart", "breakable"}.isdisjoint(rules_to_dict(CLASSIC))


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"draft": 9}, "from 0 to 8"),
        ({"draft": 2, "draw": "manual"}, "cannot be 'manual'"),
        ({"draft": 8, "hand_size": 49}, "too few cards"),
        ({"draft": 1, "hand_size": 54, "deck": {"copies": 3}}, "limit is 106"),
        ({"heart": ["e5"]}, "from 2 to 5 cells"),
        ({"heart": "e5 e5"}, "twice"),
        ({"heart": "a1 b1"}, "'a1' is a free space"),
        ({"heart": "a1 b1", "free_spaces": False}, "'a1' is blocked"),
        ({"heart": "e5 e11"}, "not a cell"),
        ({"heart": True}, "list of cells"),
        ({"heart": [["e5"], 3]}, "list of cells"),
        ({"wild": 0}, "deck.wild"),
        ({"deck": 0}, "must be a table"),
        ({"deck.jokers": 0}, "not on the board"),
        ({"deck": {"7H": 0}}, "missing from the deck"),
    ],
)
def test_rules_that_cannot_be_played_are_refused(overrides, cause):
    with pytest.raises(se.RulesError, match=cause):
        se.load_rules(**overrides)


def test_the_decks_counts_are_overridden_one_by_one():
    no_jacks = se.load_rules(deck={"wild": 0, "JS": 0})
    assert no_jacks.deck == CLASSIC.deck | {"J1": 0, "J2": 0}
    assert se.load_rules(**{"deck.wild": 0, "deck.remove": 0}) == no_jacks
    again = se.load_rules(no_jacks, players=4, deck={"10h": 3})
    assert again.deck == no_jacks.deck | {"TH": 3} and again.hand_size == 6


def test_a_stored_card_that_is_called_blocked_stays_a_card():
    stored = rules_to_dict(se.load_rules("kids"))
    stored["board"][0][0], stored["deck"]["blocked"] = "blocked", 1
    assert not rules_from_dict(stored).blocked_cells


def test_blocked_corners_make_no_sequence_and_keep_the_sizes():
    rules = se.load_rules(free_spaces=False)
    game = se.Game.from_position(
        rules, dict.fromkeys(["b1", "c1", "d1"], 0), hands=[["5S", "J2"], []]
    )
    with pytest.raises(se.IllegalMove, match="a1 is blocked"):
        game.play("J2 a1")
    game.play("5S e1")
    parts = se.split_observation(rules, game.view().observation())
    assert not game.sequences and not parts["free"].any()
    assert (rules.action_count, len(game.view().observation())) == (CLASSIC.action_count, 615)


def test_a_removal_can_win_for_the_owner_of_the_chip():
    game = long_run()
    assert game.protected == []
    game.play(f"{game.rules.remove} f1")
    assert (game.winner, game.ending, len(game.sequences)) == (1, "sequences", 2)


def test_winning_cells_are_those_on_which_a_wild_card_wins():
    rules, found = se.load_rules(DRAFTING[0], **DRAFTING[1]), 0
    for game in random_play(se.Game(rules, 2), 2):
        if not game.is_over:
            wild = se.Game.from_position(rules, game.chips, hands=[[rules.wild], [], []])
            ends = {move.cell: wild.clone() for move in wild.legal_moves()}
            for cell, end in ends.items():
                end.play(f"{rules.wild} {cell}")
            assert game.winning_cells(0) == [cell for cell, end in ends.items() if end.is_over]
            found += len(game.winning_cells(0))
    assert found


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        ({"draft": ["7H"] * 2}, "appears 3 times"),
        ({"draft": ["2S", "3S", "4S", "5S", "6S", "7S"]}, "draft is 5"),
        ({"draft": ["2S"], "known": [["8H"], []]}, "lacks a 8H"),
        ({"draft": ["2S"], "known": [[], ["7H", "7H"]]}, "appears 3 times"),
        ({}, "give draft"),
    ],
)
def test_impossible_face_up_cards_are_refused(cards, cause):
    with pytest.raises(se.PositionError, match=cause):
        se.View.from_position(MELBOURNE, hand=["7H"], **cards)
    with pytest.raises(se.PositionError, match="only rules with a draft"):
        se.View.from_position(CLASSIC, hand=["7H"], draft=["2S"])


def test_a_view_follows_takes_and_refuses_what_cannot_be():
    view = se.View.from_position(
        MELBOURNE, hand=["7H"], draft=["2S", "J2"], known=[[], ["QS"]], hand_sizes=[1, 1]
    ).after("7H d6")
    with pytest.raises(se.IllegalMove, match="must now take one of 2S, J2"):
        view.after("take 3S", drew="4S")
    with pytest.raises(se.IllegalMove, match="turns up a card"):
        view.after("take J2")
    view = view.after("take JD", drew="QS")
    assert (view.hand, view.known, view.draft) == (["J2"], [["J2"], ["QS"]], ["2S", "QS"])
    with pytest.raises(se.IllegalMove, match="holds no 3S"):
        view.after("3S c1")
    with pytest.raises(se.PositionError, match="cannot have had QS"):
        view.after("QS j3").after("take 2S", drew="QS")


def test_a_sample_is_stored_whole_at_every_move():
    rules = se.load_rules("kids", draft=2, reshuffle=False, line=6, breakable=True)
    for game in random_play(se.Game(rules, 0), 0):
        sampled = game.view().sample(seed=1)
        loaded = record.loads(record.dumps(sampled))
        assert loaded.view() == sampled.view() and loaded.hands == sampled.hands
    assert game.ending == "draft"
