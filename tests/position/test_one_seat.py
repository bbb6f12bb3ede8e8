"""Views that are made from one player's knowledge, and follow a game from there."""

import random
from collections import Counter
from typing import get_args

import pytest
from reference.setups import CHOOSING, DRAFTING, HOUSE_RULES, SAMPLE, label

import sequence_env as se
from sequence_env.moves import MoveKind

CLASSIC, KIDS, TRAVEL = map(se.load_rules, ("classic", "kids", "travel"))


def follow(rules, seed):
    """Play at random, with a view for each of two seats, and count the kinds of move."""
    game, rng, kinds = se.Game(rules, seed), random.Random(seed), Counter()
    views = [
        se.View.from_position(rules, seat, game.hands[seat], to_move=game.to_move, draft=game.draft)
        for seat in (0, rules.players - 1)
    ]
    while not game.is_over:
        move, mover, before = rng.choice(game.legal_moves()), game.to_move, game.clone()
        game.play(move)
        kinds[move.kind] += 1
        kinds["reshuffle"] += game.deck_size > before.deck_size
        for index, view in enumerate(views):
            kept = before.hand_sizes[view.seat] - (view.seat == mover and move.card is not None)
            drew, *_ = game.hands[view.seat][kept:] or [None]
            if rules.draft:
                is_replaced = move.kind == "take" and len(game.draft) == len(before.draft)
                drew = game.draft[before.draft.index(move.card)] if is_replaced else None
            assert view.would_draw(move.action) == (drew is not None)
            views[index] = view.after(str(move), drew)
            assert views[index] == game.view(view.seat)
    return kinds


@pytest.mark.parametrize(
    ("variant", "overrides"),
    [*SAMPLE, DRAFTING, *[setup[:2] for setup in HOUSE_RULES], ("tiny", {})],
    ids=label,
)
def test_a_following_view_equals_the_real_one_at_every_move(variant, overrides):
    assert follow(se.load_rules(variant, **overrides), seed=1)["card"]


def test_it_follows_every_kind_of_move():
    kinds = follow(se.load_rules("travel", **CHOOSING), seed=0)
    kinds += follow(se.load_rules("kids", sequences_to_win=9, max_turns=120), seed=0)
    kinds += follow(se.load_rules("kids", draft=2), seed=0)
    assert set(+kinds) == {*get_args(MoveKind), "reshuffle"}


def test_only_the_hand_is_needed():
    view = se.View.from_position(CLASSIC, hand=["7h", "JD", "10♥"])
    assert (view.hand, view.hand_sizes, view.deck_size) == (["7H", "J2", "TH"], [3, 7], 94)
    assert view.sample(seed=0).view() == view


def test_each_chips_card_counts_as_played_while_a_copy_is_left():
    view = se.View.from_position(TRAVEL, hand=[TRAVEL.board[0][0]], chips={"a1": 1, "b1": 1})
    assert view.discards == [[], [TRAVEL.board[0][1]]]
    assert se.View.from_position(TRAVEL, 0, [], {"b1": 1}, discards=[[], []]).discards == [[], []]


@pytest.mark.parametrize(("hand", "pile"), [(["2S"], ["J2"]), (["2S", "J2", "J2"], [])])
def test_a_guess_is_taken_back_when_its_card_turns_up(hand, pile):
    cell, card = next((c, TRAVEL.cards[f]) for f, c in enumerate(TRAVEL.cells) if f == 20)
    view = se.View.from_position(TRAVEL, hand=hand, chips={cell: 1})
    drawn = view.after(view.legal_moves()[0], drew=card)
    assert (drawn.hand[-1], drawn.discards[1]) == (card, pile)
    waiting = se.View.from_position(TRAVEL, hand=hand, chips={cell: 1}, to_move=1)
    turned_in = waiting.after(f"dead {card}")
    assert turned_in.discards[1] == [*pile, card]
    for after in (drawn, turned_in):
        game = after.sample(seed=0)
        piles = (*game.hands, *game.discards, game.deck)
        assert Counter(card for cards in piles for card in cards) == TRAVEL.deck


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ({"hand": ["fox"] * 3}, "fox appears 3 times"),
        ({"hand": ["fox"], "discards": [["fox"], ["fox"]]}, "fox appears 3 times"),
        ({"hand": ["fox", "lion", "wolf", "panda"]}, "holds 4 cards"),
        ({"hand": ["foxx"]}, "did you mean 'fox'"),
        ({}, "hand must be a list"),
        ({"hand": "fox"}, "hand must be a list"),
        ({"hand": ["fox"], "seat": 2}, "seat must be"),
        ({"hand": ["fox"], "hand_sizes": [2, 3]}, "the hand has 1 cards"),
        ({"hand": ["fox"], "hand_sizes": [1]}, "lists 1 seats"),
        ({"hand": ["fox"], "hand_sizes": [1, 4]}, "from 0 to 3"),
        ({"hand": ["fox"], "chips": {"a1": 0}}, "free space"),
        ({"hand": ["fox"], "chips": {"b1": 2}}, "the team on b1"),
        ({"hand": ["fox"], "chips": ["b1"]}, "must map cells"),
        ({"hand": [], "discards": [[*KIDS.board_cards * 2], ["dragon"] * 2]}, "only 2 are unseen"),
    ],
)
def test_a_position_that_cannot_be_is_refused(position, cause):
    with pytest.raises(se.PositionError, match=cause):
        se.View.from_position(KIDS, **position)


@pytest.mark.parametrize(
    ("to_move", "move", "drew", "cause"),
    [
        (0, "unicorn b2", None, "draws a card"),
        (0, "unicorn b2", "fox", "cannot have drawn fox"),
        (0, "unicorn b2", "cat", "not a card"),
        (0, "dragon b1", "lion", "holds no dragon"),
        (1, "fox f2", None, "cannot hold fox"),
        (1, "unicorn b2", "lion", "draws no lion"),
        (1, "unicorn b1", None, "b1 is covered"),
        (1, "dead lion", None, "not dead"),
        (1, "pass", None, "cannot pass"),
    ],
)
def test_a_move_that_cannot_be_is_refused(to_move, move, drew, cause):
    view = se.View.from_position(KIDS, 0, ["fox", "fox", "unicorn"], {"b1": 1}, to_move=to_move)
    before = view.packed.tobytes()
    with pytest.raises(se.InputError, match=cause):
        view.after(move, drew)
    assert view.packed.tobytes() == before


def test_after_a_reshuffle_only_a_discard_can_be_drawn():
    discards = [[*KIDS.board_cards * 2], []]
    discards[0].remove("fox")
    discards[0].remove("fox")
    view = se.View.from_position(KIDS, hand=["unicorn", "dragon", "dragon"], discards=discards)
    assert view.deck_size == 0
    assert view.after("unicorn b2", drew="lion").deck_size == 36
    with pytest.raises(se.PositionError, match="not among the discards"):
        view.after("unicorn b2", drew="fox")
